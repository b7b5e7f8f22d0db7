//! Git, which can print any file that was ever committed.

mod printed;
mod subcommands;
mod usage;

use std::path::PathBuf;

pub use printed::{Content, has_credentials, is_credential, pending};

use super::options::Options;
use crate::listed;
use crate::shell::{Access, Arg, Nature, Part, Touch};
use subcommands::{OTHER_PRINTERS, SUBCOMMANDS};
use usage::Use;

#[derive(Debug, Clone)]
pub enum Prints {
    Nothing,
    /// Settings, which may hold credentials.
    Settings,
    Files(Content),
    UnknownFiles,
}

/// Git's own options, which come before the subcommand.
pub struct Invocation<'a> {
    folder: PathBuf,
    doubt: Option<String>,
    pub rest: &'a [Arg],
}

impl<'a> Invocation<'a> {
    pub fn new(args: &'a [Arg]) -> Self {
        let harmless = "-C -P --no-pager --no-optional-locks --version";
        let table = "-P -Cc= --no-pager --no-optional-locks --version --git-dir= --work-tree= --namespace= --config-env=";
        let options = Options::leading(table, args);
        let other = options.flags.iter().find(|flag| !listed(harmless, &flag.name));
        Self {
            folder: options.values("-C").collect(),
            rest: &args[args.len() - options.operands.len()..],
            doubt: other
                .map(|flag| format!("has the option {}, which may do more than read", flag.name))
                .or(options.doubt),
        }
    }
}

pub fn describe(args: &[Arg], part: &mut Part) {
    let Invocation { folder, doubt, rest } = Invocation::new(args);
    part.accesses.push(Access::Path(Touch::List, folder.clone()));
    let first = part.accesses.len();
    let mut prints = subcommand(rest, part);
    for access in &mut part.accesses[first..] {
        if let Access::Path(_, path) = access {
            *path = folder.join(&path);
        }
    }
    if let Some(doubt) = doubt {
        part.doubt(doubt);
        if matches!(prints, Prints::Files(_)) {
            prints = Prints::UnknownFiles;
        }
    }
    part.accesses.push(Access::Git(folder, prints));
}

fn subcommand(args: &[Arg], part: &mut Part) -> Prints {
    let Some(first) = args.first() else { return Prints::Nothing };
    let find = |length: usize| {
        let name = args.get(..length)?.iter().map(|arg| &*arg.text).collect::<Vec<_>>().join("/");
        let found = SUBCOMMANDS.iter().find(|subcommand| listed(subcommand.names, &name));
        Some((found.filter(|_| !first.text.contains('/'))?, args.split_at(length)))
    };
    let Some((subcommand, (name, args))) = find(2).or_else(|| find(1)) else {
        part.nature = Nature::Acts;
        let is_interactive = listed("add checkout restore reset stash commit", &first.text)
            && args.iter().any(|arg| listed("-p --patch", &arg.text));
        return if is_interactive || !first.is_known() || listed(OTHER_PRINTERS, &first.text) {
            Prints::UnknownFiles
        } else {
            Prints::Nothing
        };
    };
    let name = name.iter().map(|arg| &*arg.text).collect();
    Use { name, args, options: Options::new(subcommand.options, args) }
        .prints(subcommand.shows, part)
}
