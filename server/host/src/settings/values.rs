//! The settings that are plain values, alone or by name, and who may set each.

use std::time::Duration;

use tandem_agent::ports::web::SearchConfig;
use tandem_agent::{SaveBeforeCommands, Settings};
use tandem_model::{note_setting, withhold_key};
use tandem_policy::Mode;

use super::intake::{By, Intake};

const FOREIGN_VARIABLES: [&str; 5] =
    ["ANTHROPIC_", "AWS_BEARER_", "CLAUDE_CODE_", "DISABLE_", "OTEL_"];

impl Intake<'_, '_> {
    /// A project may set freely whatever is no looser than in the `users` own settings.
    pub fn values(&mut self, all: &mut Settings, users: &Settings) {
        let layer = &self.parsed.layer;
        let (permissions, sandbox) = (&layer.permissions, &layer.sandbox);
        let unless = |is_free: bool, by| if is_free { By::Anyone } else { by };

        self.set(&mut all.model, "model", &layer.model, |_| By::Trusted);
        self.models(&mut all.models);
        self.set(&mut all.small_model, "smallModel", &layer.small_model, |_| By::Trusted);
        self.set(&mut all.fallback_model, "fallbackModel", &layer.fallback_model, |_| By::Trusted);
        self.set(&mut all.subagent_model, "subagentModel", &layer.subagent_model, |_| By::Trusted);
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
        self.set(&mut all.retention_days, "retentionDays", &layer.retention_days, |_| By::OwnFile);
        let timeout = layer.command_timeout_ms.map(Duration::from_millis);
        self.set(&mut all.command_timeout, "commandTimeoutMs", &timeout, |_| By::Anyone);
        let (key, value) =
            ("allowManagedPermissionRulesOnly", &layer.allow_managed_permission_rules_only);
        self.set(&mut all.has_only_managed_rules, key, value, |_| By::Managed);
        all.forbids_bypass |= permissions.disable_bypass_permissions_mode.is_some();
    }

    pub fn web_search(&mut self, all: &mut Settings) {
        self.set(&mut all.web_search, "webSearch", &self.parsed.layer.web_search, |_| By::OwnFile);
        if let Some(SearchConfig::Brave { key_variable, .. }) = &all.web_search {
            withhold_key(key_variable);
        }
    }

    pub fn lsp_servers(&mut self, all: &mut Settings) {
        for (name, server) in &self.parsed.layer.lsp_servers {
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

    pub fn env(&mut self, all: &mut Settings) {
        for (name, value) in &self.parsed.layer.env {
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let is_valid = !name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0');
            // Another tool's file keeps that tool's own keys and switches there.
            let is_theirs = self.origin.is_foreign
                && FOREIGN_VARIABLES.iter().any(|start| name.starts_with(start));
            if !is_valid {
                self.warn("env", &format!("{name:?} cannot be a variable"));
            } else if !is_theirs && self.admit(self.entry(format!("env {name}={value}"))) {
                note_setting(name, &value);
                all.env.insert(name.clone(), value);
            } else if !self.origin.is_projects() {
                note_setting(name, &value);
            }
        }
    }
}

fn eagerness(save: SaveBeforeCommands) -> u8 {
    match save {
        SaveBeforeCommands::Never => 0,
        SaveBeforeCommands::Ask => 1,
        SaveBeforeCommands::Always => 2,
    }
}
