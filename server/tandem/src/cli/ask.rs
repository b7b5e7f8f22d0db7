//! Approvals on a terminal.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};

use tandem_agent::{Agent, Answer, Approval};
use tokio::task::JoinHandle;

use super::display::{BOLD, DIM, YELLOW, paint_diff};
use crate::platform;

/// Any more may push the start of a question off a small screen.
const ROWS_IN_SIGHT: usize = 16;
const COLUMNS: usize = 80;

pub struct Terminal {
    input: File,
    /// The approval on the screen, and the line being read for it.
    asking: Option<(Approval, JoinHandle<io::Result<String>>)>,
}

impl Terminal {
    /// The terminal that shows the progress, even if the prompt came through a pipe.
    pub fn open() -> Option<Self> {
        io::stderr().is_terminal().then_some(())?;
        Some(Self { input: platform::open_keyboard()?, asking: None })
    }

    pub fn is_asking(&self, agent: &Agent) -> bool {
        let is_pending = |id| agent.approvals().iter().any(|approval| approval.id == id);
        self.asking.as_ref().is_some_and(|(approval, _)| is_pending(approval.id))
    }

    fn read_line(&self) -> JoinHandle<io::Result<String>> {
        // What was typed before the question must not answer it.
        platform::discard_typing(&self.input);
        let input = self.input.try_clone();
        tokio::task::spawn_blocking(move || {
            let mut line = String::new();
            BufReader::new(input?).read_line(&mut line)?;
            Ok(line)
        })
    }
}

/// The person's answer to the oldest approval. Waits for ever if none is pending now. Safe to
/// drop and call again.
pub async fn answer(terminal: &mut Option<Terminal>, agent: &Agent) -> (u64, Answer) {
    let Some(terminal) = terminal else { return std::future::pending().await };
    if terminal.asking.is_none()
        && let Some(approval) = agent.approvals().into_iter().next()
    {
        let line = terminal.read_line();
        anstream::eprint!("{}{}", describe(&approval), question(&approval));
        terminal.asking = Some((approval, line));
    }
    loop {
        let Some((_, line)) = &mut terminal.asking else { return std::future::pending().await };
        let line = line.await.ok().and_then(Result::ok).unwrap_or_default();
        let Some((approval, _)) = terminal.asking.take() else { continue };
        if let Some(answer) = interpret(&approval, &line) {
            return (approval.id, answer);
        }
        let line = terminal.read_line();
        anstream::eprint!("{}", question(&approval));
        terminal.asking = Some((approval, line));
    }
}

fn describe(approval: &Approval) -> String {
    let title = format!("{YELLOW}{BOLD}? {}{BOLD:#}", approval.title);
    let mut lines = vec![title.clone()];
    let quoted = approval.plan.iter().chain(&approval.detail).flat_map(|text| text.lines());
    lines.extend(quoted.map(|line| format!("  │ {line}")));
    lines.extend(approval.diff.iter().map(|diff| paint_diff(diff, usize::MAX)));
    let rows: usize = lines.join("\n").lines().map(|line| line.len().div_ceil(COLUMNS)).sum();
    if rows > ROWS_IN_SIGHT {
        lines.push(format!("{title} {DIM}(in full above){DIM:#}"));
    }
    let numbered = approval.choices.iter().zip(1..);
    lines.extend(
        numbered.map(|(choice, number)| format!("  {BOLD}{number}{BOLD:#} {}", choice.label)),
    );
    lines.join("\n") + "\n"
}

fn question(approval: &Approval) -> String {
    match approval.free_text {
        true => format!("{DIM}A number, or your own answer:{DIM:#} "),
        false => format!("{DIM}y, n, a number, or what to do instead:{DIM:#} "),
    }
}

/// `None` means ask again. A bare Enter approves nothing.
fn interpret(approval: &Approval, line: &str) -> Option<Answer> {
    let choice = |number: usize| {
        Some(Answer::Chose(approval.choices.get(number.checked_sub(1)?)?.id.clone()))
    };
    let text = line.trim();
    match text.to_lowercase().as_str() {
        _ if line.is_empty() => Some(Answer::Denied(None)),
        "" => None,
        _ if approval.free_text => {
            text.parse().ok().and_then(choice).or(Some(Answer::Wrote(text.into())))
        }
        "y" | "yes" => choice(1),
        "n" | "no" => Some(Answer::Denied(None)),
        _ => text.parse().map_or(Some(Answer::Denied(Some(text.into()))), choice),
    }
}
