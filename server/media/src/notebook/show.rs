//! Cells and their outputs, for the model.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Cell, Fields, Fingerprint, Notebook, field, joined};
use crate::picture::Picture;
use crate::{Excerpt, MOST_PICTURES, cut};

/// For all the outputs of a cell, unless it is asked for alone.
const OUTPUT_ROOM: usize = 4000;
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/// The plain text of Markdown or LaTeX is only the name of its class.
const TEXT_TYPES: [&str; 4] = ["text/markdown", "text/plain", "text/latex", "text/html"];

impl Notebook<'_> {
    /// As many of the `wanted` cells as fit in `room` bytes, and those whose source is all there.
    pub fn show(&self, wanted: Range<usize>, room: usize) -> (Excerpt, Vec<Fingerprint>) {
        let mut excerpt = Excerpt::starting_at(wanted.start, self.cells.len());
        let mut whole = Vec::new();
        for (index, cell) in self.cells.iter().enumerate().take(wanted.end).skip(wanted.start) {
            let Cell { name, kind, source, .. } = cell;
            let mut text = format!(
                "<cell number=\"{}\" id=\"{name}\" type=\"{kind}\">\n{}\n</cell>\n",
                index + 1,
                cut(source, room)
            );
            let (output, pictures) = cell.outputs();
            let left = room.saturating_sub(source.len());
            let left = if wanted.len() == 1 { left } else { left.min(OUTPUT_ROOM) };
            if !output.is_empty() {
                text += &format!("<output>\n{}\n</output>\n", cut(&output, left));
            }
            if !excerpt.add(&text, pictures, room) {
                break;
            }
            whole.extend((source.len() <= room).then(|| cell.fingerprint()));
        }
        (excerpt, whole)
    }
}

impl Cell<'_> {
    /// With the images that are pasted into a Markdown cell.
    fn outputs(&self) -> (String, Vec<Picture>) {
        let (mut text, mut pictures) = (String::new(), Vec::new());
        let outputs: Vec<Fields> = field(&self.fields, "outputs").unwrap_or_else(|| {
            text += if self.fields.contains_key("outputs") { "[Unreadable outputs]" } else { "" };
            Vec::new()
        });
        for output in outputs {
            let string = |key: &str| joined(&output, key).unwrap_or_default();
            let shown = match string("output_type").as_str() {
                // One line may come in several of these.
                "stream" => {
                    text += &string("text");
                    continue;
                }
                "error" => {
                    let trace =
                        field::<Vec<String>>(&output, "traceback").unwrap_or_default().join("\n");
                    format!("[Error] {}: {}\n{trace}", string("ename"), string("evalue"))
                }
                _ => best_form(&field(&output, "data").unwrap_or_default(), &mut pictures),
            };
            if !text.is_empty() && !text.ends_with('\n') {
                text.push('\n');
            }
            text += &(shown + "\n");
        }
        let attachments: BTreeMap<String, Fields> =
            field(&self.fields, "attachments").unwrap_or_default();
        for (name, forms) in &attachments {
            text += &format!("attachment:{name} {}\n", best_form(forms, &mut pictures));
        }
        (as_on_screen(&text), pictures)
    }
}

/// A result comes in several forms, by media type.
fn best_form(forms: &Fields<'_>, pictures: &mut Vec<Picture>) -> String {
    let first = |types: [&str; 4]| types.into_iter().find_map(|kind| joined(forms, kind));
    match first(IMAGE_TYPES) {
        Some(_) if pictures.len() == MOST_PICTURES => "[One more image, which was left out]".into(),
        Some(data) => match Picture::from_base64(&data) {
            Ok(picture) => format!("[Image, attached: {}]", pictures.push_mut(picture).description),
            Err(cause) => format!("[An image that cannot be shown: {cause}]"),
        },
        None => first(TEXT_TYPES).unwrap_or_else(|| {
            let types = forms.keys().map(String::as_str);
            format!("[Output of type {}]", types.collect::<Vec<_>>().join(", "))
        }),
    }
}

/// Without colour codes, and with only the last state of a progress bar.
fn as_on_screen(text: &str) -> String {
    let plain = anstream::adapter::strip_str(text).to_string();
    let lines = plain.trim_end().lines();
    let last_states = lines.map(|line| line.rsplit('\r').find(|s| !s.is_empty()).unwrap_or(""));
    last_states.collect::<Vec<_>>().join("\n")
}
