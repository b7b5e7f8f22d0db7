//! One line of the doctor's report, with what to do about it.

use std::fmt;

use anstyle::AnsiColor::{Green, Red, Yellow};
use tandem_agent::safe_to_show;

use crate::cli::display::DIM;

const MARGIN: &str = "\n           ";

#[derive(Clone, Copy, PartialEq)]
pub enum Grade {
    Fine,
    Skipped,
    /// Tandem could do more, but nothing that was set up fails.
    Warning,
    Problem,
}

pub struct Finding {
    pub grade: Grade,
    text: String,
}

impl Finding {
    pub fn fine(text: impl Into<String>) -> Self {
        Self { grade: Grade::Fine, text: text.into() }
    }

    pub fn skipped(text: impl Into<String>) -> Self {
        Self { grade: Grade::Skipped, text: text.into() }
    }

    pub fn warning(text: impl AsRef<str>, fix: impl AsRef<str>) -> Self {
        Self { grade: Grade::Warning, ..Self::problem(text, fix) }
    }

    pub fn problem(text: impl AsRef<str>, fix: impl AsRef<str>) -> Self {
        let text = format!("{}\nFix: {}", text.as_ref().trim_end(), fix.as_ref());
        Self { grade: Grade::Problem, text }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (word, style) = match self.grade {
            Grade::Fine => ("ok", Green.on_default()),
            Grade::Skipped => ("skipped", DIM),
            Grade::Warning => ("warning", Yellow.on_default()),
            Grade::Problem => ("problem", Red.on_default().bold()),
        };
        write!(f, "  {style}{word:7}{style:#}  {}", safe_to_show(&self.text).replace('\n', MARGIN))
    }
}
