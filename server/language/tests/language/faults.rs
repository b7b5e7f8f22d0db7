//! Servers that are slow, silent, broken or not allowed to run.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use tandem_agent::ServerConfig;
use tandem_agent::ports::language::{LanguageServers, Query, Roots};
use tandem_harness::is_alive;
use tokio::time::{sleep, timeout};

use crate::project::{Project, eventually};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/language/scripted_server.js");
const LONG: Duration = Duration::from_secs(30);
const SHORT: Duration = Duration::from_secs(3);

fn config(manner: &str) -> ServerConfig {
    ServerConfig {
        command: ["node", SCRIPT, manner].map(String::from).into(),
        extensions: vec![".txt".into()],
        initialization_options: json!({"option": 1}),
        settings: json!({"a": {"b": 2}}),
    }
}

fn scripted(manner: &str, limit: Duration) -> Project {
    Project::configured([("scripted", config(manner))], limit)
}

/// What the scripted server has logged that has `key`.
fn logged(project: &Project, key: &str) -> Vec<Value> {
    logged_in(&project.root, key)
}

fn logged_in(root: &Path, key: &str) -> Vec<Value> {
    let log = fs::read_to_string(root.join("server.log")).unwrap_or_default();
    let entries = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    entries.filter(|entry| entry.get(key).is_some()).collect()
}

async fn all_end(started: Vec<Value>) {
    let ids = started.iter().flat_map(|entry| entry["started"].as_array().unwrap());
    let ids: Vec<_> = ids.map(|id| id.as_u64().unwrap().try_into().unwrap()).collect();
    assert!(!ids.is_empty());
    eventually("the processes end", || !ids.iter().any(|&id| is_alive(id))).await;
}

fn write_program(path: &Path, script: &str) {
    fs::write(path, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

#[tokio::test]
async fn a_slow_report_on_old_text_is_never_taken_for_the_new() {
    for manner in ["versioned", "unversioned", "mixed", "pull"] {
        let project = scripted(manner, LONG);
        project.type_in("a.txt", "good\nbad one");
        assert_eq!(project.errors("a.txt").await, ["1: bad one"], "{manner}");
        project.type_in("a.txt", "bad two");
        assert!(timeout(Duration::from_millis(500), project.check("a.txt")).await.is_err());
        project.type_in("a.txt", "good");
        assert_eq!(project.errors("a.txt").await, [""; 0], "{manner}");
        // Known now, and the same text again changes nothing.
        project.type_in("a.txt", "good");
        assert!(futures::FutureExt::now_or_never(project.check("a.txt")).is_some(), "{manner}");
    }
}

#[tokio::test]
async fn an_empty_first_stage_is_not_taken_for_clean() {
    let project = scripted("unversioned", LONG);
    project.type_in("a.txt", "bad stages");
    assert_eq!(project.errors("a.txt").await, ["0: bad stages"]);
}

#[tokio::test]
async fn silence_is_not_ready_and_is_no_hang() {
    let project = scripted("unversioned", SHORT);
    project.type_in("a.txt", "silence");
    for _ in 0..3 {
        let checked = project.check("a.txt").await;
        assert_eq!(checked.not_ready, [project.path("a.txt")]);
        assert!(checked.problems.is_empty() && checked.unchecked.is_empty());
    }
    assert_eq!(logged(&project, "started").len(), 1);
}

#[tokio::test]
async fn a_hung_server_is_replaced() {
    let project = scripted("versioned", SHORT);
    project.type_in("a.txt", "hang");
    let mut checks = 0;
    let checked = loop {
        let checked = project.check("a.txt").await;
        checks += 1;
        if checked.not_ready.is_empty() || checks > 4 {
            break checked;
        }
    };
    assert_eq!(
        checked.unchecked[&project.path("a.txt")].as_deref(),
        Some("scripted stopped answering")
    );
    all_end(logged(&project, "started")).await;
    project.type_in("a.txt", "bad");
    assert_eq!(project.errors("a.txt").await, ["0: bad"]);
}

#[tokio::test]
async fn a_crash_gives_its_reason_and_restarts_are_capped() {
    let project = scripted("versioned", LONG);
    project.type_in("other.txt", "bad");
    project.type_in("a.txt", "crash");
    assert_eq!(project.reason("a.txt").await, "scripted exited: Error: out of cheese");
    project.type_in("a.txt", "good");
    assert_eq!(project.errors("other.txt").await, ["0: bad"]);
    for _ in 0..5 {
        project.type_in("a.txt", "crash");
        project.reason("a.txt").await;
    }
    assert!(project.reason("a.txt").await.ends_with("cheese (given up after 3 tries)"));
    assert_eq!(logged(&project, "started").len(), 3);
    all_end(logged(&project, "started")).await;
}

#[tokio::test]
async fn wild_output_ends_the_server() {
    let cases =
        [("flood", "a flood"), ("garble", "not LSP"), ("line", "not LSP"), ("huge", "64 MiB")];
    for (text, reason) in cases {
        let project = scripted("versioned", LONG);
        project.type_in("a.txt", text);
        assert!(project.reason("a.txt").await.contains(reason), "{text}");
        all_end(logged(&project, "started")).await;
    }
}

#[tokio::test]
async fn a_flood_on_standard_error_does_no_harm() {
    let project = scripted("versioned", LONG);
    project.type_in("a.txt", "bad shout");
    assert_eq!(project.errors("a.txt").await, ["0: bad shout"]);
}

#[tokio::test]
async fn a_server_that_talks_on_and_reads_nothing_is_ended() {
    let project = scripted("versioned", SHORT);
    project.type_in("a.txt", "deaf");
    eventually("it stops reading", || logged(&project, "params").len() > 3).await;
    project.type_in("a.txt", &"good\n".repeat(200_000));
    for _ in 0..8 {
        if let Some(reason) = project.check("a.txt").await.unchecked.into_values().next() {
            // On a busy machine, it may fall silent for long enough first.
            assert!(reason.unwrap().starts_with("scripted stopped"));
            return all_end(logged(&project, "started")).await;
        }
    }
    panic!("it is still running");
}

#[tokio::test]
async fn a_shim_gives_its_message_and_the_next_server_takes_over() {
    let project = Project::with(&["ty"]);
    write_program(
        &project.bin.join("pyright-langserver"),
        "echo 'error: not installed' >&2; exit 1",
    );
    for _ in 0..3 {
        project.type_in("a.py", "nonsense\n");
        let reason = project.reason("a.py").await;
        assert!(reason.starts_with("pyright failed to start: error: not installed"), "{reason}");
    }
    project.save("a.py", "nonsense\n");
    assert_eq!(project.errors("a.py").await.len(), 1);
}

#[tokio::test]
async fn a_well_known_server_runs_only_while_the_folder_is_trusted() {
    let project = scripted("versioned", LONG);
    write_program(&project.bin.join("gopls"), &format!("exec node '{SCRIPT}'"));
    project.change(|settings| settings.trust.is_granted = false);
    let source = project.type_in("a.go", "bad");
    let reason = "gopls is installed, but this folder is not trusted: /trust or --trust";
    assert_eq!(project.reason("a.go").await, reason);
    assert_eq!(project.servers.ask(&source, Query::Hover(0)).await.unwrap_err(), reason);
    sleep(Duration::from_millis(500)).await;
    assert_eq!(logged(&project, "started").len(), 0);

    project.change(|settings| settings.trust.is_granted = true);
    project.type_in("a.go", "bad");
    assert_eq!(project.errors("a.go").await, ["0: bad"]);
    project.change(|settings| settings.trust.is_granted = false);
    assert_eq!(project.reason("a.go").await, reason);
    all_end(logged(&project, "started")).await;

    project.type_in("a.txt", "bad");
    assert_eq!(project.errors("a.txt").await, ["0: bad"], "a configured server needs no trust");
}

#[tokio::test]
async fn servers_that_are_off_missing_or_only_in_the_project_do_not_run() {
    let missing = ServerConfig { command: vec!["absent".into()], ..config("") };
    let project = Project::configured([("ty", ServerConfig::default()), ("mine", missing)], LONG);
    project.install("ty");
    write_program(&project.path("gopls"), "exit 1");
    for name in ["a.py", "a.go", "README"] {
        project.type_in(name, "bad");
        assert!(!project.servers.may_check(&project.path(name)));
        assert_eq!(project.check(name).await.unchecked, [(project.path(name), None)].into());
    }
    project.type_in("a.txt", "bad");
    assert_eq!(
        project.reason("a.txt").await,
        "mine could not be started: there is no program `absent`"
    );
}

#[tokio::test]
async fn two_servers_of_a_file_are_both_awaited() {
    let project = Project::configured([("one", config("pull")), ("two", config(""))], LONG);
    project.type_in("a.txt", "bad");
    let checked = project.check("a.txt").await;
    let problems = checked.problems[&project.path("a.txt")].iter();
    assert_eq!(problems.map(|problem| &problem.checker).collect::<Vec<_>>(), ["one", "two"]);
}

#[tokio::test]
async fn a_server_gets_answers_and_no_keys_and_ends_with_its_owner() {
    let project = scripted("versioned", LONG);
    project.type_in("a.txt", "good");
    project.errors("a.txt").await;
    let with_id = logged(&project, "id");
    let answer = |id: &str| with_id.iter().find(|message| message["id"] == id).unwrap();
    assert_eq!(with_id[0]["params"]["initializationOptions"], json!({"option": 1}));
    assert_eq!(answer("settings")["result"], json!([2, null]));
    assert_eq!(answer("edit")["result"]["applied"], false);
    assert_eq!(answer("progress").get("result"), Some(&Value::Null));
    assert_eq!(answer("odd")["error"]["code"], -32601);
    let started = logged(&project, "started");
    assert_eq!(started[0]["environment"]["PATH"], project.bin.to_str().unwrap());
    assert_eq!(started[0]["environment"].get("ANTHROPIC_API_KEY"), None);
    drop(project);
    all_end(started).await;
}

#[tokio::test]
async fn the_least_recently_used_documents_are_closed() {
    let project = scripted("versioned", LONG);
    for number in 0..40 {
        project.type_in(&format!("{number}.txt"), "good");
    }
    project.errors("0.txt").await;
    project.type_in("40.txt", "good");
    project.errors("40.txt").await;
    let following = project.servers.following();
    assert_eq!(following.len(), 40);
    assert!(!following.contains(&project.path("1.txt")));
    let mut closed = logged(&project, "method");
    closed.retain(|message| message["method"] == "textDocument/didClose");
    assert_eq!(closed.len(), 1);
    assert!(closed[0]["params"]["textDocument"]["uri"].as_str().unwrap().ends_with("/1.txt"));
}

#[tokio::test]
async fn four_worktrees_have_servers_at_once_and_one_that_is_left_makes_room() {
    let project = scripted("pull", LONG);
    let roots = ["1", "2", "3", "4", "5"].map(|name| project.path(name));
    roots.iter().for_each(|root| fs::create_dir(root).unwrap());
    let keep = |worktrees: &[_]| {
        project.servers.set_roots(Roots { worktrees: worktrees.into(), ..Roots::default() })
    };
    keep(&roots);
    for name in ["1/a.txt", "2/a.txt", "3/a.txt", "4/a.txt", "a.txt"] {
        project.type_in(name, "bad");
        assert_eq!(project.errors(name).await.len(), 1);
    }
    project.type_in("5/a.txt", "bad");
    let reason = &project.check("5/a.txt").await.unchecked[&project.path("5/a.txt")];
    assert!(reason.as_ref().unwrap().contains("4 other worktrees"), "{reason:?}");

    keep(&roots[1..]);
    all_end(logged_in(&roots[0], "started")).await;
    project.type_in("5/a.txt", "bad");
    assert_eq!(project.errors("5/a.txt").await.len(), 1);
    assert!(roots.iter().all(|root| logged_in(root, "started").len() == 1));
}
