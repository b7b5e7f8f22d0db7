//! A prompt, as a front end hands it over.

use tandem_model::Image;

use super::{Attachment, mentions, templates};
use crate::event::Events;
use crate::{Event, commands};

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
    /// The person has been shown that it waits.
    pub is_held: bool,
    /// The name of the skill that the text calls, and its arguments.
    pub skill: Option<(String, String)>,
}

/// A remark on some lines.
#[derive(Clone)]
pub struct Comment {
    pub place: Attachment,
    pub text: String,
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
}
