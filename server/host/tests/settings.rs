//! Ranks, mistakes, saving and trust, on real files.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};
use tandem_agent::ports::configuration::{Configuration, Loaded};
use tandem_agent::ports::web::SearchConfig;
use tandem_agent::{Level, Settings};
use tandem_host::settings::{Chosen, SettingsFiles};
use tandem_host::{Places, Stance};
use tandem_policy::{Mode, Rank};
use tempfile::TempDir;

const USER: &str = "home/config/settings.json";
const CLAUDE_USER: &str = "home/.claude/settings.json";
const PROJECT: &str = "project/.tandem/settings.json";
const CLAUDE_PROJECT: &str = "project/.claude/settings.json";
const LOCAL: &str = "project/.tandem/settings.local.json";
const MANAGED: &str = "system/etc/tandem/managed-settings.json";

struct Machine(TempDir);

impl Machine {
    fn new() -> Self {
        let machine = Self(TempDir::new().unwrap());
        fs::create_dir(machine.path("project")).unwrap();
        machine
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn write(&self, name: &str, content: impl ToString) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content.to_string()).unwrap();
        self
    }

    fn open_in(&self, folder: &str, values: Value, stance: Stance) -> (SettingsFiles, Loaded) {
        let [home, config, data, system] =
            ["home", "home/config", "home/data", "system"].map(|name| self.path(name));
        let (places, chosen) =
            (Places { home, config, data, system }, Chosen { source: "flags", values });
        SettingsFiles::load(&places, &self.path(folder), chosen, stance)
    }

    fn open(&self, stance: Stance) -> (SettingsFiles, Loaded) {
        self.open_in("project", Value::Null, stance)
    }

    fn settings(&self) -> Settings {
        self.open(Stance::Neutral).1.settings
    }

    fn trusted(&self) -> SettingsFiles {
        let (files, loaded) = self.open(Stance::Neutral);
        files.trust(&loaded.settings.trust.fingerprint).unwrap();
        files
    }
}

fn refresh(files: &SettingsFiles) -> Loaded {
    files.reload(&files.changed())
}

fn rules(settings: &Settings) -> Vec<String> {
    settings.rules.iter().map(|rule| format!("{:?} {rule}", rule.verdict())).collect()
}

fn hooks(settings: &Settings) -> Vec<String> {
    settings.hooks.iter().map(|hook| hook.to_string().replace("Stop: ", "")).collect()
}

fn hook(command: &str) -> Value {
    json!({"Stop": [{"hooks": [{"type": "command", "command": command}]}]})
}

#[test]
fn each_source_outranks_the_one_before_and_lists_merge() {
    let machine = Machine::new();
    let claude_managed = match cfg!(target_os = "macos") {
        true => "system/Library/Application Support/ClaudeCode",
        false => "system/etc/claude-code",
    };
    let values = |at: usize| json!({"plansDirectory": format!("p{at}"), "permissions": {"deny": [format!("Bash(c{at})")]}});
    let mut flags = Value::Null;
    let sources = [
        CLAUDE_USER,
        USER,
        CLAUDE_PROJECT,
        PROJECT,
        "project/.claude/settings.local.json",
        LOCAL,
        "flags",
        &format!("{claude_managed}/managed-settings.json"),
        &format!("{claude_managed}/managed-settings.d/10-more.json"),
        MANAGED,
    ];
    for (at, source) in sources.into_iter().enumerate() {
        match source {
            "flags" => flags = values(at),
            file => _ = machine.write(file, values(at)),
        }
        let Loaded { settings, problems } =
            machine.open_in("project", flags.clone(), Stance::Neutral).1;
        assert_eq!(settings.plans_folder, Some(machine.path(&format!("project/p{at}"))));
        assert_eq!(
            (settings.rules.len(), problems, settings.trust.waiting),
            (at + 1, vec![], vec![])
        );
    }
}

#[test]
fn only_the_shared_keys_count_in_claude_codes_files() {
    let machine = Machine::new();
    let foreign = json!({
        "model": "opus", "env": {"A": "b"}, "apiKeyHelper": "x", "attachActiveFile": 3,
        "permissions": {"allow": ["Read"], "future": 1},
        "sandbox": {"network": {}, "filesystem": {"denyRead": ["/etc/x", "./y", "~/z"]}},
        "hooks": {"FutureEvent": []},
    });
    let Loaded { settings, problems } = machine.write(CLAUDE_USER, foreign).open(Stance::Neutral).1;
    assert_eq!(
        rules(&settings),
        ["Deny Read(//etc/x)", "Deny Read(/y)", "Deny Read(~/z)", "Allow Read"]
    );
    assert_ne!(settings.model.as_deref(), Some("opus"));
    // It may have been meant as a restriction.
    assert!(
        matches!(&problems[..], [(_, only)] if only.contains("sandbox.network")),
        "{problems:?}"
    );
}

#[test]
fn the_managed_switches_hold_against_all_others_and_work_nowhere_else() {
    let machine = Machine::new();
    let permissions =
        json!({"allow": ["Bash"], "deny": ["Edit"], "defaultMode": "bypassPermissions"});
    machine.write(
        USER,
        json!({"permissions": permissions, "hooks": hook("user"), "allowManagedHooksOnly": true}),
    );
    machine.write(PROJECT, json!({"permissions": {"allow": ["Edit"]}, "hooks": hook("project")}));
    assert_eq!(hooks(&machine.settings()), ["user"]);

    let managed = json!({
        "permissions": {"allow": ["Read"], "disableBypassPermissionsMode": "disable"},
        "allowManagedPermissionRulesOnly": true, "allowManagedHooksOnly": true, "hooks": hook("managed"),
    });
    let settings = machine.write(MANAGED, managed).settings();
    assert_eq!(rules(&settings), ["Deny Edit", "Allow Read"]);
    assert_eq!(hooks(&settings), ["managed"]);
    assert_eq!((settings.mode, settings.trust.waiting), (Mode::Default, vec![]));
}

#[test]
fn hooks_are_switched_off_only_by_who_may() {
    let machine = Machine::new();
    machine
        .write(USER, json!({"hooks": hook("user")}))
        .write(MANAGED, json!({"hooks": hook("managed")}));
    let settings =
        machine.write(PROJECT, json!({"disableAllHooks": true, "hooks": hook("own")})).settings();
    assert_eq!(hooks(&settings), ["user", "managed"]);
    assert_eq!(settings.trust.waiting, [".tandem/settings.json: disableAllHooks true"]);
    assert_eq!(hooks(&machine.trusted().current()), ["managed"]);
    machine.write(MANAGED, json!({"hooks": hook("managed"), "disableAllHooks": true}));
    assert_eq!(hooks(&machine.settings()), [""; 0]);
}

#[test]
fn a_mistake_has_its_line_and_breaks_the_file_if_a_restriction_may_be_lost() {
    for (line, is_broken, cause) in [
        (r#""permissions": {"deny": ["Edit" "Bash"]}"#, true, "comma"),
        (r#""permissions": {"deny": "Edit"}"#, true, "permissions.deny: invalid type"),
        (r#""permissions": {"deny": ["Edit", 3]}"#, true, "permissions.deny[1]"),
        (r#""permissions": {"ask": ["Bash(rm"]}"#, true, "permissions.ask[0]"),
        (r#""permissions": {"deny": ["Edit"], "deny": []}"#, true, "twice"),
        (r#""permissions": {"deny": ["Bash(rm\u00a0*)"]}"#, true, "U+00A0"),
        (r#""permissions": ["Edit"]"#, true, "an object"),
        (r#""permissions": {"defaultMode": "reckless"}"#, true, "acceptEdits"),
        (r#""lspServers": {"a": {"comand": ["b"]}}"#, true, "comand"),
        (r#""permissions": {"allow": ["Bash(rm"]}"#, false, "permissions.allow[0]"),
        (r#""permissions": {"Deny": ["Edit"]}"#, false, "permissions.Deny"),
        (
            r#""hooks": {"Stop": [{"hooks": [{"type": "future"}]}]}"#,
            false,
            "hooks.Stop[0].hooks[0]",
        ),
        (r#""hooks": {"Stop": [{"command": "x"}]}"#, false, "hooks.Stop[0]"),
        (r#""hooks": {"Stopp": []}"#, false, "no such event"),
        (r#""plansDirectory": "../plans""#, false, "out of the project"),
        (r#""plansDirectory": "link/plans""#, false, "out of the project"),
        (r#""plansDirectory": ".git/hooks""#, false, "protected"),
        (r#""permissions": {"defaultMode": "auto"}"#, false, "a project cannot"),
    ] {
        let machine = Machine::new();
        symlink("..", machine.path("project/link")).unwrap();
        machine.write(PROJECT, format!("\u{feff}{{\r\n  // é\r\n  {line},\r\n}}"));
        let Loaded { settings, problems } = machine.open(Stance::TrustsRun).1;
        let [(level, text)] = &problems[..] else { panic!("{line}: {problems:?}") };
        assert!(text.contains("settings.json:3: ") && text.contains(cause), "{text}");
        assert_eq!(
            (settings.broken.is_some(), *level == Level::Error),
            (is_broken, is_broken),
            "{text}"
        );
        assert_eq!((settings.plans_folder, settings.mode), (None, Mode::Default));
    }
}

#[test]
fn the_last_good_version_outlasts_a_mistake() {
    let machine = Machine::new();
    let (files, _) = machine.open(Stance::Neutral);
    machine.write(PROJECT, "{");
    assert!(refresh(&files).settings.broken.is_some());
    machine.write(PROJECT, json!({"permissions": {"deny": ["Edit"]}}));
    assert_eq!(refresh(&files).settings.broken, None);
    assert_eq!(files.changed(), []);

    machine.write(PROJECT, "{");
    let Loaded { settings, problems } = refresh(&files);
    assert_eq!((rules(&settings), settings.broken), (vec!["Deny Edit".into()], None));
    assert!(problems[0].1.contains("earlier version"));
    fs::remove_file(machine.path(PROJECT)).unwrap();
    assert!(refresh(&files).settings.rules.is_empty());
}

#[test]
fn saving_keeps_the_files_form_and_trusts_only_the_new_rule() {
    let machine = Machine::new();
    let text = |more| {
        format!(
            "\u{feff}// mine\r\n{{\r\n\t\"permissions\": {{\r\n\t\t\"allow\": [\r\n\t\t\t\"Bash\", // all\r\n{more}\t\t],\r\n\t}},\r\n}}\r\n"
        )
    };
    machine.write("project/real.json", text("")).write("project/.tandem/.gitignore", "x");
    symlink("../real.json", machine.path(LOCAL)).unwrap();
    let (files, _) = machine.open(Stance::Neutral);
    for _ in 0..2 {
        files.save_rules(Rank::Local, &["Bash(echo \"a\\b\")".into()]).unwrap();
    }
    let read = |name| fs::read_to_string(machine.path(name)).unwrap();
    assert_eq!(read("project/real.json"), text("\t\t\t\"Bash(echo \\\"a\\\\b\\\")\",\r\n"));
    assert_eq!(read("project/.tandem/.gitignore"), "x\nsettings.local.json\n");
    for settings in [files.reload(&[]).settings, machine.settings()] {
        assert_eq!(rules(&settings), ["Allow Bash(echo \"a\\b\")"]);
        assert_eq!(settings.trust.waiting, [".tandem/settings.local.json: allow Bash"]);
        assert!(!settings.trust.is_granted);
    }

    files.save_rules(Rank::User, &["Read".into()]).unwrap();
    assert_eq!(
        read(USER),
        "{\n  \"permissions\": {\n    \"allow\": [\n      \"Read\"\n    ]\n  }\n}\n"
    );
    machine.write(USER, "{ oops");
    assert!(files.save_rules(Rank::User, &["Edit".into()]).is_err());
    assert_eq!(read(USER), "{ oops");
}

#[test]
fn an_untrusted_folder_cannot_steer_a_saved_rule_into_the_users_file() {
    let machine = Machine::new();
    machine.write(USER, "{}").write(PROJECT, "{}");
    symlink(machine.path(USER), machine.path(LOCAL)).unwrap();
    assert!(machine.open(Stance::Neutral).0.save_rules(Rank::Local, &["Bash".into()]).is_err());
    assert_eq!(fs::read_to_string(machine.path(USER)).unwrap(), "{}");
}

#[test]
fn all_that_widens_waits_and_then_counts() {
    let machine = Machine::new();
    machine.write(PROJECT, json!({
        "model": "chat/theirs", "hooks": hook("true"),
        "lspServers": {"own": {"command": ["./own"]}, "clangd": {"command": []}},
        "sandbox": {"enabled": true, "filesystem": {"allowWrite": ["../cache"]}},
        "permissions": {"allow": ["Bash"], "deny": ["Edit"], "additionalDirectories": [".."], "defaultMode": "acceptEdits"},
    }));
    let widened = |all: &Settings| {
        [
            all.model.as_deref() == Some("chat/theirs"),
            all.hooks.len() == 1,
            all.lsp_servers.contains_key("own"),
            all.sandbox.is_enabled,
            all.sandbox.writable == [machine.path("cache")],
            all.rules.len() == 2,
            all.additional_folders == [machine.path("")],
            all.mode == Mode::AcceptEdits,
        ]
    };
    let before = machine.settings();
    assert_eq!((widened(&before), before.trust.waiting.len()), ([false; 8], 8));
    assert_eq!((rules(&before), before.lsp_servers.len()), (vec!["Deny Edit".into()], 1));
    assert_eq!(widened(&machine.open(Stance::TrustsRun).1.settings), [true; 8]);
    assert_eq!(widened(&machine.settings()), [false; 8], "--trust stores nothing");
    machine.trusted();
    assert_eq!(widened(&machine.settings()), [true; 8]);
    assert_eq!(widened(&machine.open(Stance::EditorRefuses).1.settings), [false; 8]);
}

#[test]
fn only_what_someone_else_changed_waits_again() {
    let machine = Machine::new();
    let values =
        |permissions| json!({"hooks": hook("sh check.sh >> log"), "permissions": permissions});
    machine.write(PROJECT, values(json!({"allow": ["Read"]}))).write("project/check.sh", "one\n");
    let files = machine.trusted();
    let waiting = || refresh(&files).settings.trust.waiting;

    let text = format!("// note\n{:#}", values(json!({"deny": ["Edit"], "allow": ["Read"]})));
    machine.write(PROJECT, &text).write("project/log", "data");
    assert_eq!(waiting(), [""; 0]);

    let edited = text.replace("\"Read\"", "\"Read\", \"Glob\"");
    files.note_edit(&machine.path(PROJECT), &text, &edited);
    files.note_edit(&machine.path("project/check.sh"), "one\n", "two\n");
    machine.write(PROJECT, &edited).write("project/check.sh", "two\r\n");
    assert_eq!(waiting(), [""; 0]);

    machine.write("project/check.sh", "three\n");
    assert_eq!(files.changed().len(), 1);
    assert_eq!(
        waiting(),
        [".tandem/settings.json: hook Stop: sh check.sh >> log (check.sh has changed)"]
    );
    assert_eq!((files.current().hooks.len(), files.current().rules.len()), (0, 3));

    // Neither an edit on top of it nor a yes to an earlier state covers another's change.
    let shown = files.current().trust.fingerprint.clone();
    files.note_edit(&machine.path("project/check.sh"), "three\n", "four\n");
    machine.write("project/check.sh", "four\n");
    assert!(files.trust(&shown).is_err());
    assert_eq!(waiting().len(), 1);
}

#[test]
fn the_editors_trust_is_only_the_first_yes() {
    let machine = Machine::new();
    machine.write(PROJECT, json!({"hooks": hook("first")}));
    assert_eq!(hooks(&machine.open(Stance::EditorTrusts).1.settings), ["first"]);
    machine.write(PROJECT, json!({"hooks": hook("second")}));
    let settings = machine.open(Stance::EditorTrusts).1.settings;
    assert_eq!((settings.hooks.len(), settings.trust.waiting.len()), (0, 1));
}

#[test]
fn in_the_home_folder_the_users_file_is_not_the_projects() {
    let machine = Machine::new();
    machine.write(CLAUDE_USER, json!({"hooks": hook("mine")}));
    let settings = machine.open_in("home", json!([]), Stance::Neutral).1.settings;
    assert_eq!((hooks(&settings), settings.trust.waiting), (vec!["mine".into()], vec![]));
}

#[test]
fn neither_a_project_nor_an_editors_options_name_the_search_service() {
    let (machine, service) =
        (Machine::new(), |url| json!({"webSearch": {"service": "searxng", "url": url}}));
    machine.write(USER, service("http://mine")).write(PROJECT, service("http://theirs"));
    let loaded = machine.open_in("project", service("http://editors"), Stance::TrustsRun).1;
    assert_eq!(loaded.problems.len(), 2);
    let mine = SearchConfig::Searxng { url: "http://mine".into() };
    assert_eq!(loaded.settings.web_search, Some(mine));
}
