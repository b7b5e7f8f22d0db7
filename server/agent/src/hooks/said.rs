//! What hooks answer, read from an exit code and JSON.

use serde_json::Value;
use tandem_policy::Verdict;
use tandem_text::shorten;

use super::HookEvent;
use crate::ports::hooks::Finished;
use crate::ports::mcp::Elicited;

const LONGEST_TEXT: usize = 10_000;
const BLOCKS: i32 = 2;

#[derive(Debug, Default)]
pub struct Said {
    /// Why the thing should not go ahead.
    pub blocks: Vec<String>,
    /// A tool call is to run unasked, or to ask, with the reason.
    pub permission: Option<(Verdict, String)>,
    /// Replaces a tool call's arguments.
    pub input: Option<Value>,
    /// For the model.
    pub context: Vec<String>,
    /// Why the turn is to end.
    pub stop: Option<String>,
    /// Answers an MCP server's question.
    pub elicited: Option<Elicited>,
    /// Of plain output, which is how a hook names a worktree.
    pub last_line: Option<String>,
    /// For the person.
    pub(super) messages: Vec<String>,
    pub(super) failure: Option<String>,
}

impl Said {
    pub(super) fn failure(cause: String) -> Self {
        Self { failure: Some(cause), ..Self::default() }
    }

    pub fn block(&self) -> Option<String> {
        (!self.blocks.is_empty()).then(|| self.blocks.join("\n"))
    }

    /// The stricter answer wins.
    pub(super) fn and(mut self, other: Self) -> Self {
        self.blocks.extend(other.blocks);
        self.context.extend(other.context);
        Self {
            permission: self.permission.max(other.permission),
            input: other.input.or(self.input),
            stop: self.stop.or(other.stop),
            last_line: self.last_line.or(other.last_line),
            elicited: match self.elicited {
                None | Some(Elicited::Accept { .. }) => other.elicited.or(self.elicited),
                refusal => refusal,
            },
            ..self
        }
    }

    pub(super) fn of_program(
        event: HookEvent,
        Finished { code, stdout, stderr }: Finished,
    ) -> Self {
        let (is_json, stderr) =
            (clean(&stdout).starts_with('{'), shorten(clean(&stderr), LONGEST_TEXT));
        let mut said = if is_json || code == Some(0) {
            Self::of_output(event, &stdout)
        } else {
            Self::default()
        };
        match code {
            Some(0) => {}
            Some(BLOCKS) if event == HookEvent::PermissionRequest => {}
            Some(BLOCKS) if stderr.is_empty() && !said.blocks.is_empty() => {}
            Some(BLOCKS) => said.blocks = vec![or_unexplained(Some(stderr))],
            _ if is_json && said.failure.is_none() => {}
            Some(code) => {
                said.failure = Some(format!("exit code {code}. {}", shorten(&stderr, 500)))
            }
            None => said.failure = Some("it was killed".to_owned()),
        }
        said
    }

    pub(super) fn of_output(event: HookEvent, output: &str) -> Self {
        use HookEvent::{SessionStart, Setup, UserPromptSubmit};
        let output = clean(output);
        let is_context = matches!(event, SessionStart | Setup | UserPromptSubmit);
        match serde_json::from_str(output) {
            Ok(json @ Value::Object(_)) => Self::of_json(&json),
            _ if is_context && !output.is_empty() => {
                Self { context: vec![shorten(output, LONGEST_TEXT)], ..Self::default() }
            }
            Err(error) if output.starts_with('{') => {
                Self::failure(format!("its output is not JSON: {error}"))
            }
            _ => Self { last_line: output.lines().last().map(str::to_owned), ..Self::default() },
        }
    }

    /// Key by key, so that one of the wrong type does not cost a refusal beside it.
    fn of_json(json: &Value) -> Self {
        let text = |value: &Value| {
            value.as_str().filter(|text| !text.trim().is_empty()).map(|t| shorten(t, LONGEST_TEXT))
        };
        let (own, request) = (&json["hookSpecificOutput"], &json["hookSpecificOutput"]["decision"]);
        let reasons = [&own["permissionDecisionReason"], &request["message"], &json["reason"]];
        let reason = or_unexplained(reasons.into_iter().find_map(text));
        let decisions = [&own["permissionDecision"], &request["behavior"], &json["decision"]];
        let verdicts = decisions.into_iter().filter_map(|decision| match decision.as_str()? {
            "allow" | "approve" => Some(Verdict::Allow),
            "ask" | "defer" => Some(Verdict::Ask),
            "deny" | "block" => Some(Verdict::Deny),
            _ => None,
        });
        let verdict = verdicts.max();
        let interrupted = (request["interrupt"] == true).then(|| reason.clone());
        let stopped =
            (json["continue"] == false).then(|| or_unexplained(text(&json["stopReason"])));
        let retry = (own["retry"] == true).then(|| "You may try this call again.".to_owned());
        Self {
            blocks: Vec::from_iter((verdict == Some(Verdict::Deny)).then(|| reason.clone())),
            permission: verdict.filter(|v| *v != Verdict::Deny).map(|verdict| (verdict, reason)),
            input: [own, request]
                .iter()
                .map(|o| &o["updatedInput"])
                .find(|i| i.is_object())
                .cloned(),
            context: text(&own["additionalContext"]).into_iter().chain(retry).collect(),
            stop: stopped.or(interrupted),
            elicited: serde::Deserialize::deserialize(own).ok(),
            last_line: text(&own["worktreePath"]),
            messages: Vec::from_iter(text(&json["systemMessage"])),
            failure: None,
        }
    }
}

fn clean(output: &str) -> &str {
    output.trim_start_matches('\u{feff}').trim()
}

fn or_unexplained(reason: Option<String>) -> String {
    reason.filter(|reason| !reason.is_empty()).unwrap_or_else(|| "no reason given".to_owned())
}
