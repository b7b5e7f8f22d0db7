//! What this editor can do, and what the server offers it.

use serde_json::json;
use tandem_agent::workspace::Habits;
use tandem_host::Stance;
use tandem_text::Unit;
use tower_lsp_server::gen_lsp_types::*;

use super::commands::COMMANDS;
use super::extensions::PROTOCOL;

/// These split lines at LF alone, whatever LSP says.
const LINE_FEED_EDITORS: [&str; 3] = ["neovim", "helix", "eglot"];

#[derive(Clone, Copy)]
pub struct Abilities {
    pub habits: Habits,
    pub has_plugin: bool,
    pub stance: Stance,
    pub shows_progress: bool,
    /// Neovim applies an edit for version 0 unchecked. Others would refuse the 1 sent instead.
    pub ignores_version_zero: bool,
    /// Neovim says yes to an edit that it skips.
    pub claims_stale_edits: bool,
    /// Helix moves to any document that it is shown, even in the middle of typing.
    pub always_takes_focus: bool,
}

impl Abilities {
    pub fn of(params: &InitializeParams) -> Result<Self, String> {
        let ClientCapabilities { general, window, experimental, .. } = &params.capabilities;
        let offered = general.iter().filter_map(|general| general.position_encodings.as_ref());
        let units: Vec<_> = offered.flatten().filter_map(unit).collect();
        let unit = if units.contains(&Unit::Utf8) { Some(&Unit::Utf8) } else { units.first() };
        let name = params.client_info.as_ref().map(|client| client.name.to_lowercase());
        let protocol = experimental.as_ref().and_then(|all| all["tandem"]["protocol"].as_u64());
        if let Some(other) = protocol.filter(|protocol| *protocol != PROTOCOL) {
            return Err(format!(
                "The plugin speaks protocol {other} and this tandem speaks {PROTOCOL}. Update the older one."
            ));
        }
        Ok(Self {
            ignores_version_zero: name.as_deref() == Some("neovim"),
            claims_stale_edits: name.as_deref() == Some("neovim"),
            always_takes_focus: name.as_deref() == Some("helix"),
            habits: Habits {
                unit: unit.copied().unwrap_or(Unit::Utf16),
                stray_cr_is_text: name
                    .is_some_and(|name| LINE_FEED_EDITORS.contains(&name.as_str())),
            },
            has_plugin: protocol.is_some(),
            stance: match experimental.as_ref().and_then(|all| all["tandem"]["trusted"].as_bool()) {
                Some(true) => Stance::EditorTrusts,
                Some(false) => Stance::EditorRefuses,
                None => Stance::Neutral,
            },
            shows_progress: window.as_ref().and_then(|window| window.work_done_progress)
                == Some(true),
        })
    }

    pub fn offer(&self) -> InitializeResult {
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::Incremental),
            save: Some(Save::Bool(true)),
            ..Default::default()
        };
        let folders = WorkspaceFoldersServerCapabilities {
            supported: Some(true),
            change_notifications: Some(ChangeNotifications::Bool(true)),
        };
        let commands = COMMANDS.map(str::to_owned).into();
        let capabilities = ServerCapabilities {
            position_encoding: Some(match self.habits.unit {
                Unit::Utf8 => PositionEncodingKind::UTF8,
                Unit::Utf16 => PositionEncodingKind::UTF16,
                Unit::Utf32 => PositionEncodingKind::UTF32,
            }),
            text_document_sync: Some(TextDocumentSync::Options(sync)),
            completion_provider: Some(CompletionOptions {
                trigger_characters: Some(vec!["@".into(), "/".into()]),
                ..Default::default()
            }),
            code_action_provider: Some(CodeActionProvider::Bool(true)),
            execute_command_provider: Some(ExecuteCommandOptions {
                commands,
                ..Default::default()
            }),
            workspace: Some(WorkspaceOptions {
                workspace_folders: Some(folders),
                ..Default::default()
            }),
            experimental: Some(json!({"tandem": {"protocol": PROTOCOL}})),
            ..Default::default()
        };
        let version = Some(env!("CARGO_PKG_VERSION").to_owned());
        InitializeResult {
            capabilities,
            server_info: Some(ServerInfo { name: "tandem".into(), version }),
        }
    }
}

fn unit(encoding: &PositionEncodingKind) -> Option<Unit> {
    match encoding {
        PositionEncodingKind::UTF8 => Some(Unit::Utf8),
        PositionEncodingKind::UTF16 => Some(Unit::Utf16),
        PositionEncodingKind::UTF32 => Some(Unit::Utf32),
        PositionEncodingKind::Custom(_) => None,
    }
}
