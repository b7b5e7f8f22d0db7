//! Glyphs into words and lines. A PDF has only their places, so the gaps decide.

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro_interpret::hayro_syntax::object::{self, Dict};
use hayro_interpret::kurbo::{Affine, Point};
use icu_normalizer::ComposingNormalizer;

/// The size of a font, in the units of its glyphs.
const EM: f64 = 1000.0;
const WORD_GAP: f64 = 0.14 * EM;
const COLUMN_GAP: f64 = 1.5 * EM;
/// More than a superscript is raised.
const LINE_GAP: f64 = 0.8 * EM;
const PARAGRAPH_GAP: f64 = 1.9 * EM;
/// TeX draws an accent, steps back and draws the letter under it.
const ACCENTS: &str = "`´ˆ˜¯˘˙¨˚˝ˇ¸";
const COMBINING: &str =
    "\u{300}\u{301}\u{302}\u{303}\u{304}\u{306}\u{307}\u{308}\u{30a}\u{30b}\u{30c}\u{327}";

/// In the order of drawing, which producers make the order of reading, columns included.
#[derive(Default)]
pub struct Text {
    written: String,
    /// The way from the page into the last glyph's units, and that glyph's width.
    last: Option<(Affine, f64)>,
    /// Where the last run began, and its glyphs' codes.
    last_run: Option<(Point, Vec<u32>)>,
    /// For each open span, what is left to write of the text that it says its glyphs stand for.
    spans: Vec<Option<String>>,
}

impl Text {
    pub fn add(&mut self, run: &GlyphRun<'_, '_>, to_page: Affine) {
        let Some(first) = run.glyphs().first() else { return };
        let start = to_page * first.transform() * Point::ZERO;
        let codes: Vec<_> = run.glyphs().iter().map(|glyph| glyph.char_code()).collect();
        // Outlined and imitated bold text is drawn twice.
        let before = self.last_run.replace((start, codes.clone()));
        if before.is_some_and(|before| before.0.distance(start) < 0.5 && before.1 == codes) {
            return;
        }
        let is_vertical = run.writing_mode() == WritingMode::Vertical;
        for glyph in run.glyphs() {
            let to_page = to_page * glyph.transform();
            let stated = self.spans.iter_mut().flatten().next().map(std::mem::take);
            let text = stated.unwrap_or_else(|| match glyph.as_unicode() {
                Some(BfString::Char(letter)) => letter.into(),
                Some(BfString::String(letters)) => letters,
                None => char::REPLACEMENT_CHARACTER.into(),
            });
            if !text.is_empty() {
                self.write(&text, to_page * Point::ZERO, is_vertical);
            }
            let width = match &**glyph {
                _ if is_vertical => None,
                Glyph::Outline(glyph) => glyph.advance_width(),
                Glyph::Type3(glyph) => glyph.advance_width(),
            };
            // An accent over a letter has no width.
            if width != Some(0.0) || self.last.is_none() {
                self.last = Some((to_page.inverse(), width.map_or(EM, f64::from)));
            }
        }
    }

    pub fn begin_span(&mut self, properties: Option<&Dict<'_>>) {
        let stated = properties.and_then(|all| all.get::<object::String<'_>>(b"ActualText"));
        self.spans.push(stated.map(|text| decode(text.as_bytes())));
    }

    pub fn end_span(&mut self) {
        self.spans.pop();
    }

    pub fn finish(self) -> String {
        let lines = self.written.trim().lines().map(|line| in_reading_order(line.trim_end()));
        as_typed(&lines.collect::<Vec<_>>().join("\n"))
    }

    fn write(&mut self, text: &str, origin: Point, is_vertical: bool) {
        let (gap, aside) = self.last.map_or((0.0, 0.0), |(to_last, width)| {
            let Point { x, y } = to_last * origin;
            if is_vertical { (-y - width, x.abs()) } else { (x - width, y.abs()) }
        });
        let mut accents = ACCENTS.chars().zip(COMBINING.chars());
        if (-EM..-WORD_GAP).contains(&gap)
            && aside < LINE_GAP
            && let Some((_, mark)) = accents.find(|(accent, _)| self.written.ends_with(*accent))
        {
            self.written.pop();
            self.written += &format!("{}{mark}", text.replace('ı', "i"));
            return;
        }
        let has_space = self.written.ends_with(' ') || text.starts_with(' ');
        self.written += match aside {
            PARAGRAPH_GAP.. => "\n\n",
            LINE_GAP.. => "\n",
            _ if gap.abs() > COLUMN_GAP => "\t",
            _ if gap > WORD_GAP && !has_space => " ",
            _ => "",
        };
        self.written.extend(text.chars().map(|letter| match letter {
            _ if letter.is_whitespace() => ' ',
            _ if letter.is_control() => char::REPLACEMENT_CHARACTER,
            _ => letter,
        }));
    }
}

/// With the characters that a person would type, for ligatures, Arabic letter shapes and the
/// radicals that share a glyph with a Chinese character. Superscripts and the like stay.
fn as_typed(text: &str) -> String {
    let plain = |letter: char| match letter {
        '\u{2f00}'..='\u{2fdf}' | '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' => {
            ComposingNormalizer::new_nfkc().normalize_iter([letter].into_iter()).collect()
        }
        _ => letter.to_string(),
    };
    ComposingNormalizer::new_nfc().normalize(&text.chars().map(plain).collect::<String>()).into()
}

fn decode(bytes: &[u8]) -> String {
    match bytes {
        [0xfe, 0xff, rest @ ..] => {
            let units = rest.as_chunks().0.iter().map(|&unit| u16::from_be_bytes(unit));
            String::from_utf16_lossy(&units.collect::<Vec<_>>())
        }
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8_lossy(rest).into_owned(),
        _ => bytes.iter().copied().map(char::from).collect(),
    }
}

/// Hebrew and Arabic are drawn from the left like all else, and so come last letter first.
fn in_reading_order(line: &str) -> String {
    let runs_leftward = |c: &char| {
        matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
            && !c.is_numeric()
    };
    let mut letters: Vec<_> = line.chars().collect();
    for stretch in letters.split_mut(|c| c.is_alphanumeric() && !runs_leftward(c)) {
        let first = stretch.iter().position(runs_leftward);
        if let Some((first, last)) = first.zip(stretch.iter().rposition(runs_leftward)) {
            stretch[first..=last].reverse();
        }
    }
    letters.into_iter().collect()
}
