//! An entry of `mcpServers`, in the settings or in `.mcp.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tandem_agent::ports::mcp::{Config, OAuth, Remote, Transport};

use super::heading;
use crate::settings::origin::Origin;
use crate::settings::parsed::is_nothing;

/// `${NAME}` and `${NAME:-default}` in its strings stand for environment variables.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct ServerEntry {
    /// By default stdio with a command, and http with a url.
    #[serde(rename = "type")]
    kind: Option<Kind>,
    command: Option<String>,
    #[schemars(with = "Vec<String>")]
    args: Vec<Scalar>,
    #[schemars(with = "BTreeMap<String, String>")]
    env: BTreeMap<String, Scalar>,
    url: Option<String>,
    headers: BTreeMap<String, String>,
    oauth: OAuth,
    /// For one call, in milliseconds.
    timeout: Option<f64>,
    /// Switches off the server of this name, wherever it is defined.
    disabled: bool,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Stdio,
    #[serde(alias = "streamable-http", alias = "streamableHttp")]
    Http,
    Sse,
    Ws,
}

/// People write ports and switches without quotes.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string")]
enum Scalar {
    Text(String),
    Number(serde_json::Number),
    Switch(bool),
}

pub struct Server {
    pub name: String,
    /// `None` switches it off.
    pub config: Option<Config>,
    /// What the person is asked to trust. It holds no value that may be secret.
    pub shown: String,
    /// In one form, however it was written.
    pub definition: String,
    /// Variables that it uses and that have no value.
    pub unset: BTreeSet<String>,
}

/// Fills in variables, and notes which.
struct Variables<'a> {
    root: &'a Path,
    used: BTreeSet<String>,
    unset: BTreeSet<String>,
}

impl Server {
    /// An error has the key within the entry, and the cause.
    pub fn read(name: &str, value: &Value, origin: &Origin) -> Result<Self, (String, String)> {
        let mut value = value.clone();
        value.sort_all_objects();
        if let Value::Object(fields) = &mut value {
            fields.retain(|_, value| !is_nothing(value));
        }
        let entry: ServerEntry = serde_path_to_error::deserialize(&value)
            .map_err(|error| (error.path().to_string(), error.inner().to_string()))?;
        let mut variables =
            Variables { root: &origin.root, used: BTreeSet::new(), unset: BTreeSet::new() };
        let (mut shown, mut config) = (entry.written(), None);
        if !entry.disabled {
            config = Some(Config {
                transport: entry
                    .transport(&mut variables)
                    .map_err(|e| (String::new(), e.into()))?,
                timeout: entry
                    .timeout
                    .filter(|ms| *ms >= 1.0)
                    .map(|ms| Duration::from_millis((ms as u32).into())),
                summary: format!("{shown}  ({})", origin.name()),
            });
        }
        for (verb, names) in
            [("sets", entry.env.into_keys().collect()), ("is given", variables.used)]
        {
            if !names.is_empty() {
                shown += &format!(" ({verb} {})", Vec::from_iter(names).join(", "));
            }
        }
        let (name, definition) = (name.to_owned(), value.to_string());
        Ok(Self {
            shown: heading(&name) + &shown,
            unset: variables.unset,
            name,
            config,
            definition,
        })
    }
}

impl ServerEntry {
    fn kind(&self) -> Kind {
        self.kind.unwrap_or(match &self.url {
            Some(url) if self.command.is_none() && url.starts_with("ws") => Kind::Ws,
            Some(_) if self.command.is_none() => Kind::Http,
            _ => Kind::Stdio,
        })
    }

    fn written(&self) -> String {
        let words = self.command.iter().cloned().chain(self.args.iter().map(Scalar::text));
        match self.kind() {
            Kind::Stdio => words.collect::<Vec<_>>().join(" "),
            _ => self.url.clone().unwrap_or_default(),
        }
    }

    fn transport(&self, variables: &mut Variables) -> Result<Transport, &'static str> {
        let mut fill = |text: &String| variables.fill(text);
        let transport = match self.kind() {
            Kind::Stdio => {
                let command = self.command.as_ref().filter(|command| !command.trim().is_empty());
                return Ok(Transport::Stdio {
                    command: fill(command.ok_or("it needs a command, or a url")?).trim().to_owned(),
                    args: self.args.iter().map(|one| fill(&one.text())).collect(),
                    env: self
                        .env
                        .iter()
                        .map(|(k, value)| (k.clone(), fill(&value.text())))
                        .collect(),
                });
            }
            Kind::Http => Transport::Http,
            Kind::Sse => Transport::Sse,
            Kind::Ws => Transport::WebSocket,
        };
        Ok(transport(Remote {
            url: fill(self.url.as_ref().ok_or("this type needs a url")?).trim().to_owned(),
            headers: self.headers.iter().map(|(name, value)| (name.clone(), fill(value))).collect(),
            oauth: OAuth {
                client_id: self.oauth.client_id.as_ref().map(&mut fill),
                client_secret: self.oauth.client_secret.as_ref().map(&mut fill),
                ..self.oauth.clone()
            },
        }))
    }
}

impl Scalar {
    fn text(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Number(number) => number.to_string(),
            Self::Switch(switch) => switch.to_string(),
        }
    }
}

impl Variables<'_> {
    /// A variable with no value and no default stays as it is written.
    fn fill(&mut self, text: &str) -> String {
        let mut pieces = text.split("${");
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let known =
                piece.split_once('}').and_then(|(inner, rest)| Some(self.value(inner)? + rest));
            filled += &known.unwrap_or_else(|| format!("${{{piece}"));
        }
        filled
    }

    fn value(&mut self, inner: &str) -> Option<String> {
        let (name, default) = inner.split_once(":-").map_or((inner, None), |(n, d)| (n, Some(d)));
        if matches!(name, "TANDEM_PROJECT_DIR" | "CLAUDE_PROJECT_DIR") {
            return Some(self.root.to_string_lossy().into());
        }
        self.used.insert(format!("${name}"));
        let value = std::env::var(name).ok().filter(|value| !value.is_empty() || default.is_none());
        let value = value.or(default.map(str::to_owned));
        self.unset.extend(value.is_none().then(|| name.to_owned()));
        value
    }
}
