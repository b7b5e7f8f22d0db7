//! Turns a prompt into its record, with the text of all that it attaches or mentions.

use tandem_media::picture::Picture;

use super::mentions::{self, Mention};
use super::{Attachment, Comment, Prompt, templates};
use crate::conversation::Record;
use crate::turn::Turn;
use crate::workspace::media;
use crate::{checks, off_thread, pipeline};

const SURROUNDINGS: usize = 80;

impl Prompt {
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
