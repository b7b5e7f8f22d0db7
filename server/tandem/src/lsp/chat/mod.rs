//! The chat of editors with no plugin: a Markdown file outside the project, with the person's next
//! prompt above a marker line and the transcript below it.
//!
//! While it is open the server only ever inserts, and removes a prompt that has been sent. It never
//! needs saving.

mod layout;
mod transcript;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use tandem_agent::{Agent, Event};
use tandem_text::ChangeSet;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};
use tower_lsp_server::gen_lsp_types::{Position, Range};

use super::convert;
use super::server::Server;
use layout::Update;
pub use layout::prompt;
use transcript::Transcript;

pub const NAME: &str = "chat.md";
/// Between writes, so that a streaming reply leaves the editor room for typing.
const PAUSE: Duration = Duration::from_millis(100);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
/// How long a completion menu is taken to stay open.
const MENU_TIME: Duration = Duration::from_secs(5);

pub struct Chat {
    pub path: PathBuf,
    /// Once it has been opened: its name among the views, and what keeps other editors from it.
    reserved: Option<(String, File)>,
    transcript: Transcript,
    /// A prompt that has been sent, and still stands in the file.
    sent: Option<String>,
    /// Text for the end of the person's prompt.
    to_draft: String,
    /// What is being written or is to be tried again, and the size of the transcript before it.
    update: Option<(Update, usize)>,
    writing: Option<JoinHandle<Result<(), String>>>,
    paused_until: Option<Instant>,
    menu_until: Option<Instant>,
}

impl Chat {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            reserved: None,
            transcript: Transcript::default(),
            sent: None,
            to_draft: String::new(),
            update: None,
            writing: None,
            paused_until: None,
            menu_until: None,
        }
    }

    pub fn is_open(&self, agent: &Agent) -> bool {
        agent.workspace().buffers.at(&self.path).is_some()
    }

    pub fn note(&mut self, event: &Event) {
        match event {
            Event::Unsent { text } | Event::Draft { text } => {
                let needs_gap = !self.to_draft.is_empty() && !self.to_draft.ends_with(' ');
                self.to_draft += if needs_gap { "\n" } else { "" };
                self.to_draft += text;
            }
            _ => self.transcript.add(event),
        }
    }

    /// What the person has written and not sent.
    pub fn draft(&self, agent: &Agent) -> Option<String> {
        let text = self.text(agent)?;
        let draft = prompt(&text)?.trim_end();
        let leaving = self.sent.as_ref().or_else(|| self.update.as_ref()?.0.sent.as_ref());
        (!draft.is_empty() && leaving.is_none_or(|sent| sent != draft)).then(|| draft.to_owned())
    }

    pub fn remove_draft(&mut self, draft: String) {
        (self.sent, self.menu_until) = (Some(draft), None);
    }

    /// Holds writes back while a word is being completed. When a completion is accepted, Helix
    /// takes back every change since it asked for the list, and the reply would have a gap.
    pub fn expect_menu(&mut self) {
        self.menu_until = Some(Instant::now() + MENU_TIME);
    }

    /// Starts bringing the open file up to date, unless that is under way.
    pub fn write(&mut self, agent: &Agent) {
        let is_behind = self.update.is_some()
            || self.transcript.has_news()
            || self.sent.is_some()
            || !self.to_draft.is_empty();
        if !is_behind || self.writing.is_some() || self.paused_until.is_some() {
            return;
        }
        let Some(text) = self.text(agent) else { return };
        if self.menu_until.is_some() && prompt(&text).is_some_and(ends_in_completion) {
            return;
        }
        let is_retry = self.update.is_some();
        let (update, size) = self.update.get_or_insert_with(|| {
            let (sent, to_draft) = (self.sent.take(), std::mem::take(&mut self.to_draft));
            (Update { sent, to_draft, ..self.transcript.take_news() }, layout::size(&text))
        });
        let (update, size) = (update.clone(), *size);
        self.writing = Some(tokio::spawn(agent.edit_own_file(self.path.clone(), move |text| {
            // A write that was given up on may have landed since.
            match is_retry && update.has_grown(size, text) {
                true => ChangeSet::default(),
                false => update.changes(text),
            }
        })));
    }

    /// Completes when [`Self::write`] may be able to do more.
    pub async fn written(&mut self) {
        if let Some(task) = &mut self.writing {
            let pause = if let Ok(Err(cause)) = task.await {
                tracing::debug!("the chat file is behind: {cause}");
                PAUSE_AFTER_FAILURE
            } else {
                self.update = None;
                PAUSE
            };
            (self.writing, self.paused_until) = (None, Some(Instant::now() + pause));
        } else if let Some(end) = self.paused_until {
            sleep_until(end).await;
            self.paused_until = None;
        } else if let Some(end) = self.menu_until {
            sleep_until(end).await;
            self.menu_until = None;
        } else {
            std::future::pending().await
        }
    }

    fn text(&self, agent: &Agent) -> Option<String> {
        Some(String::from(&agent.workspace().buffers.at(&self.path)?.text))
    }
}

fn ends_in_completion(prompt: &str) -> bool {
    let prompt = prompt.trim_end_matches('\n');
    let word = prompt.rsplit(char::is_whitespace).next().unwrap_or_default();
    word.starts_with('@') || (prompt.starts_with('/') && !word.is_empty())
}

impl Server {
    /// Shows the chat with the cursor at the end of the prompt.
    pub fn open_chat(&mut self) -> Result<Value, String> {
        let cursor = match self.agent.workspace().buffers.at(&self.chat.path) {
            Some(buffer) => {
                let text = String::from(&buffer.text);
                let end = prompt(&text).unwrap_or_default().trim_end_matches('\n').len();
                convert::range(&buffer, &(end..end))
            }
            None => {
                let name = self.reserve_chat()?;
                let saved = std::fs::read_to_string(&self.chat.path).unwrap_or_default();
                let draft = prompt(&saved).unwrap_or_default().trim_end();
                // A saved prompt gets a line after it, since its columns cannot be counted yet.
                let file =
                    layout::empty_file(&draft.lines().fold(String::new(), |a, l| a + l + "\n"));
                self.chat.update = None;
                let file = self.chat.transcript.take_all().changes(&file).apply(&file);
                self.view(&name, &file)?;
                let at = Position { line: draft.lines().count() as u32, character: 0 };
                Range { start: at, end: at }
            }
        };
        Ok(self.show(&self.chat.path, Some(cursor)))
    }

    /// An editor may still show the chat of a server that was restarted.
    pub fn adopt_chat(&mut self, path: &Path) {
        if self.chat.reserved.is_some() || !path.ends_with(NAME) {
            return;
        }
        let root = self.agent.workspace().root();
        let name = path.strip_prefix(self.places.view_path(&root, "")).ok().and_then(Path::to_str);
        if let Some(name) = name {
            let lock = self.places.try_reserve_view(&root, name).ok().flatten();
            (self.chat.path, self.chat.reserved) =
                (path.into(), lock.map(|lock| (name.into(), lock)));
        }
    }

    fn reserve_chat(&mut self) -> Result<String, String> {
        let root = self.agent.workspace().root();
        let reserve = || self.places.reserve_view(&root, NAME).map_err(|error| error.to_string());
        let reserved = self.chat.reserved.take().map_or_else(reserve, Ok)?;
        self.chat.path = self.places.view_path(&root, &reserved.0);
        Ok(self.chat.reserved.insert(reserved).0.clone())
    }
}
