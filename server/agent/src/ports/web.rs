//! Pages and search services. Who may reach what is decided before the port is called.

use std::net::IpAddr;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use tandem_model::{Hit, Url};

#[async_trait]
pub trait Web: Send + Sync {
    /// The addresses of the URL's host. This may tell the name's owner of the question.
    async fn resolve(&self, url: &Url) -> Result<Vec<IpAddr>, String>;

    /// One request, which goes to these `addresses` or to a proxy. With none, only to a proxy.
    async fn get(&self, url: &Url, addresses: &[IpAddr]) -> Result<Fetched, String>;

    /// A page that was fetched lately, so that its parts fit together.
    fn kept(&self, url: &Url) -> Option<Page>;

    async fn search(&self, config: &SearchConfig, query: &str) -> Result<Vec<Hit>, String>;
}

pub enum Fetched {
    Page(Page),
    Redirect(Url),
}

#[derive(Debug, Clone)]
pub struct Page {
    pub text: String,
    /// It goes on beyond a limit.
    pub is_cut: bool,
}

/// A search service, for models whose provider has none.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(tag = "service", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[serde(deny_unknown_fields)]
pub enum SearchConfig {
    Searxng {
        /// The instance. It must allow the json format.
        url: String,
    },
    Brave {
        #[serde(default = "brave_url")]
        url: String,
        /// The environment variable that holds the key.
        #[serde(default = "brave_variable")]
        key_variable: String,
    },
}

fn brave_url() -> String {
    "https://api.search.brave.com/res/v1/web".to_owned()
}

fn brave_variable() -> String {
    "BRAVE_API_KEY".to_owned()
}
