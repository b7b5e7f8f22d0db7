//! Which hooks count, and the scripts that they run.

use std::path::{Path, PathBuf};

use tandem_agent::Settings;
use tandem_agent::hooks::{Handler, Hook};
use tandem_model::{note_address, note_setting};
use tandem_policy::Rank;

use super::intake::{By, Intake};
use super::origin::real;

#[derive(Default)]
pub struct HookLimits {
    no_managed: bool,
    pub only_managed: bool,
    /// A project needs no trust to switch off its own.
    no_projects: bool,
}

impl Intake<'_, '_> {
    pub fn hook_limits(&mut self, limits: &mut HookLimits) {
        let layer = &self.parsed.layer;
        let only = &layer.allow_managed_hooks_only;
        self.set(&mut limits.only_managed, "allowManagedHooksOnly", only, |_| By::Managed);
        match (self.origin.source.rank, layer.disable_all_hooks) {
            (Rank::Managed, Some(off)) => limits.no_managed = off,
            (Rank::Project | Rank::Local, Some(off)) => limits.no_projects = off,
            _ => {}
        }
    }

    pub fn hooks(&mut self, all: &mut Settings, limits: &HookLimits) {
        let are_off = match self.origin.source.rank {
            Rank::Managed => limits.no_managed,
            Rank::Project | Rank::Local if limits.no_projects => true,
            _ => all.are_hooks_off || limits.only_managed,
        };
        for (hook, definition) in self.parsed.hooks.iter().filter(|_| !are_off) {
            let scripts = self.scripts(hook);
            let entry = self.entry(format!("hook {hook}")).covering(definition.as_bytes());
            let needs_trust =
                self.origin.is_projects() || scripts.iter().any(|s| self.is_brought_along(s));
            if !needs_trust || self.gate.admit(entry.running(&scripts)) {
                if let Handler::Http { url, headers, .. } = &hook.config.handler {
                    note_address(url);
                    headers.iter().for_each(|(name, value)| note_setting(name, value));
                }
                all.hooks.push(hook.clone());
                // Whoever can write these can run anything.
                all.own_files.extend(scripts.iter().map(|script| real(script)));
            }
        }
    }

    /// Whether the person's own hook would run this script of the project's. A word that only
    /// happens to name a file must not count, or a project could switch off the person's guards.
    pub fn is_brought_along(&self, script: &Path) -> bool {
        let Ok(inside) = script.strip_prefix(self.root) else { return false };
        let is_script = |kind: &std::ffi::OsStr| {
            ["sh", "py", "js", "mjs", "ts", "rb"].iter().any(|k| kind == *k)
        };
        !self.origin.file().is_some_and(|file| file.starts_with(self.root))
            && !inside.to_string_lossy().contains(['~', '$'])
            && (inside.iter().count() > 1 || inside.extension().is_some_and(is_script))
    }

    fn scripts(&mut self, hook: &Hook) -> Vec<PathBuf> {
        let Handler::Command { command, args, .. } = &hook.config.handler else {
            return Vec::new();
        };
        self.gate.scripts(self.root, command, args.as_deref().unwrap_or_default())
    }
}
