//! Where settings come from.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tandem_policy::{Rank, Source};

use crate::platform::{CLAUDE_MANAGED, MANAGED};
use crate::{Places, resolve};

/// What the editor or the command line chose. It outranks all files but the managed ones.
pub struct Chosen {
    /// Names it in messages.
    pub source: &'static str,
    pub values: Value,
}

pub struct Origin {
    pub source: Source,
    /// In place of a file.
    pub chosen: Option<Chosen>,
    /// A file of Claude Code's, whose other keys are not ours to judge.
    pub is_foreign: bool,
    pub root: PathBuf,
}

impl Origin {
    pub fn file(&self) -> Option<&Path> {
        self.source.file.as_deref()
    }

    pub fn name(&self) -> String {
        self.chosen.as_ref().map_or_else(|| self.source.to_string(), |c| c.source.to_owned())
    }

    /// It holds only servers, and so no restriction.
    pub fn is_mcp_file(&self) -> bool {
        self.file().is_some_and(|file| file.ends_with(super::mcp::FILE))
    }

    pub fn is_plugin_index(&self) -> bool {
        self.file().is_some_and(|file| file.ends_with(crate::places::PLUGIN_INDEX))
    }

    pub fn is_projects(&self) -> bool {
        matches!(self.source.rank, Rank::Project | Rank::Local)
    }
}

/// From the lowest rank to the highest.
pub fn all(places: &Places, root: &Path, chosen: Chosen) -> Vec<Origin> {
    let origin = |rank, file, anchor: &Path| Origin {
        source: Source { rank, file, anchor: real(anchor) },
        chosen: None,
        is_foreign: false,
        root: root.to_owned(),
    };
    let own = |rank, file, anchor: &Path| origin(rank, Some(file), anchor);
    let foreign =
        |rank, file, anchor: &Path| Origin { is_foreign: true, ..own(rank, file, anchor) };
    let given = |rank, chosen| Origin { chosen: Some(chosen), ..origin(rank, None, root) };
    let variable = |source, key: &str| {
        let value = std::env::var(source).ok().filter(|value| !value.is_empty());
        Chosen { source, values: json!({key: value}) }
    };
    let claude = places.home.join(".claude");

    let mut all = vec![
        foreign(Rank::User, places.plugins(), root),
        foreign(Rank::User, claude.join("settings.json"), &claude),
        own(Rank::User, places.config.join("settings.json"), &places.config),
        given(Rank::User, variable("TANDEM_MODEL", "model")),
    ];
    // In the home folder, `.claude/settings.json` is the user's.
    let users: Vec<_> = all.iter().filter_map(Origin::file).map(real).collect();
    all.push(foreign(Rank::Project, root.join(super::mcp::FILE), root));
    for (rank, name) in [(Rank::Project, "settings.json"), (Rank::Local, "settings.local.json")] {
        let file = root.join(".claude").join(name);
        if !users.contains(&real(&file)) {
            all.push(foreign(rank, file, root));
        }
        all.push(own(rank, root.join(".tandem").join(name), root));
    }
    all.push(given(Rank::CommandLine, chosen));
    all.push(given(Rank::CommandLine, variable("TANDEM_SUBAGENT_MODEL", "subagentModel")));
    let managed = claude_managed(&places.system);
    all.extend(managed.into_iter().map(|file| foreign(Rank::Managed, file, root)));
    all.push(own(Rank::Managed, places.system.join(MANAGED).join("managed-settings.json"), root));
    all
}

fn claude_managed(system: &Path) -> Vec<PathBuf> {
    let folder = system.join(CLAUDE_MANAGED);
    let parts = fs::read_dir(folder.join("managed-settings.d")).into_iter().flatten().flatten();
    let is_part = |name: &str| name.ends_with(".json") && !name.starts_with('.');
    let parts = parts.filter(|part| is_part(&part.file_name().to_string_lossy()));
    let mut files: Vec<_> = parts.map(|part| part.path()).collect();
    files.sort();
    files.insert(0, folder.join("managed-settings.json"));
    files
}

pub fn real(path: &Path) -> PathBuf {
    resolve(Path::new("/"), path).unwrap_or_else(|_| path.to_owned())
}
