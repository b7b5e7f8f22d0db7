//! The web port made real: pages as text, and search services.
//!
//! Knows nothing of tools or permissions. Each request has a connection of its own, so nothing is
//! set up at the start, and no cookie or address outlives the request that it came with.

mod html;
mod page;
mod request;
mod search;

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Mutex;

use async_trait::async_trait;
use tandem_agent::lock;
use tandem_agent::ports::web::{Fetched, Page, SearchConfig, Web};
use tandem_model::Hit;
use url::{Host, Url};

const KEPT_PAGES: usize = 4;

#[derive(Default)]
pub struct Client {
    /// The latest first.
    kept: Mutex<VecDeque<(Url, Page)>>,
}

#[async_trait]
impl Web for Client {
    async fn resolve(&self, url: &Url) -> Result<Vec<IpAddr>, String> {
        match url.host().ok_or("The URL has no host.")? {
            Host::Ipv4(address) => Ok(vec![address.into()]),
            Host::Ipv6(address) => Ok(vec![address.into()]),
            // These mean this machine, whatever a name server says.
            Host::Domain(name)
                if name.trim_end_matches('.').rsplit('.').next() == Some("localhost") =>
            {
                Ok(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()])
            }
            Host::Domain(name) => match tokio::net::lookup_host((name, 0)).await {
                Ok(found) => Ok(found.map(|socket| socket.ip()).collect()),
                Err(cause) => Err(format!("The name {name} is unknown here: {cause}.")),
            },
        }
    }

    async fn get(&self, url: &Url, addresses: &[IpAddr]) -> Result<Fetched, String> {
        let fetched = page::get(url, addresses).await;
        let fetched = fetched.map_err(|cause| format!("Cannot fetch {url}: {cause}."))?;
        if let Fetched::Page(page) = &fetched {
            let mut kept = lock(&self.kept);
            kept.push_front((url.clone(), page.clone()));
            kept.truncate(KEPT_PAGES);
        }
        Ok(fetched)
    }

    fn kept(&self, url: &Url) -> Option<Page> {
        lock(&self.kept).iter().find(|(own, _)| own == url).map(|(_, page)| page.clone())
    }

    async fn search(&self, config: &SearchConfig, query: &str) -> Result<Vec<Hit>, String> {
        let hits = search::ask(config, query).await;
        hits.map_err(|cause| {
            format!("The search service of the setting webSearch failed: {cause}.")
        })
    }
}
