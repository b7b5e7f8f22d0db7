//! The specifier of a `Bash` rule.

use std::borrow::Cow;

use crate::glob::Glob;

#[derive(Debug, PartialEq)]
pub struct CommandPattern {
    whole: Glob,
    /// `ls *` also matches `ls` alone.
    alone: Option<Glob>,
    /// The text before the first wildcard.
    head: String,
    /// Whether it has an operator, and so can only match a command line as a whole.
    pub is_compound: bool,
}

impl CommandPattern {
    pub fn new(specifier: &str) -> Self {
        let text = plain_parentheses(specifier);
        let stem = text.strip_suffix(":*").or_else(|| text.strip_suffix(" *"));
        let whole = match stem {
            // No space follows in `./scripts/:*` or `make TARGET=:*`.
            Some(stem) if stem.ends_with(['/', '=', ':']) && text.ends_with(":*") => {
                Glob::stars(&format!("{stem}*"))
            }
            Some(stem) => Glob::stars(&format!("{stem} *")),
            None => Glob::stars(&text),
        };
        Self {
            head: whole.head(),
            whole,
            alone: stem.map(Glob::stars),
            is_compound: text.contains(['|', '&', ';', '>', '<']),
        }
    }

    /// The specifier that matches this text and no other.
    pub fn escape(text: &str) -> String {
        text.replace('*', "\\*")
    }

    pub fn matches(&self, command: &str) -> bool {
        let command = plain_parentheses(command);
        self.whole.matches(&command)
            || self.alone.as_ref().is_some_and(|alone| alone.matches(&command))
    }

    /// Whether a command that starts like this could go on to match.
    pub fn may_follow(&self, start: &str) -> bool {
        self.head.starts_with(start)
    }

    pub fn head(&self) -> &str {
        &self.head
    }

    pub fn is_exact(&self) -> bool {
        self.whole.is_literal()
    }

    pub fn matches_everything(&self) -> bool {
        self.head.is_empty() && self.whole.matches("")
    }
}

/// Settings files often have the parentheses inside a rule escaped.
fn plain_parentheses(text: &str) -> Cow<'_, str> {
    if text.contains('\\') {
        text.replace("\\(", "(").replace("\\)", ")").into()
    } else {
        text.into()
    }
}
