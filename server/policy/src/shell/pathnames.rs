//! Globs, matched against the real folders.

use super::syntax::Parsed;
use super::walk::{STEP, Walker};
use super::{Arg, Known};
use crate::glob::Glob;

impl Walker<'_> {
    /// The matches or, as in bash, the word itself if there are none. `None` if they are not known.
    pub fn pathnames(&mut self, pattern: &str) -> Parsed<Option<Vec<Arg>>> {
        let itself = vec![Arg { text: unescape(pattern), ..Arg::default() }];
        let globs: Vec<_> = pattern.split('/').map(|name| (name, Glob::new(name))).collect();
        if ["[:", "[=", "[."]
            .iter()
            .any(|class| pattern.match_indices(class).any(|(at, _)| pattern[..at].contains('[')))
        {
            return Ok(None);
        } else if globs.iter().all(|(_, glob)| glob.is_literal()) {
            return Ok(Some(itself));
        } else if self.state.is_lost {
            return Ok(None);
        }
        let folder = self.state.folders[0].clone();
        let mut paths = vec![String::new()];
        for (at, (source, glob)) in globs.iter().enumerate() {
            let (start, slash) = (glob.head(), if at + 1 < globs.len() { "/" } else { "" });
            let mut found = Vec::new();
            for path in &paths {
                self.spend(STEP + path.len() + source.len())?;
                if glob.is_literal() {
                    found.push(format!("{path}{start}{slash}"));
                    continue;
                }
                let Some(mut names) = self.surroundings.list(&folder.join(path)) else { continue };
                self.spend(names.len() * (16 + source.len()))?;
                // Before bash 5.2, `.*` matches this too.
                names.push("..".into());
                names.retain(|name| {
                    (start.starts_with('.') || !name.starts_with('.'))
                        && (glob.matches(name) || glob.matches(&bytewise(name)))
                });
                names.sort();
                found.extend(names.iter().map(|name| format!("{path}{name}{slash}")));
            }
            paths = found;
        }
        self.spend(paths.len() * STEP)?;
        match globs.last() {
            Some(("", _)) => {
                paths.retain(|path| self.surroundings.list(&folder.join(path)).is_some())
            }
            Some((_, last)) if last.is_literal() => {
                paths.retain(|path| self.surroundings.exists(&folder.join(path)))
            }
            _ => {}
        }
        // A name that is not UTF-8 cannot be looked up again.
        if paths.iter().any(|path| path.contains(char::REPLACEMENT_CHARACTER)) {
            return Ok(None);
        }
        let matched = |text| Arg { text, known: Known::Globbed, written: None };
        Ok(Some(if paths.is_empty() { itself } else { paths.into_iter().map(matched).collect() }))
    }
}

fn unescape(pattern: &str) -> String {
    let mut chars = pattern.chars();
    std::iter::from_fn(|| chars.next().and_then(|c| if c == '\\' { chars.next() } else { Some(c) }))
        .collect()
}

/// In the C locale, `?` matches one byte of a character.
fn bytewise(name: &str) -> String {
    name.bytes().map(char::from).collect()
}
