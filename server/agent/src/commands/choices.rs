//! What can follow a command, for completion and as a list.

use tandem_model::Effort;
use tandem_policy::Mode;

use super::{catalog, conversations};
use crate::services::Services;
use crate::{Completion, background, mcp, memory, review, rewind};

const MOST_LISTED: usize = 20;

/// What can follow `start`, which is a command with any earlier arguments.
pub async fn arguments(services: &Services, start: &str) -> Vec<Completion> {
    let words: Vec<_> = start.split_whitespace().collect();
    let plain = |text: String| Completion::new(text, "");
    match words.as_slice() {
        ["/mode"] => Mode::ALL.map(|mode| Completion::new(mode.name(), mode.purpose())).into(),
        ["/goal"] => ["pause", "resume", "clear"].map(|word| plain(word.into())).into(),
        ["/effort"] => ["auto"]
            .into_iter()
            .chain(Effort::ALL.map(Effort::name))
            .map(|word| plain(word.into()))
            .collect(),
        ["/output-style"] => crate::prompt::styles::names(services).await,
        ["/model"] => services.ports.machine.models().into_iter().map(plain).collect(),
        ["/resume"] => conversations::find(services, "").await.unwrap_or_default(),
        ["/memory"] => memory::command::verbs(),
        ["/memory", "open" | "forget"] => memory::command::names(services).await,
        ["/export"] => ["md", "html"].map(|word| plain(word.into())).into(),
        ["/help"] => catalog::names(),
        ["/rewind" | "/fork"] => {
            let prompts = rewind::prompts(services).into_iter().enumerate().rev();
            prompts
                .map(|(index, prompt)| Completion::new((index + 1).to_string(), prompt))
                .collect()
        }
        ["/stop"] => {
            let running = background::list(services).into_iter().filter(|task| task.running);
            running.map(|task| Completion::new(task.id, task.title)).collect()
        }
        ["/rewind", _] => ["both", "files", "conversation"].map(|word| plain(word.into())).into(),
        ["/keep" | "/revert"] => {
            let files =
                review::list(services, None).await.into_iter().map(|file| plain(file.label));
            [Completion::new("turn", "the latest turn's changes")]
                .into_iter()
                .chain(files)
                .collect()
        }
        ["/agents" | "/tell", ..] => crate::crew::command::arguments(services, &words).await,
        ["/worktrees"] => vec![plain("apply".into())],
        ["/worktrees", "apply"] => {
            let trees = services.session().map(|session| crate::worktree::all(&session));
            trees.into_iter().flatten().map(|tree| plain(tree.name)).collect()
        }
        ["/mcp", words @ ..] => mcp::command::arguments(services, words),
        _ => mcp::prompts::arguments(services, start).await.unwrap_or_default(),
    }
}

/// The answer to a command that lacks its argument.
pub async fn offer(services: &Services, command: &str, argument: &str, if_none: &str) -> String {
    match arguments(services, command).await {
        none if none.is_empty() => if_none.to_owned(),
        choices => list(&format!("Choose one with {command} {argument}:"), choices),
    }
}

pub fn list(heading: &str, choices: Vec<Completion>) -> String {
    let more = choices.len().saturating_sub(MOST_LISTED);
    let line = |one: Completion| format!("{}  {}", one.text, one.detail.unwrap_or_default());
    let mut lines = vec![heading.to_owned()];
    lines.extend(choices.into_iter().take(MOST_LISTED).map(line));
    lines.extend((more > 0).then(|| format!("And {more} more.")));
    lines.join("\n")
}
