//! The servers that Tandem knows of: the well-known ones and those in the settings.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};
use tandem_agent::ServerConfig;

use crate::extension;

const PYTHON: &str = "py pyi";
const SCRIPT: &str = "ts tsx mts cts js jsx mjs cjs";
/// Name, command and extensions. Of those for one language, the first that is installed runs.
const WELL_KNOWN: [(&str, &str, &str); 11] = [
    ("basedpyright", "basedpyright-langserver --stdio", PYTHON),
    ("pyright", "pyright-langserver --stdio", PYTHON),
    ("ty", "ty server", PYTHON),
    ("typescript-language-server", "typescript-language-server --stdio", SCRIPT),
    ("clangd", "clangd --use-dirty-headers --log=error", "c h cc cpp cxx hh hpp hxx"),
    ("rust-analyzer", "rust-analyzer", "rs"),
    ("gopls", "gopls", "go"),
    ("lua-language-server", "lua-language-server", "lua"),
    ("bash-language-server", "bash-language-server start", "sh bash"),
    ("jdtls", "jdtls", "java"),
    ("zls", "zls", "zig"),
];

#[derive(PartialEq)]
pub struct Entry {
    pub name: String,
    /// Its command is not empty.
    pub config: ServerConfig,
    /// It needs no trust, since settings that may name a command are trusted already.
    pub is_configured: bool,
    /// Only one such server runs for a file.
    pub is_well_known: bool,
}

impl Entry {
    pub fn handles(&self, path: &Path) -> bool {
        let extension = extension(path);
        self.config.extensions.iter().any(|own| own.trim_start_matches('.') == extension)
    }
}

/// The configured ones first. Those with a well-known name inherit what they leave out.
pub fn entries(configured: BTreeMap<String, ServerConfig>) -> Vec<Entry> {
    let mut known: Vec<_> = WELL_KNOWN.into_iter().map(well_known).collect();
    let mut entries = Vec::new();
    for (name, mut config) in configured {
        let replaced = known.iter().position(|entry| entry.name == name);
        if let Some(defaults) = replaced.map(|at| known.remove(at).config) {
            if config.extensions.is_empty() {
                config.extensions = defaults.extensions;
            }
            if config.initialization_options.is_null() {
                config.initialization_options = defaults.initialization_options;
            }
        }
        if !config.command.is_empty() {
            entries.push(Entry {
                name,
                config,
                is_configured: true,
                is_well_known: replaced.is_some(),
            });
        }
    }
    entries.extend(known);
    entries
}

fn well_known((name, command, extensions): (&str, &str, &str)) -> Entry {
    let words = |text: &str| text.split(' ').map(str::to_owned).collect();
    let initialization_options = match name {
        "clangd" => json!({"clangdFileStatus": true}),
        // It would download packages. The syntax-only server answers wrongly while a project loads.
        "typescript-language-server" => json!({
            "disableAutomaticTypingAcquisition": true,
            "tsserver": {"useSyntaxServer": "never"},
        }),
        // `cargo check` reads the disk, and takes the lock that the agent's own builds need.
        "rust-analyzer" => json!({"checkOnSave": false}),
        _ => Value::Null,
    };
    let config = ServerConfig {
        command: words(command),
        extensions: words(extensions),
        initialization_options,
        settings: Value::Null,
    };
    Entry { name: name.to_owned(), config, is_configured: false, is_well_known: true }
}

/// What LSP calls the language of a file.
pub fn language_id(path: &Path) -> &str {
    match extension(path) {
        "py" | "pyi" => "python",
        "ts" | "mts" | "cts" => "typescript",
        "tsx" => "typescriptreact",
        "js" | "mjs" | "cjs" => "javascript",
        "jsx" => "javascriptreact",
        "h" | "cc" | "cxx" | "hh" | "hpp" | "hxx" => "cpp",
        "rs" => "rust",
        "sh" | "bash" => "shellscript",
        "cs" => "csharp",
        "ex" | "exs" => "elixir",
        "hs" => "haskell",
        "kt" | "kts" => "kotlin",
        "md" => "markdown",
        "ml" | "mli" => "ocaml",
        "rb" => "ruby",
        "yml" => "yaml",
        other => other,
    }
}
