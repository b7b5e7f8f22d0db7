//! Second checkouts of the project, in which a conversation or an agent works apart from the
//! person's files.

pub mod bring;
mod git;
mod hooks;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::conversation::Record;
use crate::prompt::texts::fill;
use crate::services::Services;
use crate::session::Session;
use crate::turn::Turn;
use crate::{checks, lock};

const LONGEST_NAME: usize = 40;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Worktree {
    pub name: String,
    /// These two are resolved: its top, and the folder that it is a copy of.
    pub path: PathBuf,
    pub original: PathBuf,
    /// The commit that it started from. A hook's may have none.
    base: Option<String>,
    maker: Maker,
    /// The edit tools have written in it, so its ignored files may be work too.
    is_edited: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Maker {
    Git {
        branch: String,
    },
    /// With a number that stands for its files as they were.
    Hook {
        stamp: u64,
    },
}

impl Worktree {
    /// The project may be a subfolder of its repository.
    pub fn counterpart(&self, root: &Path) -> PathBuf {
        let inside = root.strip_prefix(&self.original).unwrap_or(Path::new(""));
        self.path.components().chain(inside.components()).collect()
    }

    /// The person may have removed it.
    fn exists(&self, services: &Services) -> bool {
        services.ports.disk.stamp(&self.path).is_some()
    }

    /// For the model.
    pub fn whereabouts(&self) -> String {
        format!(
            "The worktree {} is kept in {}. ApplyWorktree(name) brings its changes into the project.",
            self.name,
            self.describe()
        )
    }

    fn describe(&self) -> String {
        match &self.maker {
            Maker::Git { branch } => format!("{}, on the branch {branch}", self.path.display()),
            Maker::Hook { .. } => self.path.display().to_string(),
        }
    }
}

/// Those of the conversation and its agents that are still there.
pub fn all(session: &Session) -> Vec<Worktree> {
    lock(&session.root().conversation).worktrees.clone()
}

pub fn find(session: &Session, name: &str) -> Result<Worktree, String> {
    let all = all(session);
    let names = Vec::from_iter(all.iter().map(|tree| tree.name.as_str())).join(", ");
    let others = if all.is_empty() { "nor any other".to_owned() } else { format!("only {names}") };
    let found = all.into_iter().find(|tree| tree.name == name);
    found.ok_or_else(|| format!("There is no worktree {name}, {others}."))
}

/// The one that a conversation works in.
pub fn current(session: &Session) -> Option<Worktree> {
    let own = session.lineage().find(|session| !session.is_out_of_sight())?;
    let name = lock(&own.conversation).worktree.clone()?;
    all(session).into_iter().find(|tree| tree.name == name)
}

/// Whether a file is of the project as a conversation sees it: not in another's checkout.
pub fn is_at_hand(turn: &Turn, path: &Path) -> bool {
    let (workspace, own) = (&turn.services.workspace, current(&turn.session));
    match all(&turn.session).into_iter().find(|tree| path.starts_with(&tree.path)) {
        Some(holder) => own == Some(holder),
        None if own.is_some() && path.starts_with(workspace.root()) => false,
        None => turn.services.counts_as_project(path),
    }
}

/// Moves the conversation into a worktree, new or kept. Returns what the model must know.
pub async fn enter(turn: &Turn, name: &str) -> Result<String, String> {
    let Turn { services, session, .. } = turn;
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    if !is_plain || !(1..=LONGEST_NAME).contains(&name.len()) {
        return Err(format!("{name} cannot name a worktree. Use letters, digits and dashes."));
    }
    let tree = match find(session, name) {
        Ok(kept) if kept.exists(services) => kept,
        _ => {
            let tree = match hooks::create(turn, name).await? {
                Some(tree) => tree,
                None => git::create(services, name).await?,
            };
            session.root().store(Record::Worktree(tree.clone()))?;
            tree
        }
    };
    move_to(session, Some(name))?;
    let folder = tree.counterpart(&services.workspace.root());
    Ok(fill(services.texts().worktree, [("folder", &folder.to_string_lossy())]))
}

/// Before an agent's turn. One whose worktree has gone gets another, never the project itself.
pub async fn ensure(turn: &Turn, own: Option<&str>) -> Result<(), String> {
    let last = lock(&turn.session.conversation).worktree.clone();
    let is_there = current(&turn.session).is_some_and(|tree| tree.exists(&turn.services));
    match own.or(last.as_deref()).filter(|_| !is_there) {
        Some(name) => turn.session.store(Record::Note { text: enter(turn, name).await? }),
        None => Ok(()),
    }
}

/// Moves the conversation back, and removes the worktree if it holds no work. Says what became of it.
pub async fn leave(turn: &Turn) -> Result<String, String> {
    let Turn { services, session, .. } = turn;
    let tree = current(session).ok_or("You are in no worktree.")?;
    move_to(session, None)?;
    checks::name_roots(services, Some(&tree));
    let (name, place) = (&tree.name, tree.describe());
    Ok(match remove_if_unchanged(turn, &tree).await {
        Ok(true) => format!("The worktree {name} was unchanged, and is removed."),
        Ok(false) => {
            let hint = format!(
                "The worktree {name} is kept in {place}. /worktrees apply {name} brings its changes here for review."
            );
            services.events.notice(crate::Level::Info, hint);
            tree.whereabouts()
        }
        Err(cause) => {
            format!("The worktree {name} is kept in {place}, as it could not be removed: {cause}")
        }
    })
}

async fn remove_if_unchanged(turn: &Turn, tree: &Worktree) -> Result<bool, String> {
    let Turn { services, session, .. } = turn;
    let is_typed_in =
        services.workspace.overlay().iter().any(|(path, _)| path.starts_with(&tree.path));
    let is_in_use = session.crew.working().iter().any(|member| {
        member.is_in(&tree.name)
            && session.agent().is_none_or(|own| own.badge.id != member.badge.id)
    }) || session.tasks.has_running(session);
    let is_removed = match &tree.maker {
        _ if is_typed_in || is_in_use => false,
        Maker::Git { branch } => git::remove_if_unchanged(services, tree, branch).await?,
        Maker::Hook { .. } if tree.is_edited => false,
        Maker::Hook { stamp } => hooks::remove_if_unchanged(turn, tree, *stamp).await?,
    };
    if is_removed {
        session.root().store(Record::WorktreeRemoved { name: tree.name.clone() })?;
    }
    Ok(is_removed)
}

pub fn note_edit(session: &Session, path: &Path) -> std::io::Result<()> {
    let first =
        all(session).into_iter().find(|tree| !tree.is_edited && path.starts_with(&tree.path));
    first.map_or(Ok(()), |tree| {
        session.root().record(Record::Worktree(Worktree { is_edited: true, ..tree }))
    })
}

pub fn move_to(session: &Session, worktree: Option<&str>) -> Result<(), String> {
    *lock(&session.shell_folder) = None;
    session.store(Record::Moved { worktree: worktree.map(str::to_owned) })
}

/// `/worktrees`.
pub async fn command(services: &std::sync::Arc<Services>, words: &str) -> Result<String, String> {
    let trees = services.session().map(|session| all(&session)).unwrap_or_default();
    match Vec::from_iter(words.split_whitespace())[..] {
        [] if trees.is_empty() => Ok("This conversation has no worktrees.".to_owned()),
        [] => Ok(Vec::from_iter(
            trees.iter().map(|tree| format!("{}: {}", tree.name, tree.describe())),
        )
        .join("\n")),
        ["apply", name] => bring::for_person(services, name).await,
        _ => Err("It is /worktrees or /worktrees apply NAME.".to_owned()),
    }
}
