//! Words and their quoting.

use std::mem;

use super::cursor::{Parser, UNCLOSED, UNEXPECTED, is_separator};
use super::{Node, Parsed, Piece, Word};

impl<'a> Parser<'a> {
    pub fn required_word(&mut self) -> Parsed<Word> {
        if self.at_word() { self.word() } else { Err(UNEXPECTED) }
    }

    pub fn word(&mut self) -> Parsed<Word> {
        let (start, mut pieces) = (self.at, Vec::new());
        while let Some(c) = self.peek() {
            if is_separator(c) {
                if !(self.eat("<(") || self.eat(">(")) {
                    break;
                }
                pieces.push(Piece::Process(self.substitution()?));
                continue;
            }
            self.next();
            match c {
                '\\' => pieces.push(Piece::Quoted(self.next_raw().unwrap_or('\\').into())),
                '\'' => pieces.push(Piece::Quoted(self.single_quoted()?.into())),
                '"' => pieces.extend(self.quoted(Some('"'))?),
                '$' if self.eat("'") => pieces.push(Piece::Quoted(self.escaped()?)),
                '$' if self.sees("\"") => {}
                '$' => pieces.push(self.dollar(false)?),
                '`' => pieces.push(self.backquoted(false, false)?),
                _ => push_bare(&mut pieces, c),
            }
        }
        Ok(Word { pieces, source: self.since(start) })
    }

    pub fn single_quoted(&mut self) -> Parsed<&'a str> {
        let (text, _) = self.rest().split_once('\'').ok_or(UNCLOSED)?;
        self.at += text.len() + 1;
        Ok(text)
    }

    /// The inside of double quotes or, with no `closer`, of a here-document.
    pub fn quoted(&mut self, closer: Option<char>) -> Parsed<Vec<Piece>> {
        let (mut pieces, mut text) = (Vec::new(), String::new());
        loop {
            let c = self.next();
            if c == closer {
                pieces.push(Piece::Quoted(text));
                return Ok(pieces);
            }
            match c.ok_or(UNCLOSED)? {
                '\\' => match self.next_raw().ok_or(UNCLOSED)? {
                    c if "$`\\".contains(c) || Some(c) == closer => text.push(c),
                    c => text.extend(['\\', c]),
                },
                '$' => pieces.extend([Piece::Quoted(mem::take(&mut text)), self.dollar(true)?]),
                '`' => pieces.extend([
                    Piece::Quoted(mem::take(&mut text)),
                    self.backquoted(true, closer.is_some())?,
                ]),
                c => text.push(c),
            }
        }
    }

    /// The inside of `$'…'`.
    fn escaped(&mut self) -> Parsed<String> {
        let mut text = String::new();
        loop {
            text.push(match self.next_raw().ok_or(UNCLOSED)? {
                '\'' => return Ok(text),
                '\\' => match self.next_raw().ok_or(UNCLOSED)? {
                    'n' => '\n',
                    't' => '\t',
                    'r' => '\r',
                    'e' | 'E' => '\x1b',
                    'x' => self.code(16, 2)?,
                    '0'..='7' => {
                        self.at -= 1;
                        self.code(8, 3)?
                    }
                    c @ ('\\' | '\'' | '"' | '?') => c,
                    _ => return Err(UNEXPECTED),
                },
                c => c,
            });
        }
    }

    fn code(&mut self, radix: u32, most: usize) -> Parsed<char> {
        let length = self.rest().chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let code = u8::from_str_radix(&self.rest()[..length], radix).ok();
        self.at += length;
        code.filter(|code| (2..0x7f).contains(code)).map(char::from).ok_or(UNEXPECTED)
    }

    /// The commands after `$(`, `<(` or `>(`.
    pub fn substitution(&mut self) -> Parsed<Node> {
        let outer = (mem::take(&mut self.pending), mem::replace(&mut self.in_substitution, true));
        let list = self.list()?;
        if !self.pending.is_empty() {
            return Err(UNEXPECTED);
        }
        (self.pending, self.in_substitution) = outer;
        self.expect(")").map(|()| list)
    }

    pub fn backquoted(&mut self, quoted: bool, in_quote_marks: bool) -> Parsed<Piece> {
        let mut text = String::new();
        loop {
            match self.next().ok_or(UNCLOSED)? {
                '`' => break,
                '\\' => match self.next_raw().ok_or(UNCLOSED)? {
                    c if "$`\\".contains(c) || (in_quote_marks && c == '"') => text.push(c),
                    c => text.extend(['\\', c]),
                },
                c => text.push(c),
            }
        }
        let command = Parser::new(&text, self.depth).script()?;
        Ok(Piece::Output { command, quoted })
    }
}

pub fn push_bare(pieces: &mut Vec<Piece>, c: char) {
    match pieces.last_mut() {
        Some(Piece::Bare(text)) => text.push(c),
        _ => pieces.push(Piece::Bare(c.into())),
    }
}
