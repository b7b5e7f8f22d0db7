//! `tandem lsp`: the agent as a language server.
//!
//! [`transport`] starts the [`handlers`], which put what the editor says on one queue. One task,
//! [`server`], works through that queue and the agent's events. [`editor`] is the agent's way to
//! the editor.

mod actions;
mod capabilities;
mod chat;
mod commands;
mod comments;
mod completion;
mod convert;
mod editor;
mod extensions;
mod handlers;
mod marks;
mod messages;
mod progress;
mod server;
mod start;
mod transport;
mod views;

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::FutureExt;
use tandem_host::{Places, Processes};
use tokio::sync::mpsc::unbounded_channel;
use tokio::sync::oneshot;
use tower_lsp_server::LspService;

use crate::stdio::{Framing, Output};
pub use extensions::schema;
use handlers::Handlers;

pub async fn serve() -> anyhow::Result<ExitCode> {
    let (places, processes) = (Places::find()?, Arc::new(Processes::default()));
    let (queue, inputs) = unbounded_channel();
    let (mut client, has_shut_down) = (None, Arc::new(AtomicBool::new(false)));
    let (service, socket) = LspService::build(|handle| {
        client = Some(handle);
        Handlers { queue: queue.clone(), has_shut_down: has_shut_down.clone() }
    })
    .custom_method("tandem/proposal", Handlers::proposal)
    .custom_method("tandem/baseline", Handlers::baseline)
    .custom_method("tandem/complete", Handlers::complete)
    .finish();
    let client = client.ok_or_else(|| anyhow::anyhow!("the LSP service made no client"))?;
    let (output, written) = Output::start(Framing::Headers);
    let transport = transport::serve(service, socket, queue.clone(), output);
    let connection = start::Connection { client, queue, places, processes: processes.clone() };
    let (end, ending) = oneshot::channel();
    // All of this stays on the main thread, where no work of the agent's can hold it up.
    let mut server = pin!(AssertUnwindSafe(server::run(connection, inputs, ending)).catch_unwind());
    let has_ended = tokio::select! {
        () = transport => false,
        () = crate::stop_signal()? => false,
        _ = &mut server => true,
    };
    // The agent goes first, so that it stores its marks and starts nothing new.
    if !has_ended {
        let _ = end.send(());
        let _ = server.await;
    }
    processes.end_all().await;
    written.await;
    // LSP asks for status 1 when the end comes without `shutdown`.
    Ok(if has_shut_down.load(Ordering::Relaxed) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
