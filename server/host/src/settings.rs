//! Reads the settings files, lowest rank first, into one [`Settings`].

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use tandem_agent::{SaveBeforeCommands, ServerConfig, Settings};
use tandem_policy::Mode;
use tandem_text::Stored;

use crate::Places;

const MANAGED: &str = "/etc/tandem/managed-settings.json";

/// What the editor or the command line chose. It outranks all files but the managed one.
pub struct Chosen {
    /// Names it in messages.
    pub source: &'static str,
    pub values: Value,
}

#[derive(Clone, Copy)]
enum Origin {
    Person,
    Project { is_trusted: bool },
}

pub struct Loaded {
    pub settings: Settings,
    /// What was ignored, and why.
    pub warnings: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Layer {
    model: Option<String>,
    permissions: Permissions,
    save_before_commands: Option<SaveBeforeCommands>,
    attach_active_file: Option<bool>,
    command_timeout_ms: Option<u64>,
    lsp_servers: BTreeMap<String, ServerConfig>,
    #[serde(flatten)]
    unknown: BTreeMap<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Permissions {
    default_mode: Option<Mode>,
    #[serde(flatten)]
    unknown: BTreeMap<String, Value>,
}

/// A file that cannot be understood is an error, since it may have held a restriction.
pub fn load(
    places: &Places,
    root: &Path,
    chosen: Chosen,
    is_trusted: bool,
) -> Result<Loaded, String> {
    let project = Origin::Project { is_trusted };
    let mut loaded = Loaded { settings: Settings::default(), warnings: Vec::new() };
    loaded.add_file(&places.config.join("settings.json"), Origin::Person)?;
    if let Some(model) = std::env::var("TANDEM_MODEL").ok().filter(|model| !model.is_empty()) {
        loaded.settings.model = Some(model);
    }
    loaded.add_file(&root.join(".tandem/settings.json"), project)?;
    loaded.add_file(&root.join(".tandem/settings.local.json"), project)?;
    loaded.add(chosen.source, chosen.values, Origin::Person)?;
    loaded.add_file(Path::new(MANAGED), Origin::Person)?;
    Ok(loaded)
}

impl Loaded {
    fn add_file(&mut self, path: &Path, origin: Origin) -> Result<(), String> {
        let source = path.display().to_string();
        let fail = |cause: &dyn std::fmt::Display| format!("{source}: {cause}");
        let Some(bytes) = crate::disk::read(path).map_err(|e| fail(&e))? else { return Ok(()) };
        let stored = Stored::decode(bytes).map_err(|e| fail(&e))?;
        let values = jsonc_parser::parse_to_serde_value(stored.text(), &Default::default());
        self.add(&source, values.map_err(|e| fail(&e))?, origin)
    }

    fn add(&mut self, source: &str, values: Value, origin: Origin) -> Result<(), String> {
        // Lua has one value for an empty list and an empty table.
        if values.is_null() || values.as_array().is_some_and(Vec::is_empty) {
            return Ok(());
        }
        let mut layer: Layer =
            serde_path_to_error::deserialize(values).map_err(|e| format!("{source}: {e}"))?;
        let nested = layer.permissions.unknown.keys().map(|key| format!("permissions.{key}"));
        for key in layer.unknown.keys().cloned().chain(nested).filter(|key| key != "$schema") {
            self.warnings.push(format!("{source}: {key} is not a setting, and has no effect."));
        }
        if let Origin::Project { is_trusted } = origin {
            if !is_trusted && !std::mem::take(&mut layer.lsp_servers).is_empty() {
                self.warnings
                    .push(format!("{source}: lspServers is ignored until this folder is trusted."));
            }
            for key in layer.keep_restrictions(&self.settings) {
                self.warnings
                    .push(format!("{source}: {key} is ignored, as a project can only restrict."));
            }
        }
        let settings = &mut self.settings;
        settings.lsp_servers.extend(layer.lsp_servers);
        settings.model = layer.model.or(settings.model.take());
        settings.mode = layer.permissions.default_mode.unwrap_or(settings.mode);
        settings.save_before_commands =
            layer.save_before_commands.unwrap_or(settings.save_before_commands);
        settings.attach_active_file =
            layer.attach_active_file.unwrap_or(settings.attach_active_file);
        settings.command_timeout =
            layer.command_timeout_ms.map_or(settings.command_timeout, Duration::from_millis);
        Ok(())
    }
}

impl Layer {
    /// Drops the values that would let the agent do more than `so_far`, and names them.
    fn keep_restrictions(
        &mut self,
        so_far: &Settings,
    ) -> impl Iterator<Item = &'static str> + use<> {
        let saves_more = |save: &mut _| match so_far.save_before_commands {
            SaveBeforeCommands::Always => false,
            SaveBeforeCommands::Ask => *save == SaveBeforeCommands::Always,
            SaveBeforeCommands::Never => *save != SaveBeforeCommands::Never,
        };
        let attaches_more = |attach: &mut bool| *attach && !so_far.attach_active_file;
        let mode = self.permissions.default_mode.take_if(|mode| *mode > so_far.mode);
        let dropped = [
            self.model.take().map(|_| "model"),
            mode.map(|_| "permissions.defaultMode"),
            self.save_before_commands.take_if(saves_more).map(|_| "saveBeforeCommands"),
            self.attach_active_file.take_if(attaches_more).map(|_| "attachActiveFile"),
        ];
        dropped.into_iter().flatten()
    }
}
