//! The rules that "Always allow" offers.

use std::path::Path;

use super::Judge;
use crate::programs::reputation;
use crate::rule::{CommandPattern, PathPattern};
use crate::shell::{Nature, Part};
use crate::{Call, Cause, Judgement, Policy, Rank, Rule, Source, Surroundings, Verdict};

/// Nobody reads a longer list before agreeing to it.
pub const MOST: usize = 8;

/// Whether the call would run unasked with the suggestions in force.
pub fn would_do(
    policy: &Policy,
    judgement: &Judgement,
    call: &Call,
    surroundings: &dyn Surroundings,
) -> bool {
    let is_final =
        |cause: &Cause| matches!(cause, Cause::Rule(_) | Cause::LeavesSandbox | Cause::Untrusted);
    if judgement.suggestions.is_empty()
        || judgement.deciding().any(|finding| is_final(&finding.cause))
    {
        return false;
    }
    let source = Source { rank: Rank::Conversation, file: None, anchor: "/".into() };
    let parse = |text: &String| Rule::parse(text, Verdict::Allow, source.clone());
    let Ok(rules) = judgement.suggestions.iter().map(parse).collect::<Result<Vec<_>, _>>() else {
        return false;
    };
    let mut policy = policy.clone();
    policy.rules.extend(rules);
    Judge::run(&policy, call, surroundings).verdict() == Verdict::Allow
}

pub fn exactly(tool: &str, path: &Path) -> String {
    format!("{tool}({})", PathPattern::escape(path))
}

/// A file's whole folder, unless that holds the home folder or the project. A name with no
/// extension may itself be a folder.
pub fn reading_near(path: &Path, policy: &Policy) -> String {
    let is_wide = |folder: &Path| {
        policy.roots.iter().chain([&policy.home]).any(|own| own.starts_with(folder))
    };
    match path.parent().filter(|folder| path.extension().is_some() && !is_wide(folder)) {
        Some(folder) => format!("Read({}/**)", PathPattern::escape(folder)),
        None => exactly("Read", path),
    }
}

/// A reader that does more than read, such as `sort -o`, gets no rule for its other uses.
pub fn for_part(part: &Part) -> Option<String> {
    let is_usual =
        part.nature == Nature::Acts || part.words.first().is_some_and(|word| word == "git");
    match reputation::stem(&part.words).filter(|_| is_usual) {
        Some(stem) => Some(format!("Bash({} *)", CommandPattern::escape(&stem.join(" ")))),
        None => for_just(part),
    }
}

pub fn for_just(part: &Part) -> Option<String> {
    let is_short = part.text.len() <= 200 && !part.text.contains('\n');
    is_short.then(|| format!("Bash({})", CommandPattern::escape(&part.text)))
}
