//! Settings that never change, and name no hooks.

use super::*;

impl Configuration for World {
    fn save_model(&self, _: &str) -> Result<(), String> {
        Ok(())
    }

    fn changed(&self) -> Vec<ChangedFile> {
        Vec::new()
    }

    fn reload(&self, _: &[ChangedFile]) -> Loaded {
        unreachable!("nothing changes")
    }

    fn save_rules(&self, _: Rank, _: &[String]) -> Result<(), String> {
        unreachable!("nothing asks")
    }

    fn mcp_server(
        &self,
        _: &str,
        _: &Value,
        _: &Path,
    ) -> Result<tandem_agent::ports::mcp::Config, String> {
        unreachable!("no agent has one")
    }

    fn trust(&self, _: &str) -> Result<(), String> {
        unreachable!("nothing asks")
    }

    fn note_edit(&self, _: &Path, _: &str, _: &str) {}
}

#[async_trait]
impl HookRunner for World {
    async fn run(&self, _: Program<'_>) -> io::Result<Finished> {
        unreachable!("there are no hooks")
    }

    async fn post(&self, _: Post<'_>) -> io::Result<String> {
        unreachable!("there are no hooks")
    }
}
