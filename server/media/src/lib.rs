//! Images, PDFs and notebooks, as a model can take them.
//!
//! Pure: no I/O, and no other Tandem crate. An error is a cause, to follow "Cannot read NAME: ".

pub mod notebook;
pub mod pdf;
pub mod picture;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use picture::Picture;

/// In one result.
pub const MOST_PICTURES: usize = 8;

/// Some of a PDF's pages, or of a notebook's cells.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Excerpt {
    pub text: String,
    pub pictures: Vec<Picture>,
    /// Counted from 0.
    pub parts: Range<usize>,
    pub total: usize,
}

impl Excerpt {
    fn starting_at(start: usize, total: usize) -> Self {
        Self { parts: start..start, total, ..Self::default() }
    }

    /// Adds the next part if it fits in `room` bytes. The first always does.
    fn add(&mut self, text: &str, pictures: Vec<Picture>, room: usize) -> bool {
        let fits = self.parts.is_empty()
            || (self.text.len() + text.len() <= room
                && self.pictures.len() + pictures.len() <= MOST_PICTURES);
        if fits {
            self.text += text;
            self.pictures.extend(pictures);
            self.parts.end += 1;
        }
        fits
    }
}

/// The start and the end of a text that is longer than `room` bytes.
fn cut(text: &str, room: usize) -> String {
    if text.len() <= room {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(room / 2);
    let tail = text.ceil_char_boundary(text.len() - room / 2);
    format!("{}\n[… {} bytes left out …]\n{}", &text[..head], tail - head, &text[tail..])
}
