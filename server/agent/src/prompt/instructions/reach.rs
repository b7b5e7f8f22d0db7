//! Which files may go into a prompt with no one asked. A cloned repository must not be able to
//! send the person's other files to the model, by a link or by an import.

use std::path::{Path, PathBuf};

use tandem_policy::{Mode, Policy};

use crate::services::Services;

const LARGEST_FILE: usize = 1 << 20;

#[derive(Clone, PartialEq)]
pub enum Reach {
    /// For the person's own files.
    Anywhere,
    /// The project, what a rule allows, and the folder above the project that the file came from.
    Project(Option<PathBuf>),
}

impl Reach {
    /// The real path, or why it is out of bounds.
    pub fn admit(&self, services: &Services, path: &Path) -> Result<PathBuf, String> {
        let real = services.workspace.resolve(path).map_err(|error| error.to_string())?;
        // A mode is leave for what the model does, not for what a repository asks.
        let policy = Policy { mode: Mode::Default, ..services.policy() };
        let screen = policy.screen();
        if screen.hides(path) || screen.hides(&real) {
            return Err("a rule keeps it from being read, or it is a likely secret".to_owned());
        }
        let Self::Project(above) = self else { return Ok(real) };
        if real.iter().any(|name| name.eq_ignore_ascii_case(".git")) {
            return Err("it is one of git's own files, which can hold credentials".to_owned());
        }
        let is_near = services.workspace.is_in_project(&real)
            || above.as_ref().is_some_and(|folder| real.starts_with(folder));
        if !is_near && !policy.may_read(&real) {
            let rule = format!("Read(/{})", real.display());
            return Err(format!("it leads outside the project. The allow rule {rule} lets it in"));
        }
        Ok(real)
    }

    /// The real path and the text. `None` if there is no such file.
    pub async fn read(
        &self,
        services: &Services,
        path: &Path,
    ) -> Result<Option<(PathBuf, String)>, String> {
        let real = self.admit(services, path)?;
        let file = services.workspace.read(&real).await.map_err(|error| error.to_string())?;
        if file.text().len() > LARGEST_FILE {
            return Err(format!("it is larger than {} MiB", LARGEST_FILE >> 20));
        }
        let text = tandem_text::with_only_line_feeds(file.text());
        Ok(file.exists().then_some((real, text)))
    }
}
