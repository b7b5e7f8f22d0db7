use std::net::IpAddr;

use async_trait::async_trait;
use tandem_agent::ports::web::{Fetched, Page, SearchConfig, Web};
use tandem_model::{Hit, Url};

pub struct NoWeb;

#[async_trait]
impl Web for NoWeb {
    async fn resolve(&self, _: &Url) -> Result<Vec<IpAddr>, String> {
        unreachable!()
    }

    async fn get(&self, _: &Url, _: &[IpAddr]) -> Result<Fetched, String> {
        unreachable!()
    }

    fn kept(&self, _: &Url) -> Option<Page> {
        unreachable!()
    }

    async fn search(&self, _: &SearchConfig, _: &str) -> Result<Vec<Hit>, String> {
        unreachable!()
    }
}
