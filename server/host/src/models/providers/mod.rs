//! A provider is an address, a way to prove who calls, and a protocol with a few quirks.

mod builtin;
mod routes;

use std::sync::{Arc, LazyLock};

use reqwest::Url;
use tandem_model::wire::{Dialect, Protocol, Target};
use tandem_model::{Config, Profile, ProviderConfig, Server};

use super::aliases::{CLAUDE, HAIKU};
use super::credentials::{Signer, Source};
use super::variable;
use crate::Processes;
use builtin::{BLANK, BUILTIN, Builtin};
use routes::Route;

static UNCHANGED: LazyLock<ProviderConfig> = LazyLock::new(ProviderConfig::default);

/// A built-in provider with the person's changes, or one of their own.
pub struct Provider<'a> {
    pub name: &'a str,
    builtin: &'static Builtin,
    config: &'a ProviderConfig,
}

impl<'a> Provider<'a> {
    pub fn all(config: &'a Config) -> impl Iterator<Item = Self> {
        let built_in = BUILTIN.iter().map(|builtin| {
            let config = config.providers.get(builtin.name).unwrap_or(&UNCHANGED);
            Self { name: builtin.name, builtin, config }
        });
        let own =
            config.providers.iter().filter(|(name, _)| BUILTIN.iter().all(|it| it.name != *name));
        built_in.chain(own.map(|(name, config)| Self { name, builtin: &BLANK, config }))
    }

    pub fn named(config: &'a Config, name: &str) -> Option<Self> {
        Self::all(config).find(|provider| provider.name == name)
    }

    /// A cloud account alone does not count: it is there for other things.
    pub fn is_set_up(&self) -> bool {
        self.key_variables().any(|name| variable(name).is_some())
            || !std::ptr::eq(self.config, &*UNCHANGED)
    }

    /// Full names, the default first.
    pub fn models(&self) -> Vec<String> {
        let named = |id: &str| format!("{}/{id}", self.name);
        if !self.config.models.is_empty() {
            return self.config.models.iter().map(|id| named(id)).collect();
        }
        // At Azure, only the person knows what has been deployed.
        let claude = CLAUDE.iter().filter(|_| self.name != "azure");
        let claude = claude.filter_map(|(_, id)| self.claude(id));
        claude.chain(self.builtin.models.iter().map(|id| named(id))).collect()
    }

    /// The full name here of the model that Anthropic calls `id`.
    pub fn claude(&self, id: &str) -> Option<String> {
        let id = match self.name {
            "anthropic" | "vertex" | "azure" => id.to_owned(),
            "bedrock" => format!("anthropic.{id}"),
            "openrouter" => match id.rsplit_once('-') {
                Some((start, minor)) if start.ends_with(|c: char| c.is_ascii_digit()) => {
                    format!("anthropic/{start}.{minor}")
                }
                _ => format!("anthropic/{id}"),
            },
            _ => self.config.models.iter().find(|listed| *listed == id)?.clone(),
        };
        Some(format!("{}/{id}", self.name))
    }

    /// From the same maker as `id`.
    pub fn small(&self, id: &str) -> Option<String> {
        match self.builtin.small {
            Some((family, small)) if id.starts_with(family) => {
                Some(format!("{}/{small}", self.name))
            }
            _ if id.contains("claude-") && self.name != "azure" => self.claude(HAIKU),
            _ => None,
        }
    }

    /// The target has a cautious profile. `is_known` if the catalogue has the model.
    pub fn reach(
        &self,
        id: &str,
        is_known: bool,
        processes: &Arc<Processes>,
    ) -> Result<(Target, Server), String> {
        let name = format!("{}/{id}", self.name);
        let route = self.route(id)?;
        let mut server = Server::new(self.url(&route)?);
        let is_openai = server.base.host_str() == Some("api.openai.com")
            || (is_known && id.starts_with("gpt-"));
        let dialect = self.config.dialect.unwrap_or(match route.dialect {
            Dialect::Plain if is_openai => Dialect::OpenAi,
            dialect => dialect,
        });
        let protocol = route.protocol;
        server.is_own = protocol == Protocol::Ollama && server.is_loopback();
        server.headers = protocol.headers();
        server.headers.extend(self.config.headers.clone());
        server.credentials = match self.signer(route, processes)? {
            Some(signer) => Some(Arc::new(signer)),
            None => {
                self.may_lack_key(&name, protocol)?;
                None
            }
        };
        Ok((
            Target { name, id: id.to_owned(), protocol, dialect, profile: Profile::CAUTIOUS },
            server,
        ))
    }

    /// The variable or the setting that gives its address, or would change it.
    pub fn address_source(&self) -> String {
        let variable = self.builtin.url_variable.filter(|_| self.config.base_url.is_none());
        variable.map_or_else(|| format!("providers.{}.baseUrl", self.name), str::to_owned)
    }

    fn url(&self, route: &Route) -> Result<Url, String> {
        let url =
            Url::parse(&route.base).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or_else(|| {
            format!("{} must be a URL that starts with http:// or https://.", self.address_source())
        })?;
        url.set_path(&format!("{}{}", url.path().trim_end_matches('/'), route.path));
        Ok(url)
    }

    fn signer(&self, route: Route, processes: &Arc<Processes>) -> Result<Option<Signer>, String> {
        let mut keys: Vec<_> =
            self.key_variables().filter_map(|it| Some((it, variable(it)?))).collect();
        // Azure has a variable for each maker's key.
        keys.sort_by_key(|(name, _)| {
            name.starts_with("ANTHROPIC") != (route.protocol == Protocol::Anthropic)
        });
        let usual = route.key_header.unwrap_or(route.protocol.key_header());
        let (source, header) =
            match (&self.config.key_command, keys.into_iter().next(), route.ambient) {
                (Some(command), ..) => (Source::Command(command.clone()), usual),
                (_, Some((name, key)), _) => {
                    let is_token = name == "ANTHROPIC_AUTH_TOKEN";
                    (Source::key(name, key)?, if is_token { "authorization" } else { usual })
                }
                (.., Some(ambient)) => (ambient, "authorization"),
                _ => return Ok(None),
            };
        Ok(Some(Signer::new(
            source,
            self.config.key_header.as_deref().unwrap_or(header),
            processes.clone(),
        )))
    }

    /// A server that the person has named may need none, unless they named its variable too.
    fn may_lack_key(&self, model: &str, protocol: Protocol) -> Result<(), String> {
        let is_open = self.chosen_url().is_some() || protocol == Protocol::Ollama;
        match (self.key_variables().next(), self.builtin.url_variable) {
            _ if is_open && self.config.key_variable.is_none() => Ok(()),
            (Some(key), Some(url)) if !is_open => {
                Err(format!("{model} needs {key}, or {url} for another server."))
            }
            (key, _) => Err(format!("{model} needs {}.", key.unwrap_or("a key"))),
        }
    }

    fn key_variables(&self) -> impl Iterator<Item = &str> {
        let chosen = self.config.key_variable.as_deref();
        let usual = self.builtin.key_variables.iter().copied();
        chosen.into_iter().chain(usual.filter(move |_| chosen.is_none()))
    }

    fn chosen_url(&self) -> Option<String> {
        self.config.base_url.clone().or_else(|| variable(self.builtin.url_variable?))
    }
}
