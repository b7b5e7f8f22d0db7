//! Redirections and here-documents.

use std::cell::OnceCell;
use std::rc::Rc;

use super::cursor::{Parser, UNEXPECTED};
use super::{Parsed, Piece, Redirect, Word};

/// Each comes before those that it starts with.
const OPERATORS: [&str; 12] =
    ["&>>", "&>", "<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">"];

pub struct Pending {
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
    text: Rc<OnceCell<Word>>,
}

impl Parser<'_> {
    /// Reads a redirection, if one comes next.
    pub fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Parsed<bool> {
        self.blanks();
        let start = self.at;
        let descriptor = self.take_while(|c| c.is_ascii_digit());
        let is_word =
            self.sees("<(") || self.sees(">(") || (!descriptor.is_empty() && self.sees("&"));
        let Some(operator) = OPERATORS.into_iter().find(|operator| !is_word && self.eat(operator))
        else {
            self.at = start;
            return Ok(false);
        };
        let word = self.required_word()?;
        let is_copy =
            operator.ends_with('&') && word.source.chars().all(|c| c.is_ascii_digit() || c == '-');
        let is_usual = match operator {
            "<&" | "<>" => false,
            _ if operator.starts_with('<') => matches!(&*descriptor, "" | "0"),
            _ => {
                matches!(&*descriptor, "" | "1" | "2")
                    && (!is_copy || matches!(&*word.source, "1" | "2" | "-"))
            }
        };
        if !is_usual {
            redirects.push(Redirect::Unusual(self.since(start)));
        }
        redirects.push(match operator {
            _ if is_copy => return Ok(true),
            // Bash expands the word after `>&` twice, and ends it after a leading `-`.
            ">&" | "<&"
                if word.source.starts_with('-')
                    || word.source.contains(['\'', '"', '\\', '$', '`', '*', '?', '[']) =>
            {
                return Err(UNEXPECTED);
            }
            "<<" | "<<-" => self.document(&word, operator == "<<-")?,
            "<<<" => Redirect::Text(Rc::new(word.into())),
            "<" | "<&" => Redirect::Read(word),
            _ => Redirect::Write(word),
        });
        Ok(true)
    }

    fn document(&mut self, word: &Word, strips_tabs: bool) -> Parsed<Redirect> {
        let (mut delimiter, mut expands) = (String::new(), true);
        for piece in &word.pieces {
            let (Piece::Bare(text) | Piece::Quoted(text)) = piece else { return Err(UNEXPECTED) };
            delimiter.push_str(text);
            expands &= matches!(piece, Piece::Bare(_));
        }
        let text = Rc::default();
        self.pending.push(Pending { delimiter, expands, strips_tabs, text: Rc::clone(&text) });
        Ok(Redirect::Text(text))
    }

    /// Reads the text of the here-documents that the line just ended has opened.
    pub fn documents(&mut self) -> Parsed<()> {
        for pending in std::mem::take(&mut self.pending) {
            let mut text = String::new();
            loop {
                let line =
                    self.document_line(pending.expands).ok_or("a here-document with no end")?;
                let line = if pending.strips_tabs { line.trim_start_matches('\t') } else { &line };
                match line.strip_prefix(&pending.delimiter) {
                    Some("") => break,
                    // Inside `$(…)`, bash lets such a line end the document too.
                    Some(rest) if self.in_substitution && rest.contains(')') => {
                        return Err(UNEXPECTED);
                    }
                    _ => text.extend([line, "\n"]),
                }
            }
            let pieces = match pending.expands {
                true => Parser::new(&text, self.depth).nested(|parser| parser.quoted(None))?,
                false => vec![Piece::Quoted(text)],
            };
            pending
                .text
                .get_or_init(|| Word { pieces, source: format!("<<{}", pending.delimiter) });
        }
        Ok(())
    }

    fn document_line(&mut self, joins: bool) -> Option<String> {
        let mut line = String::new();
        loop {
            let raw = self.rest().split_inclusive('\n').next()?;
            self.at += raw.len();
            let text = raw.strip_suffix('\n').unwrap_or(raw);
            let is_continued = joins && (text.len() - text.trim_end_matches('\\').len()) % 2 == 1;
            line.push_str(&text[..text.len() - usize::from(is_continued)]);
            if !is_continued {
                return Some(line);
            }
        }
    }
}
