//! Events as readable text: the reply on standard output, all else on standard error.

use std::collections::HashMap;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use tandem_agent::{Event, Level, Reason, TodoStatus, count};

pub const DIM: Style = Style::new().dimmed();
pub const BOLD: Style = Style::new().bold();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
/// Of an edit that no one was asked about, or of a command that showed nothing live.
const LINES_SHOWN: usize = 20;
const LOG_INTERVAL: Duration = Duration::from_secs(5);

pub struct Display {
    /// While a question is on the screen, what other agents do must not push it away or pose as it.
    pub is_paused: bool,
    waiting: Vec<Event>,
    /// A terminal gets the reply as it streams. A pipe gets only replies that were kept.
    streams_reply: bool,
    /// A terminal gets thinking, live output and diffs. A log gets a line for each call.
    is_watched: bool,
    held: String,
    /// The stream whose last line is unfinished.
    open_line: Option<Stream>,
    calls: HashMap<String, Call>,
    /// The call whose heading was written last.
    current: Option<String>,
    is_turn: bool,
    last_activity: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stream {
    Reply,
    Detail,
    Activity,
}

struct Call {
    heading: String,
    /// Its output or diff has been on the screen.
    was_shown: bool,
}

impl Display {
    pub fn new() -> Self {
        Self {
            is_paused: false,
            waiting: Vec::new(),
            streams_reply: io::stdout().is_terminal(),
            is_watched: io::stderr().is_terminal(),
            held: String::new(),
            open_line: None,
            calls: HashMap::new(),
            current: None,
            is_turn: false,
            last_activity: None,
        }
    }

    pub fn show(&mut self, event: &Event) -> io::Result<()> {
        self.waiting.push(event.clone().printable());
        if self.is_paused {
            return Ok(());
        }
        std::mem::take(&mut self.waiting).iter().try_for_each(|event| self.write(event))
    }

    fn write(&mut self, event: &Event) -> io::Result<()> {
        match event {
            Event::TurnStarted => self.is_turn = true,
            Event::Text { delta } if self.streams_reply => self.stream(Stream::Reply, delta)?,
            Event::Text { delta } => self.held += delta,
            Event::ReplyEnded { kept } => {
                let held = std::mem::take(&mut self.held);
                if *kept {
                    self.stream(Stream::Reply, &held)?;
                }
                self.end_line()?;
            }
            Event::Thinking { delta } if self.is_watched => self.stream(Stream::Detail, delta)?,
            Event::ToolStarted { id, name, title } => {
                let heading = format!("{BOLD}● {name}{BOLD:#} {title}");
                self.calls.insert(id.clone(), Call { heading, was_shown: false });
            }
            Event::ToolOutput { id, delta } if self.is_watched => {
                self.head(id)?;
                self.calls.entry(id.clone()).and_modify(|call| call.was_shown = true);
                self.stream(Stream::Detail, delta)?;
            }
            Event::Activity { text } => self.activity(text)?,
            Event::Approval(approval) => {
                self.end_line()?;
                self.calls.values_mut().for_each(|call| call.was_shown |= approval.diff.is_some());
            }
            Event::ToolEnded { id, ok, summary, output, diff } => {
                self.end_call(id, *ok, summary, output, diff.as_deref())?;
            }
            Event::Todos { todos } => {
                for todo in todos {
                    let mark = match todo.status {
                        TodoStatus::Pending => "[ ]",
                        TodoStatus::InProgress => "[>]",
                        TodoStatus::Completed => "[x]",
                    };
                    self.line(&format!("  {mark} {}", todo.content))?;
                }
            }
            // The answer to a slash command.
            Event::Notice { level: Level::Info, text } if !self.is_turn => {
                self.stream(Stream::Reply, text)?;
                self.end_line()?;
            }
            Event::Notice { level, text } => self.notice(*level, text)?,
            Event::TurnEnded(ending) => match (ending.reason, &ending.message) {
                (Reason::Cancelled, _) => self.notice(Level::Warning, "Cancelled.")?,
                (_, Some(message)) => self.notice(Level::Error, message)?,
                (_, None) => {}
            },
            _ => {}
        }
        Ok(())
    }

    fn end_call(
        &mut self,
        id: &str,
        ok: bool,
        summary: &str,
        output: &str,
        diff: Option<&str>,
    ) -> io::Result<()> {
        let Some(call) = self.calls.remove(id) else { return Ok(()) };
        let style = if ok { DIM } else { RED };
        let heading = if self.current.take().as_deref() == Some(id) { " " } else { &call.heading };
        self.line(&format!("{heading} {style}→ {summary}{style:#}"))?;
        match diff {
            _ if call.was_shown || !self.is_watched => Ok(()),
            Some(diff) => self.line(&paint_diff(diff, LINES_SHOWN)),
            None if !ok && !output.starts_with(summary) => {
                let lines: Vec<_> = output.lines().collect();
                let last = lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n");
                self.line(&format!("{DIM}{last}{DIM:#}"))
            }
            None => Ok(()),
        }
    }

    /// On a terminal each takes the place of the one before. A log gets one now and then.
    fn activity(&mut self, text: &str) -> io::Result<()> {
        if self.is_watched && self.open_line == Some(Stream::Activity) {
            // Back to the start of the line, and clear it.
            io::stderr().write_all(b"\r\x1b[K")?;
        }
        match self.is_watched {
            true => self.stream(Stream::Activity, &tandem_text::first_line(text, 78)),
            false if self.last_activity.is_some_and(|at| at.elapsed() < LOG_INTERVAL) => Ok(()),
            false => {
                self.last_activity = Some(Instant::now());
                self.notice(Level::Info, text)
            }
        }
    }

    fn head(&mut self, id: &str) -> io::Result<()> {
        if self.current.replace(id.to_owned()).as_deref() == Some(id) {
            return Ok(());
        }
        let heading = self.calls.get(id).map(|call| call.heading.clone());
        self.line(&heading.unwrap_or_default())
    }

    fn notice(&mut self, level: Level, text: &str) -> io::Result<()> {
        let style = match level {
            Level::Info => DIM,
            Level::Warning => YELLOW,
            Level::Error => RED,
        };
        self.line(&format!("{style}{text}{style:#}"))
    }

    fn line(&mut self, text: &str) -> io::Result<()> {
        self.end_line()?;
        anstream::stderr().write_all(format!("{text}\n").as_bytes())
    }

    fn stream(&mut self, stream: Stream, text: &str) -> io::Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        if self.open_line != Some(stream) {
            self.end_line()?;
        }
        self.open_line = (!text.ends_with('\n')).then_some(stream);
        stream.write(text)
    }

    fn end_line(&mut self) -> io::Result<()> {
        self.open_line.take().map_or(Ok(()), |stream| stream.write("\n"))
    }
}

impl Stream {
    fn write(self, text: &str) -> io::Result<()> {
        match self {
            Self::Reply => {
                io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush())
            }
            Self::Detail | Self::Activity => write!(anstream::stderr(), "{DIM}{text}{DIM:#}"),
        }
    }
}

/// At most `limit` lines of a unified diff, without its file header.
pub fn paint_diff(diff: &str, limit: usize) -> String {
    let paint = |line: &str| {
        let style = match line.bytes().next() {
            Some(b'+') => GREEN,
            Some(b'-') => RED,
            Some(b'@') => DIM,
            _ => Style::new(),
        };
        format!("  {style}{line}{style:#}")
    };
    let mut rest = diff.lines().skip(2);
    let mut lines: Vec<_> = rest.by_ref().take(limit).map(paint).collect();
    match rest.count() {
        0 => {}
        more => lines.push(format!("  {DIM}… {}{DIM:#}", count(more, "more line"))),
    }
    lines.join("\n")
}
