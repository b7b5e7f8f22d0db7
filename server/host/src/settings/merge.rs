//! Folds the sources into one [`Settings`], and decides what a project's files may say.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tandem_agent::hooks::{Handler, Hook};
use tandem_agent::{SaveBeforeCommands, Settings};
use tandem_policy::{Mode, Rank, Verdict, is_protected};

use super::origin::{Origin, real};
use super::parsed::Parsed;
use crate::resolve;
use crate::trust::{Entry, Gate};

const FOREIGN_VARIABLES: [&str; 5] =
    ["ANTHROPIC_", "AWS_BEARER_", "CLAUDE_CODE_", "DISABLE_", "OTEL_"];

/// Who may set a value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum By {
    Anyone,
    /// A project only once it is trusted.
    Trusted,
    /// No project.
    Person,
    Managed,
}

pub struct Merged {
    pub settings: Settings,
    /// Each with the file that it is about.
    pub warnings: Vec<(Option<PathBuf>, String)>,
}

/// One source, on its way in.
pub(super) struct Intake<'a, 'g> {
    pub origin: &'a Origin,
    pub parsed: &'a Parsed,
    pub root: &'a Path,
    pub gate: &'a mut Gate<'g>,
    warnings: &'a mut Vec<(Option<PathBuf>, String)>,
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
        intake.prompt(&mut settings.prompt);
        intake.hook_limits(&mut limits);
        settings.plugins.extend(parsed.plugins.iter().cloned());
        if origin.source.rank == Rank::User {
            users = settings.clone();
        }
    }
    let disabled: Vec<_> =
        sources.iter().flat_map(|(_, p)| &p.layer.disabled_mcpjson_servers).collect();
    // What counts of the lists depends on switches of any rank.
    for &(origin, parsed) in sources {
        let mut intake = Intake { origin, parsed, root, gate, warnings: &mut warnings };
        intake.rules(&mut settings);
        intake.hooks(&mut settings, &limits);
        intake.mcp_servers(&mut settings, &disabled);
    }
    settings.has_only_managed_hooks = limits.only_managed;
    if settings.forbids_bypass && settings.mode == Mode::BypassPermissions {
        settings.mode = Mode::Default;
        let text = "The settings switch off bypassPermissions, so the mode is default.";
        warnings.push((None, text.to_owned()));
    }
    Merged { settings, warnings }
}

#[derive(Default)]
struct HookLimits {
    no_managed: bool,
    only_managed: bool,
    /// A project needs no trust to switch off its own.
    no_projects: bool,
}

impl Intake<'_, '_> {
    /// A project may set freely whatever is no looser than in the `users` own settings.
    fn values(&mut self, all: &mut Settings, users: &Settings) {
        let layer = &self.parsed.layer;
        let (permissions, sandbox) = (&layer.permissions, &layer.sandbox);
        let unless = |is_free: bool, by| if is_free { By::Anyone } else { by };

        self.set(&mut all.model, "model", &layer.model, |_| By::Trusted);
        self.models(&mut all.models);
        self.set(&mut all.small_model, "smallModel", &layer.small_model, |_| By::Trusted);
        self.set(&mut all.fallback_model, "fallbackModel", &layer.fallback_model, |_| By::Trusted);
        self.set(&mut all.effort, "effort", &layer.effort, |_| By::Trusted);
        self.set(&mut all.mode, "permissions.defaultMode", &permissions.default_mode, |mode| {
            match mode {
                Mode::Auto | Mode::BypassPermissions => By::Person,
                _ => unless(*mode <= users.mode, By::Trusted),
            }
        });
        self.set(&mut all.sandbox.is_enabled, "sandbox.enabled", &sandbox.enabled, |on| {
            unless(*on == users.sandbox.is_enabled, By::Trusted)
        });
        self.set(&mut all.are_hooks_off, "disableAllHooks", &layer.disable_all_hooks, |off| {
            unless(*off == users.are_hooks_off, By::Trusted)
        });
        let (key, value) = ("saveBeforeCommands", &layer.save_before_commands);
        self.set(&mut all.save_before_commands, key, value, |save| {
            unless(eagerness(*save) <= eagerness(users.save_before_commands), By::Person)
        });
        self.set(
            &mut all.attach_active_file,
            "attachActiveFile",
            &layer.attach_active_file,
            |on| unless(*on <= users.attach_active_file, By::Person),
        );
        self.set(&mut all.max_budget_usd, "maxBudgetUsd", &layer.max_budget_usd, |usd| {
            unless(users.max_budget_usd.is_none_or(|most| *usd <= most), By::Person)
        });
        self.set(&mut all.has_memory, "memory", &layer.memory, |on| {
            unless(*on <= users.has_memory, By::Person)
        });
        let timeout = layer.command_timeout_ms.map(Duration::from_millis);
        self.set(&mut all.command_timeout, "commandTimeoutMs", &timeout, |_| By::Anyone);
        let (key, value) =
            ("allowManagedPermissionRulesOnly", &layer.allow_managed_permission_rules_only);
        self.set(&mut all.has_only_managed_rules, key, value, |_| By::Managed);
        all.forbids_bypass |= permissions.disable_bypass_permissions_mode.is_some();

        let (more, writable) =
            (&permissions.additional_directories, &sandbox.filesystem.allow_write);
        all.additional_folders.extend(self.folders(
            "permissions.additionalDirectories",
            self.root,
            more,
        ));
        let anchor = &self.origin.source.anchor;
        all.sandbox.writable.extend(self.folders(
            "sandbox.filesystem.allowWrite",
            anchor,
            writable,
        ));
        self.plans_folder(all);
        for (name, value) in &layer.env {
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let is_valid = !name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0');
            // Another tool's file keeps that tool's own keys and switches there.
            let is_theirs = self.origin.is_foreign
                && FOREIGN_VARIABLES.iter().any(|start| name.starts_with(start));
            if !is_valid {
                self.warn("env", &format!("{name:?} cannot be a variable"));
            } else if !is_theirs && self.admit(self.entry(format!("env {name}={value}"))) {
                all.env.insert(name.clone(), value);
            }
        }
        self.memory_directory(all);
        for (name, server) in &layer.lsp_servers {
            let mut detail = self.parsed.document.value("lspServers")[name].clone();
            detail.sort_all_objects();
            let entry = self.entry(format!("language server {name}: {}", server.command.join(" ")));
            if server.command.is_empty()
                || self.admit(entry.covering(detail.to_string().as_bytes()))
            {
                all.lsp_servers.insert(name.clone(), server.clone());
            }
        }
    }

    pub fn set<T: Clone, S: From<T>>(
        &mut self,
        slot: &mut S,
        key: &str,
        value: &Option<T>,
        by: impl FnOnce(&T) -> By,
    ) {
        let Some(value) = value else { return };
        let written = self.parsed.document.value(key);
        match by(value) {
            By::Managed if self.origin.source.rank != Rank::Managed => {
                self.warn(key, "it counts only in the managed settings");
            }
            By::Person if self.origin.is_projects() => {
                self.warn(key, &format!("{written} is ignored, as a project cannot choose it"));
            }
            By::Trusted if !self.admit(self.entry(format!("{key} {written}"))) => {}
            _ => *slot = value.clone().into(),
        }
    }

    /// Trust is for where they lead, which a link can change.
    fn folders(&mut self, key: &str, base: &Path, paths: &[PathBuf]) -> Vec<PathBuf> {
        let folders = paths.iter().filter_map(|path| resolve(base, path).ok());
        folders.filter(|path| self.admit(self.entry(format!("{key} {}", path.display())))).collect()
    }

    fn plans_folder(&mut self, all: &mut Settings) {
        let Some(path) = &self.parsed.layer.plans_directory else { return };
        let is_guarded = |folder: &Path| {
            all.own_files.iter().any(|own| folder.starts_with(own))
                || folder.strip_prefix(self.root).is_ok_and(is_protected)
        };
        match resolve(self.root, path).ok().filter(|folder| folder.starts_with(self.root)) {
            None => self.warn("plansDirectory", "it is ignored, as it leads out of the project"),
            Some(folder) if is_guarded(&folder) => {
                self.warn("plansDirectory", "it is ignored, as that folder is protected");
            }
            folder => all.plans_folder = folder,
        }
    }

    /// An editor's options may come from a project's files, so they do not count either.
    fn memory_directory(&mut self, all: &mut Settings) {
        let Some(path) = &self.parsed.layer.memory_directory else { return };
        let why = match resolve(Path::new("/"), path) {
            _ if !matches!(self.origin.source.rank, Rank::User | Rank::Managed) => {
                "it counts only in the user's or the managed settings"
            }
            Ok(folder) if path.is_absolute() || path.starts_with("~") => {
                return all.memory_directory = Some(folder);
            }
            _ => "it is ignored, as it must be a path that starts with / or ~/",
        };
        self.warn("memoryDirectory", why);
    }

    fn rules(&mut self, all: &mut Settings) {
        let may_allow = !all.has_only_managed_rules || self.origin.source.rank == Rank::Managed;
        for rule in &self.parsed.rules {
            let entry = allow_entry(self.origin, &rule.to_string());
            if rule.verdict() != Verdict::Allow || (may_allow && self.admit(entry)) {
                all.rules.push(rule.clone());
            }
        }
    }

    fn hook_limits(&mut self, limits: &mut HookLimits) {
        let layer = &self.parsed.layer;
        let only = &layer.allow_managed_hooks_only;
        self.set(&mut limits.only_managed, "allowManagedHooksOnly", only, |_| By::Managed);
        match (self.origin.source.rank, layer.disable_all_hooks) {
            (Rank::Managed, Some(off)) => limits.no_managed = off,
            (Rank::Project | Rank::Local, Some(off)) => limits.no_projects = off,
            _ => {}
        }
    }

    fn hooks(&mut self, all: &mut Settings, limits: &HookLimits) {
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

    pub fn entry(&self, what: String) -> Entry {
        Entry::new(self.origin.file().unwrap_or(self.root), what)
    }

    fn admit(&mut self, entry: Entry) -> bool {
        !self.origin.is_projects() || self.gate.admit(entry)
    }

    pub fn warn(&mut self, key: &str, cause: &str) {
        let text = self.parsed.document.problem(key, cause);
        self.warnings.push((self.origin.source.file.clone(), text));
    }
}

pub fn allow_entry(origin: &Origin, rule: &str) -> Entry {
    Entry::new(origin.file().unwrap_or(&origin.source.anchor), format!("allow {rule}"))
}

fn eagerness(save: SaveBeforeCommands) -> u8 {
    match save {
        SaveBeforeCommands::Never => 0,
        SaveBeforeCommands::Ask => 1,
        SaveBeforeCommands::Always => 2,
    }
}
