//! Gets a plugin's files from a folder or a git repository.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use super::{at, files};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// A git address, or an absolute path.
    address: String,
    /// A branch, a tag or a commit. With one, a folder counts as a repository.
    pub reference: Option<String>,
    /// Where the plugin lies inside it.
    path: PathBuf,
}

impl Source {
    pub fn new(address: &str, reference: Option<String>, path: PathBuf) -> Result<Self, String> {
        let address = match std::fs::canonicalize(address) {
            Ok(folder) if folder.is_dir() => folder.to_string_lossy().into(),
            Err(_) if address.contains(':') => address.to_owned(),
            _ => return Err(format!("{address} is neither a folder nor a git URL.")),
        };
        Ok(Self { address, reference, path: files::inside(&path)? })
    }

    /// For a plugin with no manifest.
    pub(super) fn default_name(&self) -> String {
        let whole = Path::new(&self.address).join(&self.path);
        let last = whole.file_name().unwrap_or_default().to_string_lossy();
        last.rsplit(':').next().unwrap_or_default().trim_end_matches(".git").into()
    }

    /// Without the password or token that a web address may hold.
    fn shown_address(&self) -> String {
        let public = || {
            let (scheme, rest) = self.address.split_once("://")?;
            let login = rest.split('/').next()?.rfind('@')?;
            scheme.starts_with("http").then(|| format!("{scheme}://{}", &rest[login + 1..]))
        };
        public().unwrap_or_else(|| self.address.clone())
    }

    /// Returns the revision. `scratch` is for a clone.
    pub(super) fn copy_to(&self, target: &Path, scratch: &Path) -> Result<String, String> {
        let is_folder = Path::new(&self.address).is_absolute() && !self.address.ends_with(".git");
        let (top, commit) = match is_folder && self.reference.is_none() {
            true => (Path::new(&self.address), None),
            false => (scratch, Some(self.check_out(scratch)?)),
        };
        let top = top.canonicalize().map_err(at(top))?;
        let folder = top.join(&self.path).canonicalize().ok();
        let folder = folder.filter(|folder| folder.is_dir() && folder.starts_with(&top));
        let missing = || format!("{} has no folder {}.", self.shown_address(), self.path.display());
        files::copy(&folder.ok_or_else(missing)?, target, &top)?;
        commit.map_or_else(|| files::revision(target), Ok)
    }

    fn check_out(&self, clone: &Path) -> Result<String, String> {
        std::fs::create_dir(clone).map_err(at(clone))?;
        git(clone, &["clone", "--quiet", "--no-checkout", "--", &self.address, "."])?;
        let wanted = self.reference.as_deref().unwrap_or("HEAD");
        let find = |name: &str| {
            git(
                clone,
                &["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")],
            )
        };
        let commit = find(wanted).or_else(|_| find(&format!("origin/{wanted}")));
        let commit = commit.map_err(|_| {
            format!("{} has no branch, tag or commit {wanted}.", self.shown_address())
        })?;
        git(clone, &["checkout", "--quiet", "--detach", &commit])?;
        Ok(commit)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown_address())?;
        if !self.path.as_os_str().is_empty() {
            write!(f, " ({})", self.path.display())?;
        }
        self.reference.iter().try_for_each(|reference| write!(f, " at {reference}"))
    }
}

/// Nothing of the repository's runs before the person has seen it.
fn git(folder: &Path, arguments: &[&str]) -> Result<String, String> {
    let mut git = Command::new("git");
    git.args(["-c", "core.hooksPath=/dev/null", "-c", "protocol.ext.allow=never"]).args(arguments);
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        git.env_remove(variable);
    }
    for variable in tandem_model::key_variables() {
        git.env_remove(variable);
    }
    let output = git.current_dir(folder).stdin(Stdio::null()).output();
    let output = output.map_err(|error| format!("git cannot be run: {error}"))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    match output.status.success() {
        true => Ok(text(&output.stdout)),
        false => Err(format!("git failed: {}", text(&output.stderr))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_gives_the_name_and_is_shown_without_its_token() {
        for (address, shown) in [
            ("https://me:token@example.com/a@b/kit.git", "https://example.com/a@b/kit.git"),
            ("https://token@example.com/kit/", "https://example.com/kit/"),
            ("git@example.com:kit.git", "git@example.com:kit.git"),
        ] {
            let source = Source::new(address, None, ".".into()).unwrap();
            assert_eq!((&*source.to_string(), &*source.default_name()), (shown, "kit"));
        }
    }
}
