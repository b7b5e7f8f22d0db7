//! Moving through the text. Bash drops `\` with a line break almost anywhere, even in `&&`.

use super::Parsed;
use super::redirect::Pending;

const DEEPEST: usize = 48;
pub const UNEXPECTED: &str = "syntax that is wrong or rare";
pub const UNCLOSED: &str = "a quote or bracket that is not closed";

pub struct Parser<'a> {
    pub text: &'a str,
    pub at: usize,
    pub depth: usize,
    /// Here-documents whose text starts on the next line.
    pub pending: Vec<Pending>,
    pub in_substitution: bool,
}

/// Whether it ends a word when it is not quoted.
pub fn is_separator(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, depth: usize) -> Self {
        Self { text, at: 0, depth, pending: Vec::new(), in_substitution: false }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn since(&self, start: usize) -> String {
        self.text[start..self.at].trim_end_matches("\\\n").into()
    }

    pub fn peek(&mut self) -> Option<char> {
        while self.rest().starts_with("\\\n") {
            self.at += 2;
        }
        self.rest().chars().next()
    }

    pub fn next(&mut self) -> Option<char> {
        self.peek().and_then(|_| self.next_raw())
    }

    pub fn next_raw(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|c| self.at += c.len_utf8())
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.peek().filter(|c| wanted(*c)).and_then(|_| self.next_raw()))
            .collect()
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.attempt(|parser| text.chars().all(|c| parser.next() == Some(c)))
    }

    pub fn sees(&mut self, text: &str) -> bool {
        let start = self.at;
        let seen = self.eat(text);
        self.at = start;
        seen
    }

    /// A reserved word, which counts only if it stands alone and unquoted.
    pub fn keyword(&mut self, word: &str) -> bool {
        self.blanks();
        self.attempt(|parser| parser.eat(word) && parser.peek().is_none_or(is_separator))
    }

    pub fn expect_keyword(&mut self, word: &str) -> Parsed<()> {
        self.keyword(word).then_some(()).ok_or(UNEXPECTED)
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        self.eat(text).then_some(()).ok_or(UNCLOSED)
    }

    /// Looks at a token, and stays where it was unless that is the one wanted.
    pub fn attempt(&mut self, look: impl FnOnce(&mut Self) -> bool) -> bool {
        let start = self.at;
        let found = look(self);
        if !found {
            self.at = start;
        }
        found
    }

    /// Skips spaces and a comment.
    pub fn blanks(&mut self) {
        while matches!(self.peek(), Some(' ' | '\t')) {
            self.at += 1;
        }
        if self.peek() == Some('#') {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        }
    }

    /// Skips line breaks too, and the here-documents that follow them.
    pub fn lines(&mut self) -> Parsed<()> {
        self.blanks();
        while self.eat("\n") {
            self.documents()?;
            self.blanks();
        }
        Ok(())
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= DEEPEST {
            return Err("too many levels of nesting");
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}
