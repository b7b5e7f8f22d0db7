//! The chat of editors with no plugin: a Markdown file outside the project, with the transcript
//! above a marker line and the person's next prompt below it.
//!
//! While it is open the server only ever inserts above the marker, and removes a prompt that has
//! been sent. It never needs saving.

mod transcript;

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;
use tandem_agent::{Agent, Event};
use tandem_text::ChangeSet;
use tokio::task::JoinHandle;
use tower_lsp_server::gen_lsp_types::{Position, Range};

use super::server::Server;
use transcript::Transcript;

pub const NAME: &str = "chat.md";
const MARKER: &str = "<!-- Write below this line, then choose the code action \"Agent: Send\". -->";
/// Between writes, so that a streaming reply leaves the editor room for typing.
const PAUSE: Duration = Duration::from_millis(200);

pub struct Chat {
    pub path: PathBuf,
    transcript: Transcript,
    /// How much of the transcript the file has.
    written: usize,
    /// A prompt that has been sent, and still stands in the file.
    sent: Option<String>,
    /// Text for the end of the person's prompt.
    to_draft: String,
    writing: Option<Writing>,
}

struct Writing {
    task: JoinHandle<Result<(), String>>,
    /// The sent prompt that it removes.
    leaving: Option<String>,
}

/// The prompt being written.
pub fn after_marker(text: &str) -> Option<&str> {
    let rest = &text[text.rfind(MARKER)? + MARKER.len()..];
    Some(rest.split_once('\n').map_or("", |(_, draft)| draft))
}

impl Chat {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            transcript: Transcript::default(),
            written: 0,
            sent: None,
            to_draft: String::new(),
            writing: None,
        }
    }

    pub fn is_open(&self, agent: &Agent) -> bool {
        agent.workspace().buffers.at(&self.path).is_some()
    }

    pub fn note(&mut self, event: &Event) {
        match event {
            Event::Unsent { text } | Event::Draft { text } => self.to_draft += text,
            _ => self.transcript.add(event),
        }
    }

    /// What the person has written and not sent.
    pub fn draft(&self, agent: &Agent) -> Option<String> {
        let text = String::from(&agent.workspace().buffers.at(&self.path)?.text);
        let draft = after_marker(&text)?.trim_end();
        let leaving = self
            .sent
            .as_ref()
            .or(self.writing.as_ref().and_then(|writing| writing.leaving.as_ref()));
        (!draft.trim().is_empty() && leaving.is_none_or(|sent| sent != draft))
            .then(|| draft.to_owned())
    }

    pub fn remove_draft(&mut self, draft: String) {
        self.sent = Some(draft);
    }

    /// Starts bringing the open file up to date, unless that is under way.
    pub fn write(&mut self, agent: &Agent) {
        let is_behind = self.written < self.transcript.lines().len()
            || self.sent.is_some()
            || !self.to_draft.is_empty();
        if !is_behind || self.writing.is_some() || !self.is_open(agent) {
            return;
        }
        let new = self.take_lines();
        let (sent, to_draft) = (self.sent.take(), std::mem::take(&mut self.to_draft));
        let leaving = sent.clone();
        let edit = agent.edit_own_file(self.path.clone(), move |text| {
            update(text, &new, sent.as_deref(), &to_draft)
        });
        let write = async move {
            let outcome = edit.await;
            tokio::time::sleep(PAUSE).await;
            outcome
        };
        self.writing = Some(Writing { task: tokio::spawn(write), leaving });
    }

    /// Completes when the write under way has. Never, if there is none.
    pub async fn written(&mut self) {
        let Some(Writing { task, .. }) = &mut self.writing else {
            return std::future::pending().await;
        };
        if let Ok(Err(cause)) = task.await {
            tracing::warn!("the chat file is incomplete: {cause}");
        }
        self.writing = None;
    }

    fn take_lines(&mut self) -> String {
        let lines = self.transcript.lines();
        // Nothing that the model says can pass for the marker.
        lines[std::mem::replace(&mut self.written, lines.len())..].replace(MARKER, "")
    }
}

fn update(text: &str, new_lines: &str, sent: Option<&str>, to_draft: &str) -> ChangeSet {
    let mut changes = ChangeSet::default();
    let (Some(marker), Some(draft)) = (text.rfind(MARKER), after_marker(text)) else {
        return ChangeSet::single(
            text.len()..text.len(),
            format!("\n{new_lines}\n{MARKER}\n{to_draft}\n"),
        );
    };
    // The blank line above the marker stays there.
    let above = marker - usize::from(text[..marker].ends_with("\n\n"));
    changes.push(above..above, new_lines);
    let start = text.len() - draft.len();
    let gone = sent.filter(|sent| draft.starts_with(sent)).map_or(0, str::len);
    changes.push(start..start + gone, "");
    let end = start + draft.trim_end_matches('\n').len().max(gone);
    let gap = match &text[..end] {
        _ if to_draft.is_empty() => "",
        before if before.ends_with(MARKER) => "\n",
        before if end > start + gone && !before.ends_with(' ') => " ",
        _ => "",
    };
    changes.push(end..end, &format!("{gap}{to_draft}"));
    changes
}

impl Server {
    pub fn open_chat(&mut self) -> Result<Value, String> {
        let mut end = None;
        if !self.chat.is_open(&self.agent) {
            let saved = std::fs::read_to_string(&self.chat.path).unwrap_or_default();
            let draft = after_marker(&saved).unwrap_or_default().trim_end().to_owned()
                + &std::mem::take(&mut self.chat.to_draft);
            self.chat.written = 0;
            let text = format!("# Agent\n{}\n{MARKER}\n{draft}\n", self.chat.take_lines());
            self.view(NAME, &text)?;
            let at = Position { line: text.lines().count() as u32 - 1, character: 0 };
            end = Some(Range { start: at, end: at });
        }
        Ok(self.show(&self.chat.path, end))
    }
}
