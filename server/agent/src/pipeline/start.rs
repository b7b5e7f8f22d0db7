//! Whether an agent that is another program may start.

use std::path::PathBuf;

use serde_json::json;
use tandem_model::ToolCall;
use tandem_policy::{Call, Command, Effect};
use tokio::sync::watch;

use super::{Attempt, Failure, consent};
use crate::crew::mail;
use crate::hooks::HookEvent;
use crate::permissions;
use crate::turn::Turn;

const TOOL: &str = "Bash";
const WARNING: &str = "It starts an agent that has its own permissions, outside the sandbox.";

/// As if the parent of `agent` ran `line`, outside the sandbox. Returns it as hooks have left it.
pub async fn may_start(agent: &Turn, line: &str, folder: PathBuf) -> Result<String, String> {
    let turn = &agent.as_parent();
    if turn.session.agent().is_some() && !turn.session.has_tool(TOOL) {
        return Err("The agent that started it may run no commands.".to_owned());
    }
    permissions::refresh(&turn.services).await;
    let call_of = |line: &str| {
        let command = Command { text: line.into(), folder: folder.clone(), leaves_sandbox: true };
        let (input, effects) = (json!({"command": line}), vec![Effect::Run(command)]);
        Call { tool: TOOL.to_owned(), input, effects }
    };
    let id = format!("start-{}", mail::name_of(&agent.session));
    let call = ToolCall { id, name: TOOL.to_owned(), ..ToolCall::default() };
    let mut attempt = Attempt::new(turn, call, watch::channel(true).1);
    let permit = async {
        let said = attempt.hook(HookEvent::PreToolUse, &call_of(line)).await?;
        let line = said.input.as_ref().and_then(|input| input["command"].as_str()).unwrap_or(line);
        let call = call_of(line);
        let judgement = turn.services.judge_for(&turn.session, &call).await;
        let question = attempt.question(&call, &judgement, said.permission, false).await?;
        if let Some(mut question) = question {
            question.reasons.insert(0, WARNING.to_owned());
            consent::ask(agent, &call, question).await?;
        }
        Ok(line.to_owned())
    };
    let permitted = permit.await.map_err(Failure::into_text);
    turn.session.hooks.tell(attempt.notes);
    permitted
}
