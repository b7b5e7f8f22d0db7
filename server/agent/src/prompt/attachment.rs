//! A prompt, with the text that the person sends along.

use std::ops::Range;
use std::path::PathBuf;

use tandem_media::notebook::is_notebook;
use tandem_media::picture::Picture;
use tandem_model::Image;

use super::mentions::{self, Mention};
use super::templates;
use crate::conversation::Record;
use crate::event::Events;
use crate::page::Page;
use crate::services::Services;

use crate::turn::Turn;
use crate::workspace::media::{self, ALL, View};
use crate::workspace::{Content, Snapshot, Version};
use crate::{Event, checks, commands, off_thread, pipeline};

const SURROUNDINGS: usize = 80;
/// Files, comments and images together.
const MOST_ATTACHED: usize = 500;

#[derive(Clone, Default)]
pub struct Prompt {
    pub text: String,
    /// Wait for the running turn to end, rather than steer it.
    pub queue: bool,
    /// The file in view, with the selection.
    pub active: Option<Attachment>,
    pub attached: Vec<Attachment>,
    pub comments: Vec<Comment>,
    pub images: Vec<Image>,
    /// What the editor shows as wrong at the place that the prompt is about.
    pub problems: Vec<String>,
    /// From Tandem, for the model.
    pub notes: Vec<String>,
    /// The text is no slash command, whatever it looks like.
    pub is_plain: bool,
    /// The text is news from Tandem, not the person's.
    pub is_wake_up: bool,
    /// The name of the skill that the text calls, and its arguments.
    pub skill: Option<(String, String)>,
}

/// A remark on some lines.
#[derive(Clone)]
pub struct Comment {
    pub place: Attachment,
    pub text: String,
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
    /// In bytes of text. It is more than any model's window holds.
    pub const LARGEST: usize = 8 << 20;

    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// For front ends, which can refuse it while the person still has it.
    pub fn check_size(&self) -> Result<(), String> {
        let comments = self.comments.iter().map(|comment| &comment.text);
        let texts =
            [&self.text].into_iter().chain(&self.notes).chain(&self.problems).chain(comments);
        if texts.map(String::len).sum::<usize>() > Self::LARGEST {
            let most = Self::LARGEST >> 20;
            Err(format!(
                "The prompt is larger than {most} MiB. Put the text in a file, and name that."
            ))
        } else if self.attached.len() + self.comments.len() + self.images.len() > MOST_ATTACHED {
            Err(format!("The prompt has more than {MOST_ATTACHED} files, comments and images."))
        } else {
            Ok(())
        }
    }

    pub(crate) fn command(&self) -> Option<commands::Command> {
        commands::parse(&self.text).filter(|_| !self.is_plain && !self.is_wake_up)
    }

    /// It will not be sent, and the person's words must not be lost.
    pub(crate) fn hand_back(self, events: &Events) {
        if !self.is_wake_up {
            events.send(Event::Unsent { text: self.words() });
        }
    }

    /// Whether the turn is over once the model's edits have gone in well.
    pub(crate) fn ends_with_edits(&self) -> bool {
        templates::find(&self.text).is_some_and(|template| template.ends_with_edits)
    }

    /// All that the person wrote, for showing it or giving it back.
    pub(crate) fn words(&self) -> String {
        let comment = |Comment { place, text }: &Comment| {
            format!(
                "\n{}: {text}",
                mentions::reference(&place.path.to_string_lossy(), place.lines.clone())
            )
        };
        (self.text.clone() + &self.comments.iter().map(comment).collect::<String>())
            .trim_start()
            .to_owned()
    }

    pub(crate) async fn into_record(mut self, turn: &Turn) -> Record {
        let services = &turn.services;
        let (mut attached, mut context) = (Vec::new(), std::mem::take(&mut self.notes));
        for attachment in std::mem::take(&mut self.attached) {
            if pipeline::may_attach(turn, attachment.path.clone().into(), true).await {
                self.attached.push(attachment);
            }
        }
        let template = templates::find(&self.text);
        let mut images = Vec::new();
        for pasted in std::mem::take(&mut self.images) {
            match off_thread(move || Picture::from_base64(&pasted.data)).await {
                Ok(picture) => images.push(media::sendable(picture)),
                Err(cause) => {
                    let text = format!("A pasted image was left out: {cause}.");
                    services.events.notice(crate::Level::Warning, &text);
                    context.push(text);
                }
            }
        }
        for mention in mentions::resolve(turn, &self.text).await {
            match mention {
                Mention::Text(attachment) => self.attached.push(attachment),
                Mention::Image(image) => images.push(image),
                Mention::Other { label, text } => {
                    context.push(format!("The person attached {label}:\n{text}"));
                    attached.push(label);
                }
            }
        }
        if self.active.take_if(|active| services.screen().hides(&active.path)).is_some() {
            self.problems.clear();
        }
        if template.is_some() && self.attached.is_empty() {
            self.attached.extend(self.active.take());
        }
        let is_attached = |file: &Attachment| self.attached.iter().any(|a| a.path == file.path);
        if let Some(active) = &self.active
            && services.settings().attach_active_file
            && !is_attached(active)
        {
            let label = active.label(services);
            context.push(match active.lines {
                Some(_) => {
                    format!("The person has selected {label}:\n{}", active.show(turn, 0).await.0)
                }
                None => format!("The person is looking at {label}."),
            });
        }
        let unnamed_images = images.len();
        for attachment in &self.attached {
            // A ready-made task should not have to spend a round on reading.
            let around =
                if template.is_some() && attachment.lines.is_some() { SURROUNDINGS } else { 0 };
            let (text, own_images) = attachment.show(turn, around).await;
            let label = attachment.label(services);
            images.extend(own_images);
            let with = if around > 0 { ", shown with the lines around it" } else { "" };
            context.push(format!("The person attached {label}{with}:\n{text}"));
            attached.push(label);
        }
        if let Some(template) = template {
            if template.wants_problems && self.problems.is_empty() {
                for Attachment { path, lines, .. } in &self.attached {
                    self.problems.extend(checks::problems_at(turn, path, lines.clone()).await);
                }
            }
            if template.wants_problems && !self.problems.is_empty() {
                context.push(format!("Problems reported there:\n{}", self.problems.join("\n")));
            }
            let instruction = (template.instruction)(services.texts());
            context.push(format!("/{} means: {instruction}", template.name));
        }
        for Comment { place, text } in &self.comments {
            let label = place.label(services);
            if pipeline::may_attach(turn, place.path.clone().into(), true).await {
                context.push(format!("The text at {label}:\n{}", place.show(turn, 0).await.0));
            }
            self.text += &format!("\n\n{label}: {text}");
        }
        attached.extend(vec!["an image".to_owned(); unnamed_images]);
        // Providers refuse an empty text.
        if self.text.trim().is_empty() {
            self.text = "(No words.)".to_owned();
        }
        Record::User { text: self.text.trim_start().to_owned(), attached, context, images }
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

    async fn show(&self, turn: &Turn, around: usize) -> (String, Vec<Image>) {
        let text = |version: &Version| (self.page(turn, version, around), Vec::new());
        // Lines are those of the text in view, also in a notebook. In a PDF they are pages.
        let is_cells = self.lines.is_none() && is_notebook(&self.path);
        if let Some(buffer) = self.buffer.as_ref().filter(|_| !is_cells) {
            return text(&Version::of(buffer));
        }
        let view = match turn.services.workspace.content(&self.path).await {
            Ok(Content::Image(bytes)) => media::image(bytes).await,
            Ok(Content::Pdf(bytes)) => {
                media::pdf(turn, bytes, self.lines.clone().unwrap_or(ALL)).await
            }
            Ok(Content::Notebook(file)) if is_cells => {
                match media::notebook(turn, &file, ALL).await {
                    Err(_) => return text(&file.version),
                    view => view,
                }
            }
            Ok(Content::Text(file) | Content::Notebook(file)) if file.exists() => {
                return text(&file.version);
            }
            Ok(_) => return ("(It does not exist.)".to_owned(), Vec::new()),
            Err(error) => Err(error.to_string()),
        };
        match view {
            Ok(View { text, images, .. }) => (text, images),
            Err(cause) => (format!("(It cannot be read: {cause}.)"), Vec::new()),
        }
    }

    fn page(&self, turn: &Turn, version: &Version, around: usize) -> String {
        let widen = |lines: Range<usize>| {
            lines.start.saturating_sub(around)..lines.end.saturating_add(around)
        };
        let page =
            Page::within(&version.text, self.lines.clone().map(widen), turn.largest_result());
        turn.session.seen.read(&self.path, version, &page);
        page.text
    }
}
