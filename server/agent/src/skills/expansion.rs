//! Turns a filled-in body into what the model reads: runs its commands, and attaches its files.

use serde_json::json;
use tandem_model::ToolCall;
use tokio::sync::watch;

use super::template::Piece;
use crate::conversation::digest::without_middle;
use crate::conversation::{Record, view};
use crate::tools::Outcome;
use crate::turn::Turn;
use crate::{Event, Prompt, lock, mcp, pipeline};

const NO_IMAGES: &str = "The attached images are not shown here. Use Read to see them.";

/// `None` after a cancel.
pub async fn expand(turn: &Turn, body: Vec<Piece>, may_run: bool) -> Option<String> {
    let (mut text, mut prose) = (String::new(), String::new());
    for (number, piece) in body.into_iter().enumerate() {
        text += &match piece.is_command {
            _ if turn.cancel.is_cancelled() => return None,
            true if may_run => run(turn, number, &piece.text).await,
            true => format!("(`{}` was not run: the folder is not trusted.)", piece.text),
            false => {
                prose.extend([" ", &piece.text]);
                piece.text
            }
        };
    }
    let mut parts = vec![without_middle(&text, turn.largest_result())];
    // A skill may be an untrusted folder's, and its arguments the model's.
    let prose = mcp::resources::unmentioned(&turn.services, &prose);
    // An `@` in a command's output names nothing. The dash keeps a leading `/` from counting.
    let references = Prompt::new(format!("-\n{prose}")).into_record(turn);
    if let Record::User { context, images, .. } =
        turn.cancel.run_until_cancelled(references).await?
    {
        parts.extend(context);
        parts.extend((!images.is_empty()).then(|| NO_IMAGES.to_owned()));
    }
    Some(parts.join("\n\n"))
}

/// As a `Bash` call in the project's folder. A denial or a failure stands in for the output.
async fn run(turn: &Turn, number: usize, command: &str) -> String {
    let Turn { services, session, .. } = turn;
    let id = format!("inline-{}-{number}", lock(&session.conversation).records);
    let arguments = json!({"command": command}).to_string();
    let call =
        ToolCall { id: id.clone(), name: "Bash".to_owned(), arguments, extra: Default::default() };
    session.events.send(view::started(&call, &services.workspace));
    let folder = lock(&session.shell_folder).take();
    let (_sender, is_kept) = watch::channel(true);
    let Outcome { content, ok, summary, .. } = pipeline::run(turn.clone(), call, is_kept).await;
    *lock(&session.shell_folder) = folder;
    session.events.send(Event::ToolEnded { id, ok, summary, output: content.clone(), diff: None });
    content.trim_end().to_owned()
}
