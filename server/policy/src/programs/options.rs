//! Reads arguments by a table of the options that are understood.
//!
//! In a table, `-abc` stands for three short options and `--name` for a long one, which may have
//! `=value` attached. `#` allows a number such as `-20`. An entry may end in:
//!
//! - `=`: takes a value
//! - `==`: takes two
//! - `<`: takes a file, which is read
//! - `?`: takes a value only if it is attached

use crate::listed;
use crate::shell::{Arg, Known};

#[derive(Default)]
pub struct Options<'a> {
    pub flags: Vec<Flag<'a>>,
    pub operands: Vec<&'a Arg>,
    /// How many operands come before `--`.
    pub before_dashes: Option<usize>,
    /// Why the arguments were not all understood.
    pub doubt: Option<String>,
}

pub struct Flag<'a> {
    pub name: String,
    pub value: Option<&'a str>,
    pub is_file: bool,
    /// Its place among the arguments.
    pub at: usize,
    /// Outside GNU, such an option and its value are operands too.
    pub follows_operand: bool,
}

impl<'a> Options<'a> {
    /// Options may come anywhere.
    pub fn new(tables: &[&str], args: &'a [Arg]) -> Self {
        Self::parse(tables, args, false)
    }

    /// Options end at the first operand, as for a program that runs another.
    pub fn leading(table: &str, args: &'a [Arg]) -> Self {
        Self::parse(&[table], args, true)
    }

    fn parse(tables: &[&str], args: &'a [Arg], stops: bool) -> Self {
        let (mut options, mut at) = (Self::default(), 0);
        while let Some(arg) = args.get(at) {
            let is_flag = arg.is_known() && arg.text.len() > 1 && arg.text.starts_with('-');
            if stops && !(is_flag && options.before_dashes.is_none()) {
                options.operands.extend(&args[at..]);
                break;
            } else if !is_flag || options.before_dashes.is_some() {
                options.operands.push(arg);
            } else if arg.text == "--" {
                options.before_dashes = Some(options.operands.len());
            } else {
                at += options.flag(tables, args, at);
            }
            at += 1;
        }
        // The order of a glob's matches is not certain, and it decides what an option applies to.
        let is_unclear = |arg: &&Arg| {
            !arg.is_known() || (arg.known == Known::Globbed && arg.text.starts_with('-'))
        };
        if let Some(arg) = args[..at.min(args.len())].iter().find(is_unclear) {
            options.doubt = Some(format!("has {}, which is known only when it runs", arg.text));
        }
        options
    }

    /// Returns how many of the following arguments are its values.
    fn flag(&mut self, tables: &[&str], args: &'a [Arg], at: usize) -> usize {
        let text = &*args[at].text;
        if text.starts_with("--") {
            let (name, value) =
                text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
            let kind = entries(tables).find(|(entry, _)| *entry == name).map(|(_, kind)| kind);
            return self.push(name.into(), kind, value, args, at);
        }
        if text[1..].bytes().all(|byte| byte.is_ascii_digit())
            && tables.iter().any(|table| listed(table, "#"))
        {
            return self.push("#".into(), Some(""), Some(&text[1..]), args, at);
        }
        for (offset, letter) in text.char_indices().skip(1) {
            let has_letter =
                |(entry, _): &(&str, &str)| !entry.starts_with("--") && entry[1..].contains(letter);
            let kind = entries(tables).find(has_letter).map(|(_, kind)| kind);
            let takes_rest = kind.is_some_and(|kind| !kind.is_empty()) || offset > 32;
            let value = Some(&text[offset + letter.len_utf8()..])
                .filter(|rest| takes_rest && !rest.is_empty());
            let taken =
                self.push(format!("-{letter}"), kind.filter(|_| offset <= 32), value, args, at);
            if takes_rest {
                return taken;
            }
        }
        0
    }

    fn push(
        &mut self,
        name: String,
        kind: Option<&str>,
        attached: Option<&'a str>,
        args: &'a [Arg],
        at: usize,
    ) -> usize {
        let taken = match kind {
            Some("==") => 2,
            Some("=" | "<") => usize::from(attached.is_none()),
            Some(_) => 0,
            None => {
                self.doubt.get_or_insert_with(|| {
                    format!("has the option {name}, which may do more than read")
                });
                0
            }
        };
        // Which of a glob's matches is the value depends on the locale.
        if taken > 0
            && args[at + 1..]
                .iter()
                .skip(1)
                .take(taken)
                .any(|arg| arg.known == Known::Globbed && arg.written.is_none())
        {
            self.doubt.get_or_insert_with(|| format!("has a glob as the value of {name}"));
        }
        let value = attached.or(args.get(at + 1).filter(|_| taken > 0).map(|arg| &*arg.text));
        let follows_operand = !self.operands.is_empty();
        self.flags.push(Flag { name, value, is_file: kind == Some("<"), at, follows_operand });
        taken
    }

    /// Whether any of these options was given.
    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|flag| listed(names, &flag.name))
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &'a str> {
        self.flags.iter().filter(|flag| listed(names, &flag.name)).filter_map(|flag| flag.value)
    }
}

/// Each entry's name and ending.
fn entries<'t>(tables: &[&'t str]) -> impl Iterator<Item = (&'t str, &'t str)> {
    let entries = tables.iter().flat_map(|table| table.split_ascii_whitespace());
    entries.map(|entry| entry.split_at(entry.trim_end_matches(['=', '<', '?']).len()))
}
