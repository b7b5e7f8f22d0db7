//! `/permissions`: the rules, a new one for the conversation, or how a call would be judged.

use serde_json::json;
use tandem_policy::{Call, Command, Effect, Mode, Verdict};

use super::Rules;
use crate::services::Services;

const USAGE: &str = "/permissions Bash(git push) says how that call would be judged. \
    /permissions allow|ask|deny RULE adds a rule for this conversation.";

pub async fn run(services: &Services, argument: &str) -> Result<String, String> {
    let (word, rest) = argument.split_once(char::is_whitespace).unwrap_or((argument, ""));
    let rule = vec![rest.trim().to_owned()];
    let rules = match word {
        "" => return Ok(list(services)),
        "allow" if services.settings().has_only_managed_rules => {
            return Err("Only the managed settings may allow anything here.".to_owned());
        }
        "allow" => Rules::allowing(rule),
        "ask" => Rules { ask: rule, ..Rules::default() },
        "deny" => Rules { deny: rule, ..Rules::default() },
        _ => return explain(services, argument).await,
    };
    rules.parse(services)?;
    let session = services.session_or_new().map_err(|error| error.to_string())?;
    rules.add_to(services, &session)?;
    Ok(format!("Added for this conversation: {word} {}", rest.trim()))
}

fn list(services: &Services) -> String {
    let (mut policy, settings) = (services.policy(), services.settings());
    let mut lines = vec![format!("Mode: {} ({})", policy.mode, policy.mode.purpose())];
    policy.rules.sort_by_key(|rule| std::cmp::Reverse((rule.verdict(), rule.source().rank)));
    for rule in &policy.rules {
        lines.push(format!("{:<6}{rule}  ({})", word(rule.verdict()), rule.source()));
    }
    lines.extend(policy.rules.is_empty().then(|| "There are no rules.".to_owned()));
    let folders = settings.additional_folders.iter();
    lines.extend(folders.map(|folder| format!("Also part of the project: {}", folder.display())));
    lines.push(match (services.ports.surroundings.can_confine(), policy.sandboxes_all) {
        (Ok(()), true) => "Sandbox: for every command".to_owned(),
        (Ok(()), false) => "Sandbox: for commands that only read".to_owned(),
        (Err(cause), _) => format!("Sandbox: not available: {cause}"),
    });
    lines.extend(settings.trust.waiting.iter().map(|line| format!("Waits for /trust: {line}")));
    lines.push(USAGE.to_owned());
    lines.join("\n")
}

async fn explain(services: &Services, text: &str) -> Result<String, String> {
    let bracketed = text.strip_suffix(')').and_then(|text| text.split_once('('));
    let (tool, subject) = (bracketed.filter(|(tool, _)| !tool.contains(' ')))
        .or_else(|| text.split_once(char::is_whitespace))
        .unwrap_or((text, ""));
    let target =
        || services.workspace.target(subject.trim()).map_err(|e| format!("{subject}: {e}"));
    let (input, effects) = match tool {
        "Bash" => {
            let folder =
                services.session().map_or(services.workspace.root(), |s| s.folder(services));
            let command = Command { text: subject.to_owned(), folder, leaves_sandbox: false };
            (json!({"command": subject}), vec![Effect::Run(command)])
        }
        "Read" | "Grep" | "Glob" | "LSP" => (json!({}), vec![Effect::Read(target()?)]),
        "Edit" | "Write" | "NotebookEdit" => {
            (json!({}), vec![Effect::Read(target()?), Effect::Write(target()?)])
        }
        "WebFetch" => {
            (json!({}), vec![Effect::Reach(subject.trim_start_matches("domain:").into())])
        }
        "WebSearch" => (json!({}), vec![Effect::Search]),
        "Agent" => (json!({"subagent_type": subject}), Vec::new()),
        _ if tool.starts_with("mcp__") => (json!({}), vec![Effect::Unknown]),
        _ if crate::tools::exists(tool) => (json!({}), Vec::new()),
        _ => return Err(format!("{tool} is not a tool. {USAGE}")),
    };
    let judgement = services.judge(&Call { tool: tool.to_owned(), input, effects }).await;
    let outcome = match (judgement.verdict(), services.mode()) {
        (Verdict::Allow, _) if judgement.confinement.is_some() => "runs unasked, in the sandbox",
        (Verdict::Allow, _) => "runs unasked",
        (Verdict::Ask, Mode::DontAsk) => "would ask, so dontAsk denies it",
        (Verdict::Ask, _) => "asks",
        (Verdict::Deny, _) => "is denied",
    };
    let findings = judgement.findings.iter().map(|f| format!("\n{:<6}{f}", word(f.verdict)));
    Ok(format!("{text} {outcome}.{}", findings.collect::<String>()))
}

fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Allow => "allow",
        Verdict::Ask => "ask",
        Verdict::Deny => "deny",
    }
}
