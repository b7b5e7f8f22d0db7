use std::collections::BTreeMap;

use async_trait::async_trait;
use tandem_agent::ports::mcp::{Caller, Config, Mcp, Reply, Request, Server, Warn};

pub struct NoServers;

#[async_trait]
impl Mcp for NoServers {
    fn configure(&self, _: &BTreeMap<String, Config>, _: Warn) {}

    fn servers(&self) -> Vec<Server> {
        Vec::new()
    }

    async fn settled(&self) {}

    async fn refresh(&self, _: &str) -> Result<Server, String> {
        unreachable!()
    }

    async fn reconnect(&self, _: &str) -> Result<Server, String> {
        unreachable!()
    }

    async fn sign_in(&self, _: &str, _: Warn) -> Result<Server, String> {
        unreachable!()
    }

    async fn request(&self, _: &str, _: Request<'_>, _: &dyn Caller) -> Result<Reply, String> {
        unreachable!()
    }

    async fn close(&self) {}
}
