//! One thing that a command line runs, and what that does.

use std::path::PathBuf;
use std::rc::Rc;

use crate::glob::Glob;
use crate::programs::git;

#[derive(Debug, Default)]
pub struct Part {
    /// As it was written.
    pub text: String,
    pub nature: Nature,
    pub accesses: Vec<Access>,
    /// What an allow rule may match: the text with or without quotes and harmless wrappers.
    pub spellings: Vec<String>,
    /// What else a deny or ask rule may match: the text with every disguise taken off.
    pub aliases: Vec<String>,
    /// The text up to a word that is known only when it runs, if there is one.
    pub starts: Vec<String>,
    /// The words that a suggested rule may begin with. None if only the whole text would do.
    pub words: Vec<String>,
    /// Only a rule without wildcards allows it, as with `find -exec`.
    pub needs_exact_rule: bool,
    /// Run by another part, such as `sudo`, whose approval covers it.
    pub is_inner: bool,
}

#[derive(Debug, Default, PartialEq)]
pub enum Nature {
    #[default]
    Reads,
    Acts,
    /// Why it cannot be taken to only read.
    Unclear(String),
}

#[derive(Debug, Clone)]
pub enum Access {
    Path(Touch, PathBuf),
    /// Reads all that is under a path or, given globs, the files with such names.
    Search(PathBuf, Rc<[Glob]>),
    Git(PathBuf, git::Prints),
    UnknownRead,
    UnknownWrite,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Touch {
    /// Learns names, sizes and dates, but no content.
    List,
    Read,
    /// Reads a file, or the files in a folder through any links, as `diff` does.
    Compare,
    /// Has a word that may be a path, and may do anything with it.
    Mention,
    /// By a redirection.
    Write,
    /// By a program such as `tee`.
    Change,
    /// With all that is inside it.
    Remove,
}

/// A word as a program gets it.
#[derive(Debug, Clone, Default)]
pub struct Arg {
    /// As written, if it is not known.
    pub text: String,
    pub known: Known,
    /// The word that it comes from. Of several that come from one word, only the first has it.
    pub written: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Known {
    #[default]
    Yes,
    /// A match of a glob.
    Globbed,
    /// Only that it is one word.
    OneWord,
    No,
}

impl Arg {
    pub fn unknown(text: &str) -> Self {
        Self { text: text.into(), known: Known::No, written: Some(text.into()) }
    }

    pub fn is_known(&self) -> bool {
        matches!(self.known, Known::Yes | Known::Globbed)
    }
}

impl Part {
    pub fn unparsed(text: &str, why: &str) -> Self {
        Self {
            text: text.trim().into(),
            nature: Nature::Unclear(format!("cannot be followed, since it has {why}")),
            accesses: vec![Access::UnknownRead, Access::UnknownWrite],
            aliases: vec![text.trim().into()],
            starts: vec![String::new()],
            ..Self::default()
        }
    }

    /// Keeps the first reason against its only reading.
    pub fn doubt(&mut self, why: impl Into<String>) {
        if self.nature == Nature::Reads {
            self.nature = Nature::Unclear(why.into());
        }
    }

    pub fn touch(&mut self, touch: Touch, path: &str) {
        self.accesses.push(Access::Path(touch, path.into()));
    }

    pub fn only_reads(&self) -> bool {
        let writes = |access: &Access| {
            matches!(access, Access::Path(Touch::Write, _) | Access::UnknownWrite)
        };
        self.nature == Nature::Reads && !self.accesses.iter().any(writes)
    }
}
