//! Where a request goes. At a cloud that depends on the account, and on the model's maker.

use tandem_model::wire::{Dialect, Protocol};

use super::Provider;
use crate::models::credentials::Source;
use crate::models::variable;

const OLLAMA_PORT: u16 = 11434;

pub struct Route {
    pub base: String,
    /// Below the base.
    pub path: String,
    pub protocol: Protocol,
    pub dialect: Dialect,
    /// If not the protocol's usual one.
    pub key_header: Option<&'static str>,
    /// The account that is signed in, for when there is no key.
    pub ambient: Option<Source>,
}

impl Provider<'_> {
    pub(super) fn route(&self, id: &str) -> Result<Route, String> {
        let protocol = |claude: &str, other| {
            let by_maker = if id.starts_with(claude) { Protocol::Anthropic } else { other };
            self.config.protocol.unwrap_or(by_maker)
        };
        match self.name {
            "bedrock" => self.bedrock(protocol("anthropic.", Protocol::Responses)),
            "vertex" => self.vertex(protocol("claude", Protocol::Gemini)),
            "azure" => self.azure(protocol("claude", Protocol::Responses)),
            _ => {
                let own = Some(self.builtin.url.to_owned()).filter(|url| !url.is_empty());
                let base = self.chosen_url().or(own).ok_or_else(|| self.needs("baseUrl"))?;
                let protocol = self.config.protocol.unwrap_or(self.builtin.protocol);
                let base = if protocol == Protocol::Ollama { ollama_url(&base) } else { base };
                Ok(Route { dialect: self.builtin.dialect, ..Route::to(base, protocol) })
            }
        }
    }

    fn bedrock(&self, protocol: Protocol) -> Result<Route, String> {
        let region = self.region(&["AWS_REGION", "AWS_DEFAULT_REGION"])?;
        let region = region.ok_or_else(|| self.needs("region, or AWS_REGION"))?;
        let base = self.chosen_url().unwrap_or(format!("https://bedrock-mantle.{region}.api.aws"));
        Ok(Route {
            path: makers_path(protocol),
            key_header: Some("authorization"),
            ambient: Some(Source::Aws { region }),
            ..Route::to(base, protocol)
        })
    }

    fn vertex(&self, protocol: Protocol) -> Result<Route, String> {
        let variables = ["ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT"];
        let project = self.config.project.clone().or(variables.into_iter().find_map(variable));
        let project = project.ok_or_else(|| self.needs("project, or GOOGLE_CLOUD_PROJECT"))?;
        let region = self.region(&["CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION"])?;
        let region = region.as_deref().unwrap_or("global");
        let base = self.chosen_url().unwrap_or(match region {
            "global" => "https://aiplatform.googleapis.com".to_owned(),
            "us" | "eu" => format!("https://aiplatform.{region}.rep.googleapis.com"),
            _ => format!("https://{region}-aiplatform.googleapis.com"),
        });
        let maker = if protocol == Protocol::Anthropic { "anthropic" } else { "google" };
        Ok(Route {
            path: format!("/v1/projects/{project}/locations/{region}/publishers/{maker}"),
            dialect: Dialect::Vertex,
            key_header: Some("authorization"),
            ambient: Some(Source::Google),
            ..Route::to(base, protocol)
        })
    }

    fn azure(&self, protocol: Protocol) -> Result<Route, String> {
        let foundry = variable("ANTHROPIC_FOUNDRY_RESOURCE")
            .map(|resource| format!("https://{resource}.services.ai.azure.com"));
        let base = match protocol {
            Protocol::Anthropic => self.config.base_url.clone().or(foundry).or(self.chosen_url()),
            _ => self.chosen_url().or(foundry),
        };
        let base = base.ok_or_else(|| self.needs("baseUrl, or AZURE_OPENAI_ENDPOINT"))?;
        let base = base.trim_end_matches('/').trim_end_matches("/openai/v1");
        Ok(Route {
            path: makers_path(protocol),
            dialect: Dialect::OpenAi,
            key_header: (protocol != Protocol::Anthropic).then_some("api-key"),
            ambient: Some(Source::Azure),
            ..Route::to(base.trim_end_matches("/anthropic").to_owned(), protocol)
        })
    }

    /// It becomes part of a host's name.
    fn region(&self, variables: &[&str]) -> Result<Option<String>, String> {
        match self.config.region.clone().or(variables.iter().find_map(|name| variable(name))) {
            Some(region) if !region.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') => {
                Err(format!("{region} is not the name of a region."))
            }
            region => Ok(region),
        }
    }

    fn needs(&self, setting: &str) -> String {
        format!("{0} needs the setting providers.{0}.{setting}.", self.name)
    }
}

impl Route {
    fn to(base: String, protocol: Protocol) -> Self {
        let (path, dialect) = Default::default();
        Self { base, path, protocol, dialect, key_header: None, ambient: None }
    }
}

fn makers_path(protocol: Protocol) -> String {
    if protocol == Protocol::Anthropic { "/anthropic" } else { "/openai/v1" }.to_owned()
}

/// `OLLAMA_HOST` is also what the server listens on, so it may lack the scheme, host or port.
fn ollama_url(host: &str) -> String {
    let host = host.trim_end_matches('/').trim_end_matches("/v1");
    if host.contains("://") {
        return host.replacen("//0.0.0.0", "//127.0.0.1", 1);
    }
    let (name, port) = (host.rsplit_once(':'))
        .and_then(|(name, port)| Some((name, port.parse().ok()?)))
        .unwrap_or((host, OLLAMA_PORT));
    format!("http://{}:{port}", if matches!(name, "" | "0.0.0.0") { "127.0.0.1" } else { name })
}

#[test]
fn ollama_host_may_be_partial() {
    let cases = [
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":9", "http://127.0.0.1:9"),
        ("[::1]", "http://[::1]:11434"),
        ("box:9", "http://box:9"),
        ("https://box/v1/", "https://box"),
    ];
    for (host, url) in cases {
        assert_eq!(ollama_url(host), url);
    }
}
