//! `tandem lsp`: the agent as a language server.
//!
//! [`handlers`] put what the editor says on one queue. One task, [`server`], works through that
//! queue and the agent's events. [`editor`] is the agent's way to the editor.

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
mod input;
mod marks;
mod messages;
mod progress;
mod server;
mod start;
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

pub use extensions::schema;
use handlers::{Handlers, InOrder};

/// Handlers that wait for their answer must never stop the reader.
const CONCURRENT_HANDLERS: usize = 256;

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
    let connection = start::Connection { client, queue, places, processes: processes.clone() };
    let (end, ending) = oneshot::channel();
    // All of this stays on the main thread, where no work of the agent's can hold it up.
    let mut server = pin!(AssertUnwindSafe(server::run(connection, inputs, ending)).catch_unwind());
    let (input, mending) = input::valid_utf8(tokio::io::stdin());
    let transport = tower_lsp_server::Server::new(input, tokio::io::stdout(), socket);
    let has_ended = tokio::select! {
        () = transport.concurrency_level(CONCURRENT_HANDLERS).serve(InOrder(service)) => false,
        // The transport ends in its turn, once it has read all.
        () = mending.then(|()| std::future::pending()) => false,
        () = crate::stop_signal()? => false,
        _ = &mut server => true,
    };
    // The agent goes first, so that it stores its marks and starts nothing new.
    if !has_ended {
        let _ = end.send(());
        let _ = server.await;
    }
    processes.end_all().await;
    // LSP asks for status 1 when the end comes without `shutdown`.
    Ok(if has_shut_down.load(Ordering::Relaxed) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
