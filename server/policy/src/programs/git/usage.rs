//! What one use of a reading subcommand prints, going by its arguments.

use super::subcommands::{LOOKS, PATCHING, SUMMARIES, Shows};
use super::{Content, Prints};
use crate::listed;
use crate::programs::options::{Flag, Options};
use crate::shell::{Arg, Nature, Part, Touch};

const HARMLESS_SETTINGS: [&str; 7] =
    ["user.", "core.", "branch.", "init.", "commit.", "pull.", "push."];

pub struct Use<'a> {
    /// One word, or two as in `stash show`.
    pub name: Vec<&'a str>,
    pub args: &'a [Arg],
    pub options: Options<'a>,
}

impl Use<'_> {
    pub fn prints(&self, shows: Shows, part: &mut Part) -> Prints {
        let options = &self.options;
        if let Some(doubt) = &options.doubt {
            part.doubt(doubt);
        }
        let prints = match shows {
            Shows::Names if self.name == ["status"] && options.has("-v --verbose") => {
                Prints::UnknownFiles
            }
            Shows::Names => Prints::Nothing,
            Shows::NamesIf(listing) => self.names(listing, part),
            Shows::Settings => self.settings(part),
            Shows::Lines => {
                self.operands().iter().for_each(|path| part.touch(Touch::Read, path));
                Prints::Files(Content::default())
            }
            Shows::Object if options.has("-t -s -e") && options.doubt.is_none() => Prints::Nothing,
            Shows::Object => {
                self.files(self.operands().pop().into_iter().collect(), Vec::new(), true)
            }
            Shows::Matches => self.matches(),
            Shows::Patch | Shows::History => self.patch(shows == Shows::Patch, part),
        };
        match prints {
            Prints::Files(_) if options.doubt.is_some() => Prints::UnknownFiles,
            _ => prints,
        }
    }

    fn names(&self, listing: &str, part: &mut Part) -> Prints {
        if !self.options.operands.is_empty() && !self.options.has(listing) {
            part.nature = Nature::Acts;
        }
        let shows_urls =
            self.options.has("-v --verbose") || self.operands().contains(&"show".into());
        if self.name == ["remote"] && shows_urls { Prints::Settings } else { Prints::Nothing }
    }

    fn settings(&self, part: &mut Part) -> Prints {
        let may_set =
            self.name == ["config"] && !self.options.has("-l --list --get --get-all --get-regexp");
        let is_harmless = |key: &str| HARMLESS_SETTINGS.iter().any(|start| key.starts_with(start));
        match self.options.operands[..] {
            // Without a dot it is a subcommand, such as `edit`.
            [key] if may_set && !key.text.contains('.') => part.nature = Nature::Acts,
            [_, _, ..] if may_set => part.nature = Nature::Acts,
            [key] if !self.options.has("--get-regexp") && is_harmless(&key.text) => {}
            _ => return Prints::Settings,
        }
        Prints::Nothing
    }

    fn matches(&self) -> Prints {
        let (options, mut revisions) = (&self.options, self.revisions());
        if options.has("-l -L -q --name-only --files-with-matches --files-without-match") {
            return Prints::Nothing;
        } else if !options.has("-e") && revisions.is_empty() {
            return Prints::UnknownFiles;
        }
        let paths = self.operands().split_off(revisions.len());
        revisions.drain(..usize::from(!options.has("-e")));
        // With no match git fails, and then every file that it searches is considered.
        let mut every = ["grep", "-l", "-z", "--full-name", "-e", ""].map(String::from).to_vec();
        every.extend(options.has("--cached").then(|| "--cached".into()));
        every.extend(
            revisions
                .iter()
                .cloned()
                .chain(options.before_dashes.map(|_| "--".into()))
                .chain(paths),
        );
        self.files(revisions, vec![self.probe("-l -z --full-name --no-color"), every], false)
    }

    fn patch(&self, by_default: bool, part: &mut Part) -> Prints {
        if self.name == ["diff"] {
            // Given a path outside the repository, it compares plain files.
            let outside = self
                .operands()
                .into_iter()
                .filter(|path| path.starts_with('/') || path.contains("../"));
            outside.for_each(|path| part.touch(Touch::Compare, &path));
        }
        let is_patch = self.options.has(PATCHING)
            || (by_default && !self.options.has(SUMMARIES))
            || !self.args.iter().all(Arg::is_known);
        // `show` prints a file that it is given, summary or not.
        let prints_objects = self.name == ["show"];
        let probes = match self.name[..] {
            _ if !is_patch && !prints_objects => return Prints::Nothing,
            _ if !is_patch => Vec::new(),
            // As in `-sp`: it cannot be left out of the probe, where it would silence the names.
            _ if self
                .options
                .flags
                .iter()
                .any(|f| listed(SUMMARIES, &f.name) && !self.is_alone(f)) =>
            {
                return Prints::UnknownFiles;
            }
            ["diff"] | ["stash", "show"] => vec![self.probe("--name-status -z --no-relative")],
            _ => vec![self.probe("--name-status -z --no-relative --format=")],
        };
        self.files(self.revisions(), probes, prints_objects)
    }

    fn is_alone(&self, flag: &Flag) -> bool {
        self.args[flag.at].text.split('=').next() == Some(&flag.name)
    }

    /// The same command, made to name the files instead.
    fn probe(&self, added: &str) -> Vec<String> {
        let is_dropped = |flag: &&Flag| {
            self.is_alone(flag) && (listed(LOOKS, &flag.name) || listed(SUMMARIES, &flag.name))
        };
        let dropped: Vec<_> =
            self.options.flags.iter().filter(is_dropped).map(|flag| flag.at).collect();
        let kept =
            self.args.iter().enumerate().filter(|(at, _)| dropped.binary_search(at).is_err());
        let start = self.name.iter().copied().chain(added.split(' '));
        start.chain(kept.map(|(_, arg)| &*arg.text)).map(String::from).collect()
    }

    fn files(
        &self,
        objects: Vec<String>,
        probes: Vec<Vec<String>>,
        prints_objects: bool,
    ) -> Prints {
        let has_dashes = self.options.before_dashes.is_some();
        Prints::Files(Content { objects, probes, prints_objects, has_dashes })
    }

    fn operands(&self) -> Vec<String> {
        self.options.operands.iter().map(|arg| arg.text.clone()).collect()
    }

    /// The operands before `--`, which may be paths too.
    fn revisions(&self) -> Vec<String> {
        let mut operands = self.operands();
        operands.truncate(self.options.before_dashes.unwrap_or(usize::MAX));
        operands
    }
}
