//! A file, or some of its lines, that goes with a prompt.

use std::ops::Range;
use std::path::PathBuf;

use tandem_media::notebook::is_notebook;
use tandem_model::Image;

use crate::page::Page;
use crate::services::Services;
use crate::turn::Turn;
use crate::workspace::media::{self, ALL, View};
use crate::workspace::{Content, Snapshot, Version};

#[derive(Clone)]
pub struct Attachment {
    pub path: PathBuf,
    /// Counted from 0.
    pub lines: Option<Range<usize>>,
    /// The buffer when the prompt was sent, since `lines` are about that text.
    pub buffer: Option<Snapshot>,
}

impl Attachment {
    pub(super) fn label(&self, services: &Services) -> String {
        with_lines(&services.workspace.label(&self.path), self.lines.clone())
    }

    /// What the model sees of it, with so many lines `around` those that are meant.
    pub(super) async fn show(&self, turn: &Turn, around: usize) -> (String, Vec<Image>) {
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

/// `name`, `name:3` or `name:3-5`, for lines counted from 0.
pub(super) fn with_lines(name: &str, lines: Option<Range<usize>>) -> String {
    match lines {
        Some(lines) if lines.len() > 1 => format!("{name}:{}-{}", lines.start + 1, lines.end),
        Some(lines) => format!("{name}:{}", lines.start + 1),
        None => name.to_owned(),
    }
}
