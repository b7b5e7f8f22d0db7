//! Folds the sources into one [`Settings`].

use std::path::{Path, PathBuf};

use tandem_agent::Settings;
use tandem_policy::{Mode, Rank};

use super::hooks::HookLimits;
use super::intake::Intake;
use super::origin::Origin;
use super::parsed::Parsed;
use crate::trust::Gate;

pub struct Merged {
    pub settings: Settings,
    /// Each with the file that it is about.
    pub warnings: Vec<(Option<PathBuf>, String)>,
}

/// `sources` are in rising rank, and `own_files` are real paths.
pub fn merge(
    sources: &[(&Origin, &Parsed)],
    root: &Path,
    own_files: Vec<PathBuf>,
    gate: &mut Gate,
) -> Merged {
    let (mut settings, mut warnings) = (Settings { own_files, ..Settings::default() }, Vec::new());
    let (mut users, mut limits) = (settings.clone(), HookLimits::default());
    for &(origin, parsed) in sources {
        let mut intake = Intake { origin, parsed, root, gate, warnings: &mut warnings };
        intake.values(&mut settings, &users);
        intake.folders(&mut settings);
        intake.env(&mut settings);
        intake.lsp_servers(&mut settings);
        intake.web_search(&mut settings);
        intake.prompt(&mut settings.prompt);
        intake.hook_limits(&mut limits);
        settings.plugins.extend(parsed.plugins.iter().cloned());
        if origin.source.rank == Rank::User {
            users = settings.clone();
        }
    }
    settings.models.withhold_keys();
    let disabled: Vec<_> =
        sources.iter().flat_map(|(_, p)| &p.layer.disabled_mcpjson_servers).collect();
    let own = sources.iter().filter(|(origin, _)| !origin.is_projects());
    let persons = own.flat_map(|(_, p)| &p.mcp_servers).map(|server| server.name.clone()).collect();
    // What counts of the lists depends on switches of any rank.
    for &(origin, parsed) in sources {
        let mut intake = Intake { origin, parsed, root, gate, warnings: &mut warnings };
        intake.rules(&mut settings);
        intake.hooks(&mut settings, &limits);
        intake.mcp_servers(&mut settings, &disabled, &persons);
    }
    settings.has_only_managed_hooks = limits.only_managed;
    if settings.forbids_bypass && settings.mode == Mode::BypassPermissions {
        settings.mode = Mode::Default;
        let text = "The settings switch off bypassPermissions, so the mode is default.";
        warnings.push((None, text.to_owned()));
    }
    Merged { settings, warnings }
}
