//! From words as they are written to what a program gets.

use super::syntax::{Parsed, Piece, Word, is_name_char};
use super::walk::{STEP, Walker};
use super::{Arg, Known, Part, Touch, braces, variables};

/// Stands for the pipe that `<(…)` becomes. No real file has this name.
pub const PIPE: &str = "/dev/fd/pipe";

/// A word with its variables filled in.
#[derive(Default)]
struct Filled {
    text: String,
    /// The same, with a backslash before whatever quotes keep from expanding further.
    pattern: String,
    is_unknown: bool,
    may_split: bool,
    has_bare_variable: bool,
}

impl Filled {
    fn push_quoted(&mut self, text: &str) {
        self.text.push_str(text);
        for c in text.chars() {
            self.pattern.extend(
                (c.is_ascii_punctuation() && c != '/').then_some('\\').into_iter().chain([c]),
            );
        }
    }

    fn push_unknown(&mut self, quoted: bool) {
        self.is_unknown = true;
        self.may_split |= !quoted;
    }
}

impl Walker<'_> {
    pub fn args(&mut self, words: &[Word], part: &mut Part) -> Parsed<Vec<Arg>> {
        let mut args = Vec::new();
        for word in words {
            let first = args.len();
            let filled = self.fill(word, part)?;
            let has = |special: &[char]| {
                word.pieces
                    .iter()
                    .any(|piece| matches!(piece, Piece::Bare(text) if text.contains(special)))
            };
            let expands = has(&['*', '?', '[', '{']) && word.source != "[";
            // Braces expand before variables do, and so can change which variable is meant.
            let is_tangled = has(&['[', '{']) && (filled.has_bare_variable || has(&['$']));
            let is_unknown = filled.is_unknown
                || filled.may_split
                || is_tangled
                || (expands && self.state.is_unusual);
            if !is_unknown && !expands {
                args.push(Arg { text: filled.text, ..Arg::default() });
            } else if !is_unknown && let Some(found) = self.matches(&filled.pattern)? {
                args.extend(found);
            } else {
                let known = if filled.may_split || expands { Known::No } else { Known::OneWord };
                args.push(Arg { known, ..Arg::unknown(&word.source) });
            }
            args[first].written = Some(word.source.clone());
            for arg in args[first..].iter().filter(|arg| arg.known == Known::Globbed) {
                part.touch(Touch::List, &arg.text);
            }
        }
        Ok(args)
    }

    /// What braces and globs make of a word. Never empty.
    fn matches(&mut self, pattern: &str) -> Parsed<Option<Vec<Arg>>> {
        let Some(patterns) = braces::expand(pattern) else { return Ok(None) };
        let mut args = Vec::new();
        for pattern in patterns {
            self.spend(STEP + pattern.len())?;
            let Some(found) = self.pathnames(&pattern)? else { return Ok(None) };
            args.extend(found);
        }
        Ok(Some(args))
    }

    /// A word where nothing is split or globbed, as in an assignment.
    pub fn value(&mut self, word: &Word, part: &mut Part) -> Parsed<Option<String>> {
        let filled = self.fill(word, part)?;
        Ok((!filled.is_unknown).then_some(filled.text))
    }

    fn fill(&mut self, word: &Word, part: &mut Part) -> Parsed<Filled> {
        if part.text.is_empty() {
            part.text.clone_from(&word.source);
        }
        let mut filled = Filled::default();
        for (at, piece) in word.pieces.iter().enumerate() {
            match piece {
                Piece::Bare(text) if at == 0 && text.starts_with('~') => {
                    let is_home = text.starts_with("~/") || word.source == "~";
                    filled.is_unknown |= !is_home || self.state.is_unusual;
                    filled.push_quoted(&self.home.to_string_lossy());
                    self.piece(&Piece::Bare(text[1..].into()), word, &mut filled, part)?;
                }
                _ => self.piece(piece, word, &mut filled, part)?,
            }
        }
        self.spend(STEP)?;
        Ok(filled)
    }

    fn piece(
        &mut self,
        piece: &Piece,
        word: &Word,
        filled: &mut Filled,
        part: &mut Part,
    ) -> Parsed<()> {
        let length = filled.text.len();
        match piece {
            Piece::Bare(text) => {
                filled.text.push_str(text);
                filled.pattern.push_str(text);
            }
            Piece::Quoted(text) => filled.push_quoted(text),
            Piece::Variable { name, quoted } => match self.variable(name, part) {
                Some(value) => {
                    let is_one_word = !value.is_empty()
                        && !value.contains([' ', '\t', '\n', '*', '?', '[', '\\']);
                    filled.may_split |= !quoted && !is_one_word;
                    filled.has_bare_variable |= !quoted;
                    filled.push_quoted(&value);
                }
                None => filled.push_unknown(*quoted && name != "@"),
            },
            Piece::Derived { name, inner, quoted } => {
                self.variable(name, part);
                let inner = self.inner(inner, word, part)?;
                // A default may be a glob, which lists a folder.
                if !quoted
                    && inner.pattern.contains('/')
                    && inner.pattern.contains(['*', '?', '['])
                    && word.source.contains(['-', '+'])
                {
                    part.doubt(format!("has {}, which may list any folder", word.source));
                }
                filled.push_unknown(*quoted);
            }
            Piece::Output { command, quoted } => {
                self.subshell(command)?;
                filled.push_unknown(*quoted);
            }
            Piece::Process(command) => {
                self.subshell(command)?;
                filled.push_quoted(PIPE);
            }
            Piece::Arithmetic(inner) | Piece::Evaluated(inner) => {
                let inner = self.inner(inner, word, part)?;
                if matches!(piece, Piece::Evaluated(_))
                    || inner.is_unknown
                    || !self.is_plain_sum(&inner.text)
                {
                    self.evaluates(word)?;
                }
                filled.push_unknown(matches!(piece, Piece::Arithmetic(_)));
            }
        }
        self.spend(1 + filled.text.len() - length)
    }

    fn inner(&mut self, pieces: &[Piece], word: &Word, part: &mut Part) -> Parsed<Filled> {
        let mut filled = Filled::default();
        self.nested(|walker| {
            pieces.iter().try_for_each(|piece| walker.piece(piece, word, &mut filled, part))
        })?;
        Ok(filled)
    }

    /// Bash evaluates the value of a name in a sum, and `a[$(…)]` in that value would run.
    fn is_plain_sum(&self, text: &str) -> bool {
        let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let holds_number = |name: &str| matches!(self.state.variables.get(name), Some(Some(value)) if is_number(value));
        !["=", "++", "--", "["].iter().any(|operator| text.contains(operator))
            && text.split(|c| !is_name_char(c)).all(|word| is_number(word) || holds_number(word))
    }

    /// A part of its own, so that a rule for the program around it does not allow it.
    fn evaluates(&mut self, word: &Word) -> Parsed<()> {
        self.spend(word.source.len())?;
        self.state.variables.clear();
        self.aside(|_, part| {
            part.text.clone_from(&word.source);
            part.doubt("may set a variable, or run what one holds");
            Ok(())
        })
    }

    fn variable(&self, name: &str, part: &mut Part) -> Option<String> {
        let state = &self.state;
        let value = match (state.variables.get(name), name) {
            (Some(value), _) => value.as_deref().map(Into::into),
            (None, "HOME") => self.home.to_str().map(Into::into),
            (None, "PWD") if !state.is_lost => state.folders[0].to_str().map(Into::into),
            (None, _) if variables::is_printable(name) => None,
            (None, _) => {
                part.doubt(format!("uses ${name} from the environment"));
                None
            }
        };
        value.filter(|_| !state.is_unusual)
    }

    pub fn assign(&mut self, name: &str, value: Option<&str>, part: &mut Part) {
        if !variables::is_settable(name) {
            part.doubt(format!("sets {name}, which affects what runs later"));
        }
        self.state.is_unusual |= variables::changes_expansion(name);
        // In an assignment, a `~` after a colon expands too.
        self.state.set(name, value.filter(|value| !value.contains(":~")));
    }
}
