//! A prompt, with the text that the person sends along.

use std::ops::Range;
use std::path::PathBuf;

use crate::conversation::Record;
use crate::session::{Services, Session};
use crate::tools::page::Page;
use crate::workspace::{Snapshot, Version};

#[derive(Clone, Default)]
pub struct Prompt {
    pub text: String,
    /// Wait for the running turn to end, rather than steer it.
    pub queue: bool,
    /// The file in view, with the selection.
    pub active: Option<Attachment>,
    pub attached: Vec<Attachment>,
}

#[derive(Clone)]
pub struct Attachment {
    pub path: PathBuf,
    /// Counted from 0.
    pub lines: Option<Range<usize>>,
    /// The buffer when the prompt was sent, since `lines` are about that text.
    pub buffer: Option<Snapshot>,
}

impl Prompt {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(crate) async fn into_record(self, services: &Services, session: &Session) -> Record {
        let (mut attached, mut context) = (Vec::new(), Vec::new());
        let is_attached = |file: &Attachment| self.attached.iter().any(|a| a.path == file.path);
        if let Some(active) = &self.active
            && services.settings.attach_active_file
            && !is_attached(active)
        {
            let label = active.label(services);
            context.push(match active.lines {
                Some(_) => format!(
                    "The person has selected {label}:\n{}",
                    active.text(services, session).await
                ),
                None => format!("The person is looking at {label}."),
            });
        }
        for attachment in &self.attached {
            let (label, text) =
                (attachment.label(services), attachment.text(services, session).await);
            context.push(format!("The person attached {label}:\n{text}"));
            attached.push(label);
        }
        Record::User { text: self.text, attached, context }
    }
}

impl Attachment {
    fn label(&self, services: &Services) -> String {
        let file = services.workspace.label(&self.path);
        match &self.lines {
            Some(lines) if lines.len() > 1 => format!("{file}:{}-{}", lines.start + 1, lines.end),
            Some(lines) => format!("{file}:{}", lines.start + 1),
            None => file,
        }
    }

    async fn text(&self, services: &Services, session: &Session) -> String {
        let version = match &self.buffer {
            Some(buffer) => Version::of(buffer),
            None => match services.workspace.read(&self.path).await {
                Ok(file) if file.exists() => file.version,
                Ok(_) => return "(It does not exist.)".to_owned(),
                Err(cause) => return format!("(It cannot be read: {cause}.)"),
            },
        };
        let page = Page::of(&version.text, self.lines.clone());
        session.seen.read(&self.path, &version, &page);
        page.text
    }
}
