//! The globs that say which files a rule or a skill is about.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// Read as in `.gitignore`, with `{a,b}` too.
pub struct Globs(Gitignore);

impl Globs {
    /// Leaves out those that are wrong, and says what is wrong with each.
    pub fn new(globs: &[String]) -> (Self, Vec<ignore::Error>) {
        let (mut builder, mut faults) = (GitignoreBuilder::new("."), Vec::new());
        for glob in globs {
            let anchored = glob.strip_prefix("./").map(|rest| format!("/{rest}"));
            faults.extend(builder.add_line(None, anchored.as_ref().unwrap_or(glob)).err());
        }
        let built = builder.build().map_err(|fault| faults.push(fault));
        (Self(built.unwrap_or_else(|()| Gitignore::empty())), faults)
    }

    pub fn matches(&self, relative: &Path) -> bool {
        self.0.matched_path_or_any_parents(relative, false).is_ignore()
    }
}
