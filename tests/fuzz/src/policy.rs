//! Permission rules, their globs, and the analysis of commands.

use std::path::Path;

use serde_json::json;
use tandem_policy::Verdict::{Allow, Ask, Deny};
use tandem_policy::*;

use crate::machine::{HOME, Machine, ROOT};

pub fn rules([text, subject]: [&str; 2]) {
    let [allow, ask, deny] = [Allow, Ask, Deny].map(|verdict| rule(text, verdict));
    for parsed in [&allow, &ask, &deny].into_iter().flatten() {
        assert_eq!(rule(&parsed.to_string(), parsed.verdict()).as_ref(), Some(parsed));
    }
    if let Some(allow) = allow {
        let deny = deny.expect("what can be allowed can be denied");
        for call in calls(subject) {
            let allowed = judge(Mode::Default, [allow.clone()], &call).findings;
            let is_covered = allowed.iter().any(|found| matches!(found.cause, Cause::Rule(_)));
            // A rule that allows edits allows reading too, but one that denies them does not.
            if is_covered
                && !(call.tool == "Read" && text.trim().to_lowercase().starts_with("edit"))
            {
                let denied = judge(Mode::BypassPermissions, [deny.clone()], &call);
                assert_eq!(denied.verdict(), Deny, "{deny} denies less than it allows: {call:?}");
            }
        }
    }
    glob_matches_what_it_spells(text, subject);
}

fn glob_matches_what_it_spells(pattern: &str, filling: &str) {
    let plain = |text: &str| text.replace(['[', '\\', '.'], "");
    let (pattern, filling) = (plain(pattern), plain(filling).replace('/', ""));
    let path = pattern.replace('?', "é").replace('*', &format!("{filling}_"));
    let deny = rule(&format!("Read(//{pattern}/end)"), Deny);
    let call = call("Read", Effect::Read(target(&format!("/{path}/end"))));
    assert_eq!(judge(Mode::Default, deny, &call).verdict(), Deny, "{pattern:?} misses {path:?}");
}

pub fn shell(text: &str) {
    let restrictions =
        || ["Bash(rm *)", "Read(private)", "Edit(b.txt)"].map(|text| rule(text, Deny).unwrap());
    let plain = judge(Mode::Default, [], &command(text));
    if plain.verdict() == Allow {
        assert_eq!(redirection_targets(text), [] as [&Path; 0], "{text:?} writes unasked");
    }
    let restricted = judge(Mode::Default, restrictions(), &command(text));
    assert!(restricted.verdict() >= plain.verdict(), "deny rules loosen {text:?}");
    let planning = judge(Mode::Plan, [], &command(text));
    assert!(planning.verdict() >= plain.verdict(), "plan mode loosens {text:?}");
    let sandboxed = Policy { sandboxes_all: true, ..policy(Mode::Default, restrictions()) };
    if restricted.verdict() == Deny {
        assert_eq!(sandboxed.judge(&command(text), &Machine).verdict(), Deny, "{text:?}");
    } else if let Some(sandbox) = sandboxed.judge(&command(text), &Machine).confinement {
        assert!(sandbox.writable.iter().all(|folder| folder.starts_with(ROOT)), "{sandbox:?}");
    }
    // Nothing on the lines before it can hide a denied command.
    let followed = command(&format!("{text}\n\nrm -r the/last/line"));
    let bypassed = judge(Mode::BypassPermissions, restrictions(), &followed);
    assert_ne!(bypassed.verdict(), Allow, "{text:?} hides what follows");
}

fn rule(text: &str, verdict: Verdict) -> Option<Rule> {
    Rule::parse(text, verdict, Source { rank: Rank::Project, file: None, anchor: ROOT.into() }).ok()
}

fn judge(mode: Mode, rules: impl IntoIterator<Item = Rule>, call: &Call) -> Judgement {
    policy(mode, rules).judge(call, &Machine)
}

fn policy(mode: Mode, rules: impl IntoIterator<Item = Rule>) -> Policy {
    let (roots, home, rules) = (vec![ROOT.into()], HOME.into(), Vec::from_iter(rules));
    Policy { mode, roots, home, rules, ..Policy::default() }
}

/// One of each kind that rules speak of.
fn calls(subject: &str) -> [Call; 7] {
    let input = json!({"subagent_type": subject, "skill": subject});
    let named = |tool: &str| Call { tool: tool.into(), input: input.clone(), effects: Vec::new() };
    [
        call("Read", Effect::Read(target(subject))),
        call("Write", Effect::Write(target(subject))),
        call("WebFetch", Effect::Reach(subject.into())),
        call(&format!("mcp__{subject}"), Effect::Unknown),
        command(subject),
        named("Agent"),
        named("Skill"),
    ]
}

fn call(tool: &str, effect: Effect) -> Call {
    Call { tool: tool.into(), input: json!({}), effects: vec![effect] }
}

fn command(text: &str) -> Call {
    let command = Command { text: text.into(), folder: ROOT.into(), leaves_sandbox: false };
    call("Bash", Effect::Run(command))
}

fn target(path: &str) -> Target {
    Machine.resolve(&Path::new(ROOT).join(path)).unwrap().into()
}
