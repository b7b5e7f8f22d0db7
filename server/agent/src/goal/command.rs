//! Sets, shows, pauses and clears the goal.

use super::{Amounts, Goal};
use crate::commands::Then;
use crate::conversation::Record;
use crate::permissions::trust;
use crate::services::Services;
use crate::time::{self, duration};
use crate::{count, lock};

const LONGEST_CONDITION: usize = 4000;
const USUAL_LIMITS: Amounts = Amounts { turns: 50, seconds: 4.0 * 3600.0, cost_usd: 25.0 };
const CLEARING: [&str; 6] = ["clear", "stop", "off", "reset", "none", "cancel"];
const USAGE: &str = "/goal [--check 'COMMAND'] [--max-turns N] [--max-time 90m] \
    [--max-budget-usd N] CONDITION";

pub async fn run(services: &Services, argument: &str) -> Result<Then, String> {
    let now = services.session().and_then(|session| lock(&session.conversation).goal.clone());
    let word = argument.to_lowercase();
    let clears = CLEARING.contains(&word.as_str());
    let goal = match (word.as_str(), now) {
        ("", Some(goal)) => return Ok(Then::Say(describe(&goal))),
        ("" | "pause" | "resume", None) => {
            return Ok(Then::Say(format!("No goal is set. {USAGE}")));
        }
        (_, None) if clears => return Ok(Then::Say("No goal is set.".to_owned())),
        (_, Some(goal)) if clears => {
            return store(services, None)
                .map(|()| Then::Say(format!("Goal cleared: {}", goal.condition)));
        }
        ("pause", Some(goal)) => {
            store(services, Some(Goal { is_paused: true, ..goal }))?;
            return Ok(Then::Say("The goal is paused. /goal resume goes on.".to_owned()));
        }
        ("resume", Some(goal)) => Goal { is_paused: false, used_before: goal.used, ..goal },
        _ => parse(argument)?,
    };
    if services.settings().are_hooks_off {
        return Err("A goal is a hook, and disableAllHooks has switched hooks off.".to_owned());
    }
    trust::require(services, "/goal").await?;
    store(services, Some(goal.clone()))?;
    let checked = goal.check.iter().map(|check| format!("\nIt is met when this succeeds: {check}"));
    let note = services.texts().goal_start.replace("{goal}", &goal.condition);
    Ok(Then::Instruct { text: goal.condition, note: note + &checked.collect::<String>() })
}

pub(super) fn store(services: &Services, goal: Option<Goal>) -> Result<(), String> {
    let stored =
        services.session_or_new().and_then(|session| session.record(Record::Goal { goal }));
    services.send_status();
    stored.map_err(|error| format!("The conversation cannot be stored: {error}"))
}

fn describe(goal: &Goal) -> String {
    let Amounts { turns, seconds, cost_usd } = goal.limits;
    let state = if goal.is_paused { "paused" } else { "active" };
    let mut lines = vec![format!("Goal ({state}): {}", goal.condition)];
    lines.extend(goal.check.iter().map(|check| format!("Decided by: {check}")));
    lines.push(format!("So far: {}", goal.effort()));
    lines.push(format!(
        "Limits: {}, {}, ${cost_usd}",
        count(turns as usize, "turn"),
        duration(seconds)
    ));
    lines.extend(goal.reason.iter().map(|reason| format!("Last reason: {reason}")));
    lines.join("\n")
}

/// Options stand before the condition, or after it. The condition is prose, so it is not unquoted.
fn parse(mut rest: &str) -> Result<Goal, String> {
    const OPTIONS: [&str; 4] = ["--check", "--max-turns", "--max-time", "--max-budget-usd"];
    let (mut check, mut limits, mut condition) = (None, USUAL_LIMITS, String::new());
    while !rest.is_empty() {
        let (word, after) = rest.split_at(rest.find(char::is_whitespace).unwrap_or(rest.len()));
        let (word, after) = match word.split_once('=') {
            Some((name, _)) if OPTIONS.contains(&name) => (name, &rest[name.len() + 1..]),
            _ => (word, after),
        };
        // In prose, as in `cargo fmt --check passes`, the next word is no command to run.
        let is_prose = word == "--check"
            && !condition.is_empty()
            && !after.trim_start().starts_with(['\'', '"']);
        if is_prose || !OPTIONS.contains(&word) {
            let next = rest.len() - after.trim_start().len();
            condition += &rest[..next];
            rest = &rest[next..];
            continue;
        }
        let (value, after) =
            value(after.trim_start()).map_err(|fault| format!("{word} {fault}. {USAGE}"))?;
        let wrong = || format!("{value} is not a value for {word}. {USAGE}");
        match word {
            "--check" => check = Some(value.to_owned()),
            "--max-turns" => {
                limits.turns = value.parse().ok().filter(|n| *n > 0).ok_or_else(wrong)?
            }
            "--max-time" => limits.seconds = time::parse(value).ok_or_else(wrong)?.as_secs_f64(),
            _ => limits.cost_usd = positive(value.trim_start_matches('$')).ok_or_else(wrong)?,
        }
        rest = after.trim_start();
    }
    let condition = match (condition.trim(), &check) {
        ("", Some(check)) => format!("Make `{check}` succeed."),
        ("", None) => return Err(format!("A goal needs a condition. {USAGE}")),
        (condition, _) => condition.to_owned(),
    };
    if let length @ 1.. = condition.chars().count().saturating_sub(LONGEST_CONDITION) {
        return Err(format!(
            "A goal has at most {LONGEST_CONDITION} characters: {length} too many."
        ));
    }
    let (used, used_before) = Default::default();
    Ok(Goal {
        condition,
        check,
        is_paused: false,
        reason: None,
        used,
        output_tokens: 0,
        limits,
        used_before,
    })
}

/// A word or a quoted text, and what follows it.
fn value(text: &str) -> Result<(&str, &str), &'static str> {
    let (value, rest) = match text.chars().next() {
        Some(quote @ ('\'' | '"')) => {
            // Cut short at an inner quote, it would be another command.
            let is_whole = |(value, rest): &(&str, &str)| {
                !value.ends_with('\\') && rest.chars().next().is_none_or(char::is_whitespace)
            };
            let fault = "has a quote that is not closed, or the same kind of quote inside";
            text[1..].split_once(quote).filter(is_whole).ok_or(fault)?
        }
        _ => text.split_once(char::is_whitespace).unwrap_or((text, "")),
    };
    (!value.trim().is_empty()).then_some((value, rest)).ok_or("needs a value")
}

fn positive(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number| (f64::MIN_POSITIVE..1e9).contains(number))
}
