//! Writes a replacement the way the file is written.

use similar::DiffTag;

use crate::diff::operations;

pub const BLANKS: [char; 2] = [' ', '\t'];

pub fn straighten(c: char) -> char {
    match c {
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        _ => c,
    }
}

/// How the model's indentation becomes the file's.
pub enum Indentation {
    Same,
    Converted { model: String, file: String },
}

impl Indentation {
    /// The ways in which the model's indentation may differ from that of `text`, likeliest first.
    pub fn candidates(text: &str, old: &str, new: &str) -> Vec<Self> {
        let spaces = |count| " ".repeat(count);
        let tab = || "\t".to_owned();
        let mut candidates = vec![Self::Same];
        for width in [4, 2, 8, 3] {
            candidates.push(Self::Converted { model: spaces(width), file: tab() });
            candidates.push(Self::Converted { model: tab(), file: spaces(width) });
        }
        let (model, file) =
            (indent_step(old.lines().chain(new.lines())), indent_step(text.lines()));
        if model > 1 && file > 1 {
            candidates.push(Self::Converted { model: spaces(model), file: spaces(file) });
        }
        candidates
    }

    /// False if the lines differ in depth, or in another style.
    pub fn explains(&self, found: &str, old: &str) -> bool {
        old.split_inclusive('\n').zip(found.split('\n')).all(|(ours, theirs)| {
            let is_blank_line = ours.ends_with('\n') && ours.trim().is_empty();
            is_blank_line || self.convert(indent(ours)) == indent(theirs)
        })
    }

    fn convert(&self, line: &str) -> String {
        let Self::Converted { model, file } = self else { return line.to_owned() };
        let rest = line.trim_start_matches(model.as_str());
        file.repeat((line.len() - rest.len()) / model.len()) + rest
    }
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches(BLANKS).len()]
}

/// The largest number of spaces that divides every line's indentation.
fn indent_step<'a>(lines: impl Iterator<Item = &'a str>) -> usize {
    fn gcd(a: usize, b: usize) -> usize {
        if b == 0 { a } else { gcd(b, a % b) }
    }
    let filled = lines.filter(|line| !line.trim().is_empty());
    filled.map(|line| line.len() - line.trim_start_matches(' ').len()).fold(0, gcd)
}

/// `new`, ready to replace `found`, which matched `old` line for line. Lines that the model did not
/// change keep their bytes, and the others get the line ending of the place they go to. `ending`
/// stands in for that of the last line.
pub fn restyle(
    found: &str,
    old: &str,
    new: &str,
    indentation: &Indentation,
    ending: &str,
) -> String {
    let (old, new) = with_quotes_of(found, old, new);
    let (old, new): (Vec<_>, Vec<_>) = (old.split('\n').collect(), new.split('\n').collect());
    let mut found: Vec<_> = found.split_inclusive('\n').map(split_ending).collect();
    found.resize(old.len(), ("", ""));
    let ending_of = |line: usize| match found[line.min(found.len() - 1)].1 {
        "" => ending,
        own => own,
    };
    let mut styled = String::new();
    for (tag, from, to) in operations(&old, &new).iter().map(similar::DiffOp::as_tag_tuple) {
        for (index, line) in to.enumerate() {
            let counterpart = (from.start + index).min(from.end.saturating_sub(1));
            match tag {
                DiffTag::Equal => styled.push_str(found[counterpart].0),
                _ => styled.push_str(&indentation.convert(new[line])),
            }
            if line + 1 < new.len() {
                styled.push_str(ending_of(counterpart));
            }
        }
    }
    styled
}

pub fn split_ending(line: &str) -> (&str, &str) {
    let content = line.strip_suffix("\r\n").or(line.strip_suffix('\n')).unwrap_or(line);
    line.split_at(content.len())
}

/// The last line ending in `text`, or else LF.
pub fn last_ending(text: &str) -> &'static str {
    if text.rfind('\n').is_some_and(|at| text[..at].ends_with('\r')) { "\r\n" } else { "\n" }
}

/// Gives the quotes that the model copied from `old` to `new` the shape that they have in the
/// file. Quotes that it added or changed stay as it wrote them.
fn with_quotes_of(found: &str, old: &str, new: &str) -> (String, String) {
    let is_quote = |c: &char| matches!(straighten(*c), '\'' | '"');
    if found.chars().filter(is_quote).eq(old.chars().filter(is_quote)) {
        return (old.to_owned(), new.to_owned());
    }
    let (old, mut new): (Vec<_>, Vec<_>) = (old.chars().collect(), new.chars().collect());
    let mut quotes = found.chars().filter(is_quote);
    let shaped: Vec<_> =
        old.iter().map(|c| if is_quote(c) { quotes.next().unwrap_or(*c) } else { *c }).collect();
    for (tag, from, to) in operations(&old, &new).iter().map(similar::DiffOp::as_tag_tuple) {
        if tag == DiffTag::Equal {
            new[to].copy_from_slice(&shaped[from]);
        }
    }
    (shaped.into_iter().collect(), new.into_iter().collect())
}
