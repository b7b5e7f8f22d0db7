//! The `auto` mode: a small model holds a call against what the person asked for.

use std::time::Duration;

use serde_json::json;
use tandem_model::Block;
use tandem_policy::Call;
use tandem_text::shorten;

use crate::conversation::digest;
use crate::lock;
use crate::side_job::{self, Ruling};
use crate::turn::Turn;

const TIME_LIMIT: Duration = Duration::from_secs(20);
const EARLIER_CALLS: usize = 12;
const LONGEST_EARLIER_CALL: usize = 400;

/// An error says why the person must be asked after all.
pub async fn review(turn: &Turn, call: &Call) -> Result<(), String> {
    let Turn { services, session, .. } = turn;
    let ruling = async {
        let model = side_job::model(services, None).await?;
        let question = question(turn, call, side_job::room(model.as_ref(), session))?;
        let instruction = services.texts().auto_judge;
        Ruling::of(side_job::ask(services, session, model.as_ref(), instruction, question).await)
    };
    match tokio::time::timeout(TIME_LIMIT, ruling).await {
        Ok(Ok(ruling)) if ruling.ok => Ok(()),
        Ok(Ok(ruling)) => {
            Err(format!("Auto mode left this to you: {}", shorten(ruling.reason(), 400)))
        }
        Ok(Err(cause)) => Err(format!("Auto mode could not judge this: {cause}")),
        Err(_) => Err("Auto mode got no answer in time.".to_owned()),
    }
}

/// Tool output and the agent's prose are left out: they are how a file could plead its own case.
fn question(turn: &Turn, call: &Call, room: usize) -> Result<String, String> {
    if call.input.to_string().len() > room / 2 {
        return Err("the call is too long to be read whole.".to_owned());
    }
    let messages = lock(&turn.session.conversation).history.messages.clone();
    let requests = lock(&turn.session.root().conversation).history.requests.clone();
    let mut left = room / 3;
    let fitting = requests.iter().rev().map_while(|request| {
        let words = (left > 0).then(|| digest::without_middle(&request.text, left))?;
        left = left.saturating_sub(words.len());
        Some(words)
    });
    let mut said: Vec<_> = fitting.collect();
    said.reverse();
    let calls = messages.iter().flat_map(|message| &message.blocks).filter_map(Block::call);
    let mut earlier: Vec<_> = (calls.rev().take(EARLIER_CALLS))
        .map(|call| format!("{} {}", call.name, shorten(&call.arguments, LONGEST_EARLIER_CALL)))
        .collect();
    earlier.reverse();
    let question = json!({
        "user_said": said,
        "project": turn.services.workspace.root().to_string_lossy(),
        "working_directory": turn.session.folder(&turn.services).to_string_lossy(),
        "latest_calls": earlier,
        "call": {"tool": call.tool, "input": call.input},
    });
    Ok(question.to_string())
}
