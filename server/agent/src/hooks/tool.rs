//! The events of a tool call.

use serde_json::{Value, json};
use tandem_policy::Call;

use super::{Firing, HookEvent, Said};
use crate::tools::Outcome;
use crate::turn::Turn;

pub const EVENTS: [HookEvent; 5] = [
    HookEvent::PreToolUse,
    HookEvent::PermissionRequest,
    HookEvent::PermissionDenied,
    HookEvent::PostToolUse,
    HookEvent::PostToolUseFailure,
];

pub fn firing<'a>(turn: &'a Turn, event: HookEvent, call: &'a Call) -> Firing<'a> {
    Firing { call: Some(call), ..turn.firing(event).about(&call.tool) }
}

/// A hook's wish to end the turn is passed on.
pub async fn fire(turn: &Turn, event: HookEvent, id: &str, call: &Call, more: Value) -> Said {
    turn.heed(firing(turn, event, call).fire(|| fields(turn, id, call, more)).await)
}

/// Scripts expect absolute paths.
pub fn fields(turn: &Turn, id: &str, call: &Call, mut more: Value) -> Value {
    let mut input = call.input.clone();
    let home = turn.session.home(&turn.services);
    for key in ["file_path", "notebook_path", "path"] {
        let target = input[key]
            .as_str()
            .and_then(|path| turn.services.workspace.target_from(home.clone(), path).ok());
        if let Some(target) = target {
            input[key] = target.named.to_string_lossy().into();
        }
    }
    if let (Some(path), Some(response)) = (input.get("file_path"), more.get_mut("tool_response")) {
        response["filePath"] = path.clone();
    }
    (more["tool_name"], more["tool_input"], more["tool_use_id"]) =
        (json!(call.tool), input, json!(id));
    more
}

/// The event that follows a call, and its own fields.
pub fn after(outcome: &Outcome) -> (HookEvent, Value) {
    let text = &outcome.content;
    match outcome.ok {
        true => {
            let response =
                json!({"success": true, "stdout": text, "stderr": "", "interrupted": false});
            (HookEvent::PostToolUse, json!({"tool_response": response}))
        }
        false => (HookEvent::PostToolUseFailure, json!({"error": text, "is_interrupt": false})),
    }
}
