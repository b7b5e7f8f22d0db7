//! The tables and examples of settings, against the schema and the real loader.

use std::fs;

use serde_json::{Value, json};
use tandem_agent::ports::configuration::Loaded;
use tandem_harness::Project;
use tandem_host::settings::{Chosen, SettingsFiles};
use tandem_host::{Places, Stance};

use crate::page::{PAGES, Row, words_in_code};
use crate::{Names, assert_none, differences, keys, project, schema, source, tandem};

const OWN: &str = "../home/.config/tandem/settings.json";
const CLAUDES: &str = "../home/.claude/settings.json";
const MANAGED: &str = "../system/etc/tandem/managed-settings.json";
/// Their JSON is an editor's, or a message.
const OTHER_JSON: [&str; 4] = ["acp", "install", "protocol", "vscode"];

/// Each key with its page and row. `.ask` after `permissions.deny` is `permissions.ask`.
fn listed() -> Vec<(String, &'static str, &'static Row)> {
    let mut all = Vec::new();
    for page in PAGES.iter() {
        for row in page.rows(&["Key", "", "Default"]) {
            let section = row[0].codes[0].rsplit_once('.').unwrap_or_default().0;
            let full =
                |key: &String| format!("{}{key}", if key.starts_with('.') { section } else { "" });
            all.extend(row[0].codes.iter().map(|key| (full(key), &*page.name, row)));
        }
    }
    all
}

/// The keys under `object`. One that has a row of its own is not looked into.
fn real_keys(schema: &Value, object: &Value, start: &str, listed: &Names) -> Names {
    let below = |name: String| {
        let (key, own) = (format!("{start}{name}"), &object["properties"][&name]);
        let target = [own, &own["anyOf"][0]].into_iter().find_map(|it| it["$ref"].as_str());
        match target.and_then(|to| schema.pointer(&to[1..])) {
            Some(inner) if inner["properties"].is_object() && !listed.contains(&key) => {
                real_keys(schema, inner, &format!("{key}."), listed)
            }
            _ => Names::from([key]),
        }
    };
    keys(&object["properties"]).filter(|name| name != "$schema").flat_map(below).collect()
}

/// With this file alone. Nothing is started, so an example may name any address.
fn load(project: &Project, file: &str, text: &str) -> Loaded {
    project.write(file, text);
    let places = Places {
        home: project.home(),
        config: project.home().join(".config/tandem"),
        data: project.data(),
        system: project.path("../system"),
    };
    let chosen = Chosen { source: "test", values: Value::Null };
    let loaded = SettingsFiles::load(&places, &project.root(), chosen, Stance::Neutral).1;
    fs::remove_file(project.path(file)).unwrap();
    loaded
}

fn with(mut settings: Value, key: &str, value: Value) -> String {
    *key.split('.').fold(&mut settings, |object, name| &mut object[name]) = value;
    settings.to_string()
}

#[test]
fn the_committed_schema_is_the_generated_one() {
    let is_current = tandem(&project(), &["schema"]) == source("docs/settings.schema.json");
    assert!(is_current, "Run: target/debug/tandem schema > docs/settings.schema.json");
}

#[test]
fn every_key_has_a_row() {
    let (schema, listed) = (schema("schema"), listed().into_iter().map(|it| it.0).collect());
    let real = real_keys(&schema, &schema, "", &listed);
    assert_none(differences("the table of keys in docs/settings.md", &listed, &real));
}

#[test]
fn every_key_inside_an_entry_is_named() {
    let (schema, named) = (schema("schema"), words_in_code());
    let complaints = keys(&schema["$defs"]).flat_map(|entry| {
        let missing = &Names::from_iter(keys(&schema["$defs"][&entry]["properties"])) - &named;
        differences(&format!("the page that describes {entry}"), &Names::new(), &missing)
    });
    assert_none(complaints);
}

#[test]
fn setting_a_key_to_its_listed_default_changes_nothing() {
    let (project, mut complaints) = (project(), Vec::new());
    let outcome = |text: &str| {
        let Loaded { mut settings, problems } = load(&project, MANAGED, text);
        // These two stand for their defaults while they are empty.
        settings.prompt.style.get_or_insert("default".to_owned());
        settings.models.llama_server.retain(|word| word != "llama-server");
        format!("{settings:?} {problems:?}")
    };
    for (key, page, row) in listed() {
        let [default] = &row[2].codes[..] else { continue };
        let default = serde_json::from_str(default).unwrap_or(json!(default));
        // The other keys of the sandbox count only beside this one.
        let is_dependent = key.starts_with("sandbox.") && key != "sandbox.enabled";
        let base = if is_dependent { json!({"sandbox": {"enabled": true}}) } else { json!({}) };
        if outcome(&with(base.clone(), &key, default)) != outcome(&base.to_string()) {
            complaints.push(format!("Correct the default of `{key}` in {page}."));
        }
    }
    assert_none(complaints);
}

#[test]
fn the_keys_marked_as_shared_are_those_read_from_claude_codes_files() {
    let (project, mut complaints) = (project(), Vec::new());
    for (key, page, row) in listed() {
        // It fits no key, so a file that is read for the key complains. Unknown modes are let be.
        let wrong = if key == "permissions.defaultMode" { json!("plan") } else { json!([[-0.5]]) };
        let loaded = load(&project, CLAUDES, &with(json!({}), &key, wrong));
        let is_read = !loaded.problems.is_empty() || loaded.settings.mode.name() == "plan";
        if is_read != (row[1].text == "✓") {
            let verb = if is_read { "Add" } else { "Remove" };
            complaints.push(format!("{verb} the ✓ of `{key}` in {page}."));
        }
    }
    assert_none(complaints);
}

#[test]
fn every_example_loads_without_a_complaint() {
    let (project, mut complaints, mut seen) = (project(), Vec::new(), 0);
    let is_other = |name: &str| OTHER_JSON.iter().any(|other| name == format!("docs/{other}.md"));
    for page in PAGES.iter().filter(|page| !is_other(&page.name)) {
        for block in page.blocks.iter().filter(|block| block.language.starts_with("json")) {
            // As if each variable were set.
            let problems = load(&project, OWN, &block.text.replace("${", "{")).problems;
            let complaint =
                |(_, text)| format!("An example in {} does not load: {text}", page.name);
            complaints.extend(problems.into_iter().map(complaint));
            seen += 1;
        }
    }
    assert_none(complaints);
    assert!(seen >= 10, "only {seen} examples were found");
}
