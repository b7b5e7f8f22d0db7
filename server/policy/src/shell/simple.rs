//! A simple command: its assignments, its wrappers, and the program at the heart of it.

use std::borrow::Cow;
use std::mem;

use super::syntax::{Parsed, Redirect, Simple, Word};
use super::walk::{STEP, Walker};
use super::{Access, Arg, Known, Nature, Part, Touch, variables};
use crate::programs::{self, Inner};

impl Walker<'_> {
    pub fn simple(&mut self, simple: &Simple, is_piped: bool) -> Parsed<()> {
        let before = self.state.clone();
        let sources = simple.assignments.iter().map(|assignment| &assignment.source);
        let sources: Vec<&str> = sources
            .chain(simple.words.iter().map(|word| &word.source))
            .map(|source| &**source)
            .collect();
        let mut part = Part { text: sources.join(" "), ..Part::default() };
        self.spend(8 * STEP + part.text.len())?;
        let args = match sources.first() {
            // Nothing is split or globbed in there.
            Some(&"[[") => self.test_words(simple, &mut part)?,
            _ => self.args(&simple.words, &mut part)?,
        };
        let mut is_plain = true;
        for assignment in &simple.assignments {
            let value = self.value(&assignment.value, &mut part)?;
            if args.is_empty() {
                self.assign(&assignment.name, value.as_deref(), &mut part);
            } else if !variables::is_passable(&assignment.name, value.as_deref()) {
                part.doubt(format!("sets {}, which may change what runs", assignment.name));
                part.accesses.extend(value.map(|value| Access::Path(Touch::Mention, value.into())));
                is_plain = false;
            }
        }
        let opened = part.accesses.len();
        self.redirects(&simple.redirects, &mut part)?;
        let may_fail = part.accesses[opened..]
            .iter()
            .any(|access| !matches!(access, Access::Path(_, path) if path == "/dev/null"));
        let has_input = simple
            .redirects
            .iter()
            .any(|redirect| matches!(redirect, Redirect::Read(_) | Redirect::Unusual(_)));

        part.spellings.push(part.text.clone());
        let inner = self.invoke(&args, is_plain, is_piped && !has_input, &mut part)?;
        self.finish(part, &before);
        if may_fail {
            self.state.join(&before);
        }
        self.run(inner)
    }

    fn test_words(&mut self, simple: &Simple, part: &mut Part) -> Parsed<Vec<Arg>> {
        let arg = |word: &Word| {
            let unknown = Arg { known: Known::OneWord, ..Arg::unknown(&word.source) };
            Ok(match self.value(word, part)? {
                Some(text) => Arg { text, known: Known::Yes, ..unknown },
                None => unknown,
            })
        };
        simple.words.iter().map(arg).collect()
    }

    /// `is_plain` says that a rule for the program alone may allow the part.
    fn invoke(
        &mut self,
        args: &[Arg],
        is_plain: bool,
        is_piped: bool,
        part: &mut Part,
    ) -> Parsed<Vec<Inner>> {
        let (mut args, mut is_wrapped) = (Cow::from(args), false);
        while !args.is_empty() {
            self.spend(args.iter().map(|arg| STEP / 8 + arg.text.len()).sum())?;
            spell(&args, is_plain, part);
            let Some(wrapped) =
                programs::unwrap(&args, |name, value| variables::is_passable(name, Some(value)))
            else {
                break;
            };
            (args, is_wrapped) = (wrapped.into(), true);
        }
        let before = is_wrapped.then(|| self.state.clone());
        let inner = if args.is_empty() || self.builtin(&args, part) {
            Vec::new()
        } else {
            programs::describe(&args, is_piped && !is_wrapped, part)
        };
        // `command cd` changes the folder, and `nice cd` does not.
        if let Some(before) = before {
            self.state.join(&before);
        }
        Ok(inner)
    }

    /// What a program such as `sudo` or `bash -c` goes on to run.
    fn run(&mut self, inner: Vec<Inner>) -> Parsed<()> {
        let was_inner = mem::replace(&mut self.is_inner, true);
        for inner in inner {
            self.nested(|walker| walker.maybe(|walker| walker.run_one(inner)))?;
        }
        self.is_inner = was_inner;
        Ok(())
    }

    fn run_one(&mut self, inner: Inner) -> Parsed<()> {
        self.state.variables.clear();
        match inner {
            Inner::Script(text) => self.script(&text),
            Inner::Command(args) => {
                let (before, mut part) =
                    (self.state.clone(), Part { text: joined(&args), ..Part::default() });
                let inner = self.invoke(&args, true, false, &mut part)?;
                self.finish(part, &before);
                self.run(inner)
            }
            Inner::Unknown(text) => {
                self.parts.push(Part {
                    text,
                    nature: Nature::Acts,
                    starts: vec![String::new()],
                    is_inner: true,
                    ..Part::default()
                });
                Ok(())
            }
        }
    }
}

/// Adds the ways in which rules may speak of these words.
fn spell(args: &[Arg], is_plain: bool, part: &mut Part) {
    let written: Vec<_> = args.iter().filter_map(|arg| arg.written.as_deref()).collect();
    // A wrapper may end in the middle of what one word expands to.
    if is_plain && args[0].written.is_some() {
        let is_whole = |at: usize| args.get(at + 1).is_none_or(|next| next.written.is_some());
        let unquoted = args.iter().enumerate().filter_map(|(at, arg)| {
            let is_bare = arg.known == Known::Yes
                && is_whole(at)
                && !arg.text.is_empty()
                && !arg.text.contains(char::is_whitespace);
            arg.written.as_ref().map(|written| if is_bare { &arg.text } else { written }.clone())
        });
        part.words = unquoted.collect();
        part.spellings.extend([part.words.join(" "), written.join(" ")]);
    }
    part.aliases.extend([written.join(" "), joined(args)]);
    for args in programs::plain_forms(args) {
        part.aliases.push(joined(&args));
        if let Some(unknown) = args.iter().position(|arg| !arg.is_known()) {
            part.starts.push(args[..unknown].iter().flat_map(|arg| [&arg.text, " "]).collect());
        }
    }
}

fn joined(args: &[Arg]) -> String {
    args.iter().map(|arg| &*arg.text).collect::<Vec<_>>().join(" ")
}
