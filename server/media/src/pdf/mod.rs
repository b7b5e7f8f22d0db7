//! A PDF's pages as text, and as pictures where they are scans.

mod scan;
mod text;

use std::ops::Range;

use hayro_interpret::font::GlyphRun;
use hayro_interpret::hayro_syntax::object::Dict;
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use hayro_interpret::kurbo::{Affine, BezPath, Rect};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, SoftMask, TransformExt, interpret_page,
};
use serde::{Deserialize, Serialize};

use crate::picture::Picture;
use crate::{Excerpt, MOST_PICTURES, cut};
use scan::Canvas;
use text::Text;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Request {
    /// Counted from 0. Its end may be past the last page.
    pub pages: Range<usize>,
    /// For text, in bytes.
    pub room: usize,
}

/// A file that is named as a PDF may have something before its header.
pub fn is_pdf(bytes: &[u8], is_named_so: bool) -> bool {
    let places = if is_named_so { 1024 } else { 1 };
    bytes.windows(5).take(places).any(|start| start == b"%PDF-")
}

/// Reads `3`, `3-7` or `3-`.
pub fn page_range(pages: &str) -> Option<Range<usize>> {
    let (first, last) = pages.split_once(['-', '–']).unwrap_or((pages, pages));
    let start = first.trim().parse::<usize>().ok()?.checked_sub(1)?;
    let end = if last.trim().is_empty() { usize::MAX } else { last.trim().parse().ok()? };
    (start < end).then_some(start..end)
}

/// A malformed file may make this panic, or take any time and memory.
pub fn extract(
    bytes: Vec<u8>,
    Request { pages: wanted, room }: Request,
) -> Result<Excerpt, String> {
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => {
            "the PDF is encrypted, and needs a password"
        }
        LoadPdfError::Decryption(_) => "the PDF is encrypted in a way that is not supported",
        LoadPdfError::Invalid => "the PDF is damaged",
    })?;
    let (pages, cache) = (pdf.pages(), InterpreterCache::new());
    if wanted.start >= pages.len() {
        return Err(format!("the PDF ends at page {}", pages.len()));
    }
    let mut excerpt = Excerpt::starting_at(wanted.start, pages.len());
    for (index, page) in pages.iter().enumerate().take(wanted.end).skip(wanted.start) {
        let (body, pictures) = show(page, &cache, wanted.len() == 1, room);
        let text = format!("--- Page {} ---\n{body}\n", index + 1);
        if !excerpt.add(&text, pictures, room) || excerpt.pictures.len() == MOST_PICTURES {
            break;
        }
    }
    Ok(excerpt)
}

fn show<'a>(
    page: &Page<'a>,
    cache: &InterpreterCache<'a>,
    is_alone: bool,
    room: usize,
) -> (String, Vec<Picture>) {
    let Marks { text, has_images, .. } = Marks::of(page, cache, None);
    let (text, mut pictures) = (text.finish(), Vec::new());
    let mut lines = vec![cut(&text, room)];
    if text.matches(char::REPLACEMENT_CHARACTER).count() * 10 > text.chars().count() {
        lines.push("[The fonts here do not say which characters they show.]".into());
    }
    if has_images && (is_alone || text.is_empty()) {
        let canvas = Marks::of(page, cache, Some(Canvas::new(page.render_dimensions()))).canvas;
        pictures.extend(canvas.and_then(Canvas::finish));
        lines.push(match (pictures.is_empty(), text.is_empty()) {
            (true, _) => "[This page has images, which could not be decoded.]".into(),
            (false, true) => "[No text: this page is a scan or a picture. It is attached.]".into(),
            (false, false) => "[This page's images are attached, without its text.]".into(),
        });
    } else if has_images {
        lines.push("[Has images. Read this page alone to see them.]".into());
    } else if text.is_empty() {
        lines.push("[No text: this page is blank, or has only drawings.]".into());
    }
    (lines.join("\n").trim_start().to_owned(), pictures)
}

/// What a page puts on paper, but for lines and shapes.
struct Marks {
    text: Text,
    has_images: bool,
    /// Without one, images are not decoded.
    canvas: Option<Canvas>,
}

impl Marks {
    fn of<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>, canvas: Option<Canvas>) -> Self {
        let (width, height) = page.render_dimensions();
        let upright: Affine = page.initial_transform(true).to_kurbo();
        let paper = Rect::new(0.0, 0.0, width.into(), height.into());
        let settings = InterpreterSettings::default();
        let mut context = Context::new(upright, paper, cache, page.xref(), settings);
        let mut marks = Self { text: Text::default(), has_images: false, canvas };
        interpret_page(page, &mut context, &mut marks);
        marks
    }
}

impl<'a> Device<'a> for Marks {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        self.text.add(run, props.transform);
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        self.has_images = true;
        if let Some(canvas) = &mut self.canvas {
            canvas.paint(&image, props.transform);
        }
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        self.text.begin_span(properties);
    }

    fn end_marked_content(&mut self) {
        self.text.end_span();
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}

    fn push_clip_path(&mut self, _: &ClipPath) {}

    fn pop_clip(&mut self) {}

    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'a>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }

    fn pop_transparency_group(&mut self) {}
}
