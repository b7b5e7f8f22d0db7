//! The providers that need no settings, in the order in which they become the default.

use tandem_model::wire::{Dialect, Protocol};

pub struct Builtin {
    pub name: &'static str,
    pub protocol: Protocol,
    pub dialect: Dialect,
    pub key_variables: &'static [&'static str],
    pub url_variable: Option<&'static str>,
    /// Empty for a cloud, whose address depends on the account.
    pub url: &'static str,
    /// Besides Claude's. The first is the default.
    pub models: &'static [&'static str],
    /// The small model for ids that start so.
    pub small: Option<(&'static str, &'static str)>,
}

/// What a provider from the settings starts with.
pub const BLANK: Builtin = Builtin {
    name: "",
    protocol: Protocol::Chat,
    dialect: Dialect::Plain,
    key_variables: &[],
    url_variable: None,
    url: "",
    models: &[],
    small: None,
};

const OPENAI: Builtin = Builtin {
    name: "openai",
    protocol: Protocol::Responses,
    key_variables: &["OPENAI_API_KEY"],
    url_variable: Some("OPENAI_BASE_URL"),
    url: "https://api.openai.com/v1",
    models: &["gpt-6.2-sol", "gpt-6.3-astra", "gpt-6-luna"],
    small: Some(("gpt-", "gpt-6-luna")),
    ..BLANK
};

const GEMINI: Builtin = Builtin {
    name: "gemini",
    protocol: Protocol::Gemini,
    key_variables: &["GEMINI_API_KEY"],
    url_variable: Some("GOOGLE_GEMINI_BASE_URL"),
    url: "https://generativelanguage.googleapis.com",
    models: &["gemini-4-neon", "gemini-4-hydrogen", "gemini-3.5-flash-lite"],
    small: Some(("gemini-", "gemini-3.5-flash-lite")),
    ..BLANK
};

pub const BUILTIN: &[Builtin] = &[
    Builtin {
        name: "anthropic",
        protocol: Protocol::Anthropic,
        key_variables: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
        url_variable: Some("ANTHROPIC_BASE_URL"),
        url: "https://api.anthropic.com",
        ..BLANK
    },
    OPENAI,
    GEMINI,
    Builtin {
        name: "openrouter",
        dialect: Dialect::OpenRouter,
        key_variables: &["OPENROUTER_API_KEY"],
        url: "https://openrouter.ai/api/v1",
        ..BLANK
    },
    Builtin {
        name: "deepseek",
        dialect: Dialect::DeepSeek,
        key_variables: &["DEEPSEEK_API_KEY"],
        url: "https://api.deepseek.com/v1",
        models: &["deepseek-v4-pro", "deepseek-flash"],
        small: Some(("deepseek-", "deepseek-flash")),
        ..BLANK
    },
    Builtin { name: "bedrock", key_variables: &["AWS_BEARER_TOKEN_BEDROCK"], ..BLANK },
    Builtin { name: "vertex", key_variables: &[], url_variable: None, url: "", ..GEMINI },
    Builtin {
        name: "azure",
        key_variables: &["AZURE_OPENAI_API_KEY", "ANTHROPIC_FOUNDRY_API_KEY"],
        url_variable: Some("AZURE_OPENAI_ENDPOINT"),
        ..BLANK
    },
    Builtin { name: "chat", protocol: Protocol::Chat, models: &[], small: None, ..OPENAI },
    Builtin {
        name: "ollama",
        protocol: Protocol::Ollama,
        key_variables: &["OLLAMA_API_KEY"],
        url_variable: Some("OLLAMA_HOST"),
        url: "http://127.0.0.1:11434",
        ..BLANK
    },
];
