//! A turn as `$/progress`.

use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tower_lsp_server::Client;
use tower_lsp_server::gen_lsp_types::ProgressToken;

/// Dropping it ends the progress.
pub struct Progress(UnboundedSender<String>);

impl Progress {
    /// The editor must first accept the token, so a task of its own waits for that.
    pub fn begin(client: Client, turn: u64) -> Self {
        let (sender, mut messages) = unbounded_channel();
        tokio::spawn(async move {
            let token = ProgressToken::String(format!("tandem/turn/{turn}"));
            if client.create_work_done_progress(token.clone()).await.is_err() {
                return;
            }
            let progress = client.progress(token, "Agent").with_message("Thinking").begin().await;
            while let Some(message) = messages.recv().await {
                progress.report(message).await;
            }
            // With no message, Helix would clear the status line, and the reply in it.
            progress.finish_with_message("Done").await;
        });
        Self(sender)
    }

    pub fn report(&self, message: String) {
        let _ = self.0.send(message);
    }
}
