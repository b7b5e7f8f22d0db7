//! Asks git which files a command would print.

use std::path::{Path, PathBuf};

use crate::Surroundings;
use crate::shell::tidy;

/// Each costs a run of git.
const MOST_OBJECTS: usize = 16;

#[derive(Debug, Clone, Default)]
pub struct Content {
    /// Operands that may be commits, files or `REV:path`.
    pub objects: Vec<String>,
    /// Commands that name the files. The first that succeeds counts.
    pub probes: Vec<Vec<String>>,
    /// Whether it prints an object as it is, and so of a folder only the names.
    pub prints_objects: bool,
    pub has_dashes: bool,
}

impl Content {
    /// Where the files are, or would be, in the working tree. `None` if that cannot be found out.
    pub fn paths(&self, folder: &Path, surroundings: &dyn Surroundings) -> Option<Vec<PathBuf>> {
        let mut names: Vec<_> =
            self.objects.iter().filter(|name| name.contains(':')).cloned().collect();
        // Git refuses a name that is both a file and a revision, unless `--` follows.
        let ends = self.objects.iter().flat_map(|object| ends(object)).filter(|end| !is_head(end));
        let in_doubt: Vec<_> = ends
            .filter(|end| {
                self.has_dashes || self.probes.is_empty() || !surroundings.exists(&folder.join(end))
            })
            .collect();
        if in_doubt.len() > MOST_OBJECTS {
            return None;
        }
        let mut files = 0;
        for object in in_doubt {
            files += usize::from(self.is_file(object, folder, surroundings)?);
        }
        if !self.probes.is_empty() && (files == 0 || files < self.objects.len()) {
            let output = self.probes.iter().find_map(|probe| surroundings.git(folder, probe))?;
            names.extend(output.split('\0').map(|name| name.trim_start_matches('\n').to_string()));
        }
        located(names, folder, surroundings)
    }

    /// Whether it is a file or folder rather than a commit. `None` if its path cannot be told.
    fn is_file(
        &self,
        object: &str,
        folder: &Path,
        surroundings: &dyn Surroundings,
    ) -> Option<bool> {
        let kind = |object: &str| run(folder, &["cat-file", "-t", object], surroundings);
        let revision = object.split_once(':').map(|(revision, _)| revision);
        let found = if revision.is_some() { kind(object) } else { kind(&format!("{object}^{{}}")) };
        match found.as_deref().map(str::trim) {
            // The path in `ID:path` starts at the top only if the id is that of a commit.
            Some("blob") => revision
                .filter(|id| is_head(id) || kind(&format!("{id}^{{commit}}")).is_some())
                .map(|_| true),
            Some("tree") => self.prints_objects.then_some(true),
            None if self.probes.is_empty() && !surroundings.exists(&folder.join(object)) => None,
            _ => Some(false),
        }
    }
}

/// Both ends of a range, or the one name.
fn ends(object: &str) -> Vec<&str> {
    let ends = object.split("..").map(|end| end.trim_start_matches(['.', '^']));
    if object.contains("..") && !object.contains("../") {
        ends.chain(object.contains(':').then_some(object)).collect()
    } else {
        vec![object.trim_start_matches('^')]
    }
}

/// `HEAD`, an ancestor of it, or the empty name that stands for it or for the index.
fn is_head(name: &str) -> bool {
    let is_ancestry = |rest: &str| rest.chars().all(|c| c.is_ascii_digit() || "~^".contains(c));
    name.is_empty() || name.strip_prefix("HEAD").is_some_and(is_ancestry)
}

/// The files that an earlier `git add` or `git commit` in the same command could bring in.
pub fn pending(folder: &Path, surroundings: &dyn Surroundings) -> Option<Vec<PathBuf>> {
    let output = run(
        folder,
        &["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"],
        surroundings,
    )?;
    located(
        output.split('\0').filter_map(|entry| Some(entry.get(3..)?.to_string())).collect(),
        folder,
        surroundings,
    )
}

/// Whether a setting holds a password or token. True if that cannot be found out.
pub fn has_credentials(folder: &Path, surroundings: &dyn Surroundings) -> bool {
    let holds_one = |line: &str| {
        let (key, value) = line.split_once('=').unwrap_or((line, ""));
        is_credential(key, value)
    };
    run(folder, &["config", "--list"], surroundings)
        .is_none_or(|settings| settings.lines().any(holds_one))
}

/// Whether this setting of git's holds a password or token.
pub fn is_credential(key: &str, value: &str) -> bool {
    let (key, value) = (key.to_lowercase(), value.to_lowercase());
    let has_user = |url: &str| {
        url.split('/').next().is_some_and(|host| host.contains('@') && !host.starts_with("git@"))
    };
    // The middle of a key is a name, such as that of a branch.
    let name = key.rsplit('.').next().unwrap_or_default();
    [&key, &value].iter().any(|text| text.split("://").skip(1).any(has_user))
        || ["token", "pass", "secret", "header", "apikey", "cookie"]
            .iter()
            .any(|word| name.contains(word))
        || value.contains("password=")
}

/// A name starts at the top of the repository, after any `REV:`, unless it starts with a dot.
fn located(
    mut names: Vec<String>,
    folder: &Path,
    surroundings: &dyn Surroundings,
) -> Option<Vec<PathBuf>> {
    names.retain(|name| !name.is_empty());
    names.sort();
    names.dedup();
    if names.is_empty() {
        return Some(Vec::new());
    }
    let top = PathBuf::from(
        run(folder, &["rev-parse", "--show-toplevel"], surroundings)?.trim_end_matches('\n'),
    );
    let ends = names.iter().flat_map(|name| {
        name.match_indices(':').take(4).map(|(at, _)| &name[at + 1..]).chain([&**name])
    });
    let place = |name: &str| {
        tidy(
            &if name.starts_with("./") || name.starts_with("../") { folder } else { &top }
                .join(name),
        )
    };
    Some(ends.map(place).collect())
}

fn run(folder: &Path, args: &[&str], surroundings: &dyn Surroundings) -> Option<String> {
    surroundings.git(folder, &args.iter().map(|arg| arg.to_string()).collect::<Vec<_>>())
}
