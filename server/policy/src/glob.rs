//! Wildcard matching on one piece of text: a file name, a command or a host.

use std::str::Chars;

#[derive(Debug, Clone, PartialEq)]
pub struct Glob(Vec<Token>);

#[derive(Debug, Clone, PartialEq)]
enum Token {
    Char(char),
    Star,
    Set { negated: bool, ranges: Vec<(char, char)> },
}

const ANY: Token = Token::Set { negated: true, ranges: Vec::new() };

impl Glob {
    /// With `*`, `?`, `[…]` and backslash escapes.
    pub fn new(pattern: &str) -> Self {
        let (mut chars, mut tokens) = (pattern.chars(), Vec::new());
        let mut may_close = true;
        while let Some(c) = chars.next() {
            tokens.push(match c {
                '*' => Token::Star,
                '?' => ANY,
                '\\' => Token::Char(chars.next().unwrap_or('\\')),
                '[' if may_close => set(&mut chars).unwrap_or_else(|| {
                    may_close = false;
                    Token::Char('[')
                }),
                _ => Token::Char(c),
            });
        }
        Self(tokens)
    }

    /// With `*` alone, and `\*` for a star itself.
    pub fn stars(pattern: &str) -> Self {
        let (mut chars, mut tokens) = (pattern.chars().peekable(), Vec::new());
        while let Some(c) = chars.next() {
            tokens.push(match c {
                '*' => Token::Star,
                '\\' => Token::Char(chars.next_if_eq(&'*').unwrap_or('\\')),
                _ => Token::Char(c),
            });
        }
        Self(tokens)
    }

    pub fn is_literal(&self) -> bool {
        self.0.iter().all(|token| token.char().is_some())
    }

    /// The text before the first wildcard.
    pub fn head(&self) -> String {
        self.0.iter().map_while(Token::char).collect()
    }

    pub fn without_wildcards(&self) -> String {
        self.0.iter().filter_map(Token::char).collect()
    }

    pub fn matches(&self, text: &str) -> bool {
        self.matches_by(text, |token, c| token.takes(c))
    }

    pub fn matches_any_case(&self, text: &str) -> bool {
        self.matches_by(text, |token, c| match token {
            // The same, and this runs for every name in a tree.
            Token::Char(own) if c.is_ascii() => own.eq_ignore_ascii_case(&c),
            _ => token.takes(c) || c.to_lowercase().chain(c.to_uppercase()).any(|c| token.takes(c)),
        })
    }

    fn matches_by(&self, text: &str, takes: impl Fn(&Token, char) -> bool) -> bool {
        matches_sequence(&self.0, &Token::Star, text.chars(), false, takes)
    }
}

/// Whether `pattern` takes all of `items` or, if they `may_go_on`, their start. `star` takes any
/// number. Only the latest star is ever retried, so the time is at worst the product of the lengths.
pub fn matches_sequence<T: PartialEq, I: Iterator + Clone>(
    pattern: &[T],
    star: &T,
    mut items: I,
    may_go_on: bool,
    takes: impl Fn(&T, I::Item) -> bool,
) -> bool {
    let (mut at, mut retry) = (0, None);
    loop {
        if pattern.get(at) == Some(star) {
            at += 1;
            if at == pattern.len() {
                return true;
            }
            retry = Some((at, items.clone()));
            continue;
        }
        let Some(item) = items.next() else { return at == pattern.len() };
        match (pattern.get(at).map(|own| takes(own, item)), &mut retry) {
            (Some(true), _) => at += 1,
            (None, _) if may_go_on => return true,
            (_, Some((after_star, from))) => {
                from.next();
                (at, items) = (*after_star, from.clone());
            }
            _ => return false,
        }
    }
}

impl Token {
    fn char(&self) -> Option<char> {
        if let Self::Char(c) = self { Some(*c) } else { None }
    }

    fn takes(&self, c: char) -> bool {
        match self {
            Self::Char(own) => *own == c,
            Self::Star => true,
            Self::Set { negated, ranges } => {
                ranges.iter().any(|(low, high)| (*low..=*high).contains(&c)) != *negated
            }
        }
    }
}

/// What follows a `[`. Consumes nothing if it is never closed.
fn set(chars: &mut Chars) -> Option<Token> {
    let negated = chars.as_str().starts_with(['!', '^']);
    let mut rest = chars.as_str()[usize::from(negated)..].chars();
    let member =
        |rest: &mut Chars| rest.next().and_then(|c| if c == '\\' { rest.next() } else { Some(c) });
    let mut ranges = Vec::new();
    while ranges.is_empty() || !rest.as_str().starts_with(']') {
        let low = member(&mut rest)?;
        let is_range = rest.as_str().starts_with('-') && !rest.as_str().starts_with("-]");
        let high = if is_range { rest.next().and_then(|_| member(&mut rest))? } else { low };
        ranges.push((low, high));
    }
    rest.next();
    *chars = rest;
    Some(Token::Set { negated, ranges })
}
