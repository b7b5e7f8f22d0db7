//! Commands that never end by themselves.

use super::*;

/// Runs until it is stopped.
struct Endless(CancellationToken);

impl Shell for World {
    fn start(
        &self,
        _: &str,
        _: &Path,
        _: Option<&Confinement>,
        _: PathBuf,
    ) -> io::Result<Arc<dyn Job>> {
        self.enter("start");
        Ok(Arc::new(Endless(CancellationToken::new())))
    }
}

#[async_trait]
impl Job for Endless {
    async fn wait(&self) -> Exit {
        self.0.cancelled().await;
        self.exit().unwrap()
    }

    fn exit(&self) -> Option<Exit> {
        self.0.is_cancelled().then_some(Exit { status: ExitStatus::Signal(15), folder: None })
    }

    async fn stop(&self) {
        self.0.cancel();
    }

    fn take_output(&self) -> String {
        String::new()
    }

    async fn output_grows(&self) {
        pending().await
    }

    fn take_live_output(&self) -> String {
        String::new()
    }
}
