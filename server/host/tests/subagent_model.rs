//! A variable can only be set for another process, so the test runs itself again with it.

use std::process::Command;
use std::{env, fs};

use serde_json::json;
use tandem_host::settings::{Chosen, SettingsFiles};
use tandem_host::{Places, Stance};

const VARIABLE: &str = "TANDEM_SUBAGENT_MODEL";

#[test]
fn the_variable_outranks_a_project_and_the_editor() {
    let scratch = tempfile::tempdir().unwrap();
    let [home, config, data, system, root] =
        ["home", "config", "data", "system", "project"].map(|name| scratch.path().join(name));
    fs::create_dir_all(root.join(".tandem")).unwrap();
    fs::write(root.join(".tandem/settings.json"), r#"{"subagentModel": "project"}"#).unwrap();
    let chosen = Chosen { source: "options", values: json!({"subagentModel": "editor"}) };
    let places = Places { home, config, data, system };
    let settings = SettingsFiles::load(&places, &root, chosen, Stance::TrustsRun).1.settings;
    if let Ok(model) = env::var(VARIABLE) {
        return assert_eq!(settings.subagent_model, Some(model));
    }
    assert_eq!(settings.subagent_model.as_deref(), Some("editor"));
    let again = Command::new(env::current_exe().unwrap()).env(VARIABLE, "haiku").output().unwrap();
    assert!(again.status.success(), "{again:?}");
}
