//! Approvals on a terminal.

use std::fs::File;
use std::future::pending;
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
    /// The approval on the screen.
    asking: Option<Approval>,
    /// It cannot be stopped, so it outlasts a question that is withdrawn.
    reading: Option<JoinHandle<io::Result<String>>>,
}

impl Terminal {
    /// The terminal that shows the progress, even if the prompt came through a pipe.
    pub fn open() -> Option<Self> {
        io::stderr().is_terminal().then_some(())?;
        Some(Self { input: platform::open_keyboard()?, asking: None, reading: None })
    }

    /// Takes back a question that is no longer pending.
    pub fn is_asking(&mut self, agent: &Agent) -> bool {
        let is_pending = |id| agent.approvals().iter().any(|approval| approval.id == id);
        if self.asking.take_if(|approval| !is_pending(approval.id)).is_some() {
            anstream::eprintln!("{DIM}(withdrawn){DIM:#}");
        }
        self.asking.is_some()
    }

    /// What was typed before the question must not answer it.
    fn ask(&mut self, approval: Approval, introduction: &str) {
        platform::discard_typing(&self.input);
        if self.reading.as_ref().is_none_or(JoinHandle::is_finished) {
            let input = self.input.try_clone();
            self.reading = Some(tokio::task::spawn_blocking(move || {
                let mut line = String::new();
                BufReader::new(input?).read_line(&mut line)?;
                Ok(line)
            }));
        }
        anstream::eprint!("{introduction}{}", question(&approval));
        self.asking = Some(approval);
    }
}

/// The person's answer to the oldest approval. Waits for ever if none is pending now. Safe to
/// drop and call again.
pub async fn answer(terminal: &mut Option<Terminal>, agent: &Agent) -> (u64, Answer) {
    let Some(terminal) = terminal else { return pending().await };
    if !terminal.is_asking(agent)
        && let Some(approval) = agent.approvals().into_iter().next()
    {
        let description = describe(&approval);
        terminal.ask(approval, &description);
    }
    while let Some(reading) = &mut terminal.reading {
        let line = reading.await.ok().and_then(Result::ok).unwrap_or_default();
        terminal.reading = None;
        let Some(approval) = terminal.asking.take() else { break };
        match interpret(&approval, &line) {
            Some(answer) => return (approval.id, answer),
            None => terminal.ask(approval, ""),
        }
    }
    pending().await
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
