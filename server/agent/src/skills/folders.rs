//! Where skills and commands are looked for. Of two with one name, the earlier counts.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tandem_policy::Rank;

use super::Plugin;
use crate::prompt::instructions::{Reach, markdown_files};
use crate::services::Services;

/// A project's folders of skills, agents and styles. The earlier outranks the later.
pub const HOLDERS: [&str; 2] = [".tandem", ".claude"];

#[derive(Clone)]
pub struct Place {
    pub name: String,
    pub file: PathBuf,
    pub home: Home,
}

#[derive(Clone, PartialEq)]
pub enum Home {
    Managed,
    User,
    /// The folder that holds `.tandem` or `.claude`.
    Project(PathBuf),
    Plugin(Arc<Plugin>),
    /// These two with their text.
    CommandLine(String),
    BuiltIn(&'static str),
}

impl Place {
    pub fn built_in<const N: usize>(texts: [(&str, &'static str); N]) -> [Self; N] {
        texts.map(|(name, text)| Self {
            name: name.into(),
            file: name.into(),
            home: Home::BuiltIn(text),
        })
    }
}

impl Home {
    pub fn reach(&self) -> Reach {
        match self {
            Self::Project(folder) => Reach::Project(Some(folder.clone())),
            _ => Reach::Anywhere,
        }
    }
}

impl fmt::Display for Home {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Managed => "managed",
            Self::User => "user",
            Self::Project(_) => "project",
            Self::Plugin(_) => "plugin",
            Self::CommandLine(_) => "command line",
            Self::BuiltIn(_) => "built in",
        })
    }
}

/// The folders between the roots and the `touched` files count too.
pub async fn all(services: &Services, touched: &BTreeSet<PathBuf>) -> Vec<Place> {
    let (settings, roots) = (services.settings(), services.workspace.roots());
    let mut places = Vec::<Place>::new();
    for (rank, folder) in settings.prompt.own_folders.iter().rev() {
        let home = if *rank == Rank::Managed { Home::Managed } else { Home::User };
        places.extend(inside(services, folder, home).await);
    }
    for folder in of_projects(services) {
        places.extend(of_project(services, &folder).await);
    }
    for folder in subfolders(&roots, touched) {
        for mut place in of_project(services, &folder).await {
            // Two packages may each have their own `deploy`.
            if places.iter().any(|other| other.name == place.name) {
                let package = folder.file_name().unwrap_or_default().to_string_lossy();
                place.name = format!("{package}:{}", place.name);
            }
            places.push(place);
        }
    }
    for plugin in &settings.plugins {
        places.extend(plugin.skills.iter().map(|(name, file)| Place {
            name: format!("{}:{name}", plugin.name),
            file: file.clone(),
            home: Home::Plugin(plugin.clone()),
        }));
    }
    let texts = services.texts();
    places.extend(Place::built_in([
        ("review", texts.skill_review),
        ("commit", texts.skill_commit),
        ("debug", texts.skill_debug),
        ("simplify", texts.skill_simplify),
    ]));
    places
}

/// Whether one of `files` may be a skill, or lies in a subfolder that may have some.
pub fn are_near(services: &Services, files: &[PathBuf]) -> bool {
    let may_be_one =
        |file: &PathBuf| file.iter().any(|name| name == "skills" || name == "commands");
    let has_some = |folder: &PathBuf| {
        HOLDERS.iter().any(|name| services.ports.disk.stamp(&folder.join(name)).is_some())
    };
    files.iter().any(may_be_one)
        || subfolders(&services.workspace.roots(), files).iter().any(has_some)
}

/// The folders whose `.tandem` and `.claude` count from the start.
pub fn of_projects(services: &Services) -> Vec<PathBuf> {
    let roots = services.workspace.roots();
    let above = roots.iter().flat_map(|root| up_to_repository(services, root));
    above.chain(services.settings().additional_folders.clone()).collect()
}

/// The root, and its parents as far as the top of its repository.
fn up_to_repository(services: &Services, root: &Path) -> Vec<PathBuf> {
    let disk = &services.ports.disk;
    let is_top = |folder: &Path| disk.stamp(&folder.join(".git")).is_some();
    // Anyone can leave a file in `/tmp`.
    let is_private = |folder: &&Path| disk.mode(folder).is_some_and(|mode| mode & 0o002 == 0);
    let parents = root.ancestors().take_while(is_private).position(is_top).unwrap_or(0);
    root.ancestors().take(parents + 1).map(Path::to_owned).collect()
}

fn subfolders<'a>(
    roots: &[PathBuf],
    files: impl IntoIterator<Item = &'a PathBuf>,
) -> BTreeSet<PathBuf> {
    let is_below = |path: &&Path| roots.iter().any(|root| path.starts_with(root) && root != path);
    let above = files.into_iter().flat_map(|file| file.ancestors().skip(1).take_while(is_below));
    // Trust in a project is no trust in what its dependencies ship.
    let is_dependency = |path: &Path| path.iter().any(|name| name == "node_modules");
    above.filter(|folder| !is_dependency(folder)).map(Path::to_owned).collect()
}

async fn of_project(services: &Services, folder: &Path) -> Vec<Place> {
    let mut places = Vec::new();
    for name in HOLDERS {
        places.extend(inside(services, &folder.join(name), Home::Project(folder.into())).await);
    }
    places
}

async fn inside(services: &Services, folder: &Path, home: Home) -> Vec<Place> {
    let disk = &services.ports.disk;
    let (skills, commands) = (folder.join("skills"), folder.join("commands"));
    let mut found = Vec::new();
    if disk.stamp(&skills).is_some() {
        let mut names = disk.list(&skills).await.unwrap_or_default();
        names.sort();
        for name in names.iter().filter(|name| !name.starts_with('.')) {
            let name = name.trim_end_matches('/');
            let files = ["SKILL.md", "skill.md"].map(|file| skills.join(name).join(file));
            let file = files.into_iter().find(|file| disk.stamp(file).is_some());
            found.extend(file.map(|file| (name.to_owned(), file)));
        }
    }
    if disk.stamp(&commands).is_some() {
        for file in markdown_files(services, commands.clone(), &home.reach()).await {
            let name = file.strip_prefix(&commands).unwrap_or(&file).with_extension("");
            found.push((name.to_string_lossy().replace('/', ":"), file));
        }
    }
    let place = |(name, file): (String, PathBuf)| Place {
        name: name.replace(char::is_whitespace, "-"),
        file,
        home: home.clone(),
    };
    found.into_iter().map(place).collect()
}
