//! What a skill changes for as long as it lasts: rules, hooks, the model and the effort.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;
use tandem_model::Effort;
use tandem_policy::{Rule, Source, Verdict};

use super::fields::{Fault, Fields};
use super::{Variables, with_variables};
use crate::Settings;
use crate::hooks::{Hook, HookConfig, HookEvent};

#[derive(Clone, Default)]
pub struct Powers {
    pub allow: Vec<Rule>,
    pub deny: Vec<Rule>,
    pub hooks: Vec<SkillHook>,
    pub model: Option<String>,
    pub effort: Option<Effort>,
}

#[derive(Clone)]
pub struct SkillHook {
    pub hook: Hook,
    pub runs_once: bool,
}

#[derive(Deserialize)]
#[serde(expecting = "a matcher and its hooks")]
struct Group {
    matcher: Option<String>,
    hooks: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(flatten)]
    config: HookConfig,
    #[serde(default)]
    once: bool,
}

impl Powers {
    /// A grant that cannot be understood is left out, and the first such comes back as a warning.
    pub fn read(
        fields: &Fields,
        source: &Source,
        variables: &Variables,
        is_forked: bool,
    ) -> Result<(Self, Option<Fault>), Fault> {
        let rules = |key: &'static str, verdict| {
            fields.words(key).into_iter().map(move |text| {
                Rule::parse(&with_variables(&text, variables), verdict, source.clone())
                    .map_err(|cause| fields.fault(key, cause))
            })
        };
        let mut warnings = Vec::new();
        let allow = rules("allowed-tools", Verdict::Allow)
            .filter_map(|rule| rule.map_err(|fault| warnings.push(fault)).ok())
            .collect();
        let own = |key| fields.values.text(key).filter(|text| text != "inherit");
        let effort = own("effort").and_then(|level| {
            let effort = level.to_lowercase().parse::<Effort>();
            effort.map_err(|cause| warnings.push(fields.fault("effort", cause))).ok()
        });
        let powers = Self {
            deny: rules("disallowed-tools", Verdict::Deny).collect::<Result<_, _>>()?,
            hooks: hooks(fields, source, variables, is_forked)
                .map_err(|cause| fields.fault("hooks", cause))?,
            model: own("model"),
            allow,
            effort,
        };
        Ok((powers, warnings.into_iter().next()))
    }

    /// Takes out what the settings keep for the managed files.
    pub fn keep_allowed(&mut self, settings: &Settings, is_managed: bool) {
        self.allow.retain(|_| is_managed || !settings.has_only_managed_rules);
        self.hooks.retain(|_| !settings.are_hooks_off);
        self.hooks.retain(|_| is_managed || !settings.has_only_managed_hooks);
    }

    /// What the person is asked about, a line for each.
    pub fn grants(&self) -> Vec<String> {
        let allow = self.allow.iter().map(|rule| format!("allow {rule}"));
        let hooks = self.hooks.iter().map(|own| format!("hook {}", own.hook));
        allow.chain(hooks).chain(self.model.iter().map(|name| format!("model {name}"))).collect()
    }
}

fn hooks(
    fields: &Fields,
    source: &Source,
    variables: &Variables,
    is_forked: bool,
) -> Result<Vec<SkillHook>, String> {
    let events = match fields.values.get("hooks").filter(|value| !value.is_null()) {
        None => return Ok(Vec::new()),
        Some(events) if events.is_object() => events,
        Some(_) => return Err("expected events, each with a list. Check the indentation".into()),
    };
    let events: BTreeMap<String, Vec<Group>> =
        serde_path_to_error::deserialize(events).map_err(|error| error.to_string())?;
    let mut hooks = Vec::new();
    for (name, groups) in events {
        let event = match HookEvent::deserialize(json!(name)) {
            Ok(HookEvent::Stop) if is_forked => HookEvent::SubagentStop,
            Ok(event) => event,
            // Claude Code has more events.
            Err(_) => continue,
        };
        for Group { matcher, hooks: entries } in groups {
            for Entry { config, once } in entries {
                let hook = Hook::new(event, matcher.as_deref(), config, source.clone())?;
                hooks.push(SkillHook { hook: hook.with_variables(variables), runs_once: once });
            }
        }
    }
    Ok(hooks)
}
