//! What kind of editor a test wants: its capabilities and its habits.

use serde_json::{Value, json};

use super::Editor;
use crate::project::Project;

/// How an editor treats `workspace/applyEdit`. The constants follow real editors.
#[derive(Clone, Copy, Debug)]
pub struct Habits {
    /// The name in `clientInfo`.
    pub name: &'static str,
    pub first_version: i64,
    /// How far each change moves the version.
    pub version_step: i64,
    /// Whether an edit for version 0, or for a version still to come, is applied unchecked.
    pub lax_versions: bool,
    pub stale: Stale,
    pub report: Report,
    /// Whether a reload is a `didClose` and a `didOpen` instead of a `didChange`.
    pub reopens: bool,
}

/// The answer to an edit that is skipped because of its version.
#[derive(Clone, Copy, Debug)]
pub enum Stale {
    Refuse,
    ClaimApplied,
    Error,
}

/// When an applied edit is reported by `didChange`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Report {
    BeforeAnswer,
    AfterAnswer,
    /// With the next typing, or at [`Editor::flush`].
    Late,
    /// The answer is `applied: true`, and the edit is dropped.
    Never,
}

impl Habits {
    /// What the protocol asks of a plugin.
    pub const EXACT: Self = Self {
        name: "strict",
        first_version: 1,
        version_step: 1,
        lax_versions: false,
        stale: Stale::Refuse,
        report: Report::BeforeAnswer,
        reopens: false,
    };
    pub const NEOVIM: Self = Self {
        name: "Neovim",
        first_version: 0,
        version_step: 3,
        lax_versions: true,
        stale: Stale::ClaimApplied,
        report: Report::AfterAnswer,
        reopens: true,
    };
    pub const HELIX: Self = Self { name: "helix", first_version: 0, ..Self::EXACT };
    pub const VSCODE: Self =
        Self { name: "Visual Studio Code", report: Report::AfterAnswer, ..Self::EXACT };
    pub const EMACS: Self =
        Self { name: "Eglot", first_version: 0, stale: Stale::Error, ..Self::VSCODE };
}

/// An editor that is not yet started.
#[derive(Clone)]
#[must_use]
pub struct Setup {
    pub(super) plugin: bool,
    pub(super) progress: bool,
    pub(super) habits: Habits,
    pub(super) encodings: Vec<&'static str>,
    folders: Vec<&'static str>,
    settings: Value,
    process_id: u32,
    trusted: Option<bool>,
}

impl Setup {
    /// Standard LSP with progress, UTF-16 positions and [`Habits::EXACT`].
    pub fn plain() -> Self {
        Self {
            plugin: false,
            progress: true,
            habits: Habits::EXACT,
            encodings: Vec::new(),
            folders: vec![""],
            settings: json!({}),
            process_id: std::process::id(),
            trusted: None,
        }
    }

    /// Like [`Self::plain`], and with the `tandem/*` extensions.
    pub fn plugin() -> Self {
        Self { plugin: true, ..Self::plain() }
    }

    pub fn without_progress(self) -> Self {
        Self { progress: false, ..self }
    }

    pub fn habits(self, habits: Habits) -> Self {
        Self { habits, ..self }
    }

    /// The position encodings to offer, best first.
    pub fn encodings(self, encodings: &[&'static str]) -> Self {
        Self { encodings: encodings.into(), ..self }
    }

    /// The workspace folders, as names for [`Project::path`]. The default is `""`, the project.
    pub fn folders(self, folders: &[&'static str]) -> Self {
        Self { folders: folders.into(), ..self }
    }

    /// Sets a key of `initializationOptions`.
    pub fn setting(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.settings[key] = value.into();
        self
    }

    pub fn mode(self, mode: &str) -> Self {
        self.setting("permissions", json!({"defaultMode": mode}))
    }

    /// The editor's own word on the folder.
    pub fn trusted(self, trusted: bool) -> Self {
        Self { trusted: Some(trusted), ..self }
    }

    /// The process that the server is told is the editor.
    pub fn process_id(self, process_id: u32) -> Self {
        Self { process_id, ..self }
    }

    /// Starts `tandem lsp` and completes the handshake.
    #[track_caller]
    pub fn start(self, project: &Project) -> Editor<'_> {
        Editor::start(project, self)
    }

    pub(super) fn initialize_params(&self, project: &Project) -> Value {
        let mut capabilities = json!({
            "workspace": {
                "applyEdit": true,
                "workspaceEdit": {"documentChanges": true},
                "workspaceFolders": true,
            },
            "textDocument": {
                "synchronization": {"didSave": true},
                "publishDiagnostics": {},
                "codeAction": {
                    "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["", "quickfix"]}},
                },
            },
            "window": {"workDoneProgress": self.progress, "showDocument": {"support": true}},
        });
        if !self.encodings.is_empty() {
            capabilities["general"] = json!({"positionEncodings": self.encodings});
        }
        if self.plugin {
            capabilities["experimental"] = json!({"tandem": {"protocol": 1}});
        }
        if let Some(trusted) = self.trusted {
            capabilities["experimental"]["tandem"]["trusted"] = trusted.into();
        }
        let folder = |name: &&str| json!({"uri": folder_uri(project, name), "name": name});
        json!({
            "processId": self.process_id,
            "clientInfo": {"name": self.habits.name},
            "rootUri": self.folders.first().map(|name| folder_uri(project, name)),
            "workspaceFolders": self.folders.iter().map(folder).collect::<Vec<_>>(),
            "capabilities": capabilities,
            "initializationOptions": self.settings,
        })
    }
}

fn folder_uri(project: &Project, name: &str) -> String {
    project.uri(name).trim_end_matches('/').into()
}
