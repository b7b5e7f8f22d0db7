//! The commands that change the shell itself, and so the meaning of what follows.

use std::path::Path;

use super::state::tidy;
use super::syntax::is_name;
use super::walk::Walker;
use super::{Arg, Part, Touch, variables};
use crate::listed;

const SET_VARIABLES: &str =
    "read export declare typeset local readonly unset let mapfile readarray getopts source . wait";

impl Walker<'_> {
    /// Follows the command's effect on the shell. True if it has no other.
    pub fn builtin(&mut self, args: &[Arg], part: &mut Part) -> bool {
        let is_known = args.iter().all(Arg::is_known);
        let words: Vec<&str> = args.iter().map(|arg| &*arg.text).collect();
        match words[..] {
            ["cd"] => self.enter(self.home, part),
            ["cd" | "pushd", folder] | ["cd", "--", folder]
                if is_known && !folder.starts_with(['-', '+']) =>
            {
                self.enter(folder.as_ref(), part);
            }
            ["cd" | "pushd" | "popd", ..] => {
                self.state.is_lost = true;
                part.doubt("goes to a folder that is known only when it runs");
            }
            ["break" | "continue", ..] => {
                self.jumps.get_or_insert_with(|| self.state.clone()).join(&self.state);
            }
            ["set", _, ..] if words[1..].iter().all(|word| is_strictness(word)) => {}
            ["read", "-r", ref names @ ..] | ["read", ref names @ ..]
                if names.iter().all(|name| is_name(name)) =>
            {
                names
                    .iter()
                    .chain(&["REPLY"][..usize::from(names.is_empty())])
                    .for_each(|name| self.assign(name, None, part));
            }
            ["export", _, ..]
                if is_known && words[1..].iter().all(|word| is_harmless_export(word)) =>
            {
                self.state
                    .variables
                    .retain(|name, _| !words.iter().any(|word| word.starts_with(name)));
            }
            [name, ..] => {
                self.state.is_unusual |= matches!(name, "shopt" | "set")
                    || (listed(SET_VARIABLES, name)
                        && words.iter().any(|word| {
                            variables::changes_expansion(word.split('=').next().unwrap_or_default())
                        }));
                if listed(SET_VARIABLES, name)
                    || !args[0].is_known()
                    || words.starts_with(&["printf", "-v"])
                {
                    self.state.variables.clear();
                }
                return false;
            }
            [] => {}
        }
        true
    }

    fn enter(&mut self, folder: &Path, part: &mut Part) {
        let joined = self.state.folders[0].join(folder);
        // Bash takes `link/..` by its text, unless that leads nowhere.
        let (by_text, is_folder) =
            (tidy(&joined), |path: &Path| self.surroundings.list(path).is_some());
        part.touch(Touch::List, &tidy(folder).to_string_lossy());
        let mut after = self.state.clone();
        after.is_lost = (after.is_lost && folder.is_relative()) || after.is_unusual;
        after.folders = vec![by_text.clone()];
        let climbs = folder.iter().any(|name| name == "..");
        if !is_folder(&by_text) || (climbs && !is_folder(&joined)) {
            // It fails, unless an earlier part makes the folder.
            after.folders.extend(climbs.then(|| self.surroundings.resolve(&joined)).flatten());
            after.join(&self.state);
        }
        self.state = after;
    }
}

/// An argument of `set -euo pipefail`.
fn is_strictness(word: &str) -> bool {
    listed("pipefail errexit nounset xtrace", word)
        || word
            .strip_prefix(['-', '+'])
            .is_some_and(|flags| !flags.is_empty() && flags.chars().all(|c| "euxo".contains(c)))
}

fn is_harmless_export(word: &str) -> bool {
    word.split_once('=')
        .is_some_and(|(name, value)| name != "IFS" && variables::is_passable(name, Some(value)))
}
