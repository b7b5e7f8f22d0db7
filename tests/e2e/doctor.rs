//! `tandem doctor`: each check as it passes and as it fails, with real servers, git and bubblewrap.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, mpsc};

use serde_json::{Value, json};
use tandem_harness::{Finished, Project, Protocol, Reply, Signal, Terminal, eventually, is_alive};

use crate::languages::{installed, with_programs};
use crate::scenario::*;

const SETTINGS: &str = ".tandem/settings.json";

struct Report(Finished);

impl Report {
    #[track_caller]
    fn section(&self, heading: &str) -> &str {
        let mut sections = self.0.stdout.split("\n\n");
        let section = sections.find_map(|section| section.strip_prefix(heading));
        section.unwrap_or_else(|| panic!("no section {heading}: {:?}", self.0))
    }

    /// The exit status, and what one section says.
    #[track_caller]
    fn expect(&self, code: i32, heading: &str, parts: &[&str]) -> &Self {
        assert_has(self.section(heading), parts);
        assert_eq!(self.0.code, Some(code), "{}", self.0.stdout);
        self
    }
}

fn doctor(project: &Project, args: &[&str]) -> Report {
    let run = project.start(project.tandem().arg("doctor").args(args), "").finish();
    assert_eq!(run.stderr, "");
    assert_lacks(&run.stdout, &[Protocol::Messages.key(), Protocol::Chat.key(), "\x1b"]);
    Report(run)
}

fn answering(project: Project) -> Project {
    project.model.aside(|_| Reply::text("OK."));
    project
}

fn script(project: &Project, name: &str, body: &str) {
    let _ = fs::remove_file(project.path(name));
    project.write(name, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(project.path(name), fs::Permissions::from_mode(0o755)).unwrap();
}

fn shell(command: &str) -> Value {
    json!({"command": "sh", "args": ["-c", command]})
}

fn reference_server() -> Value {
    let script = installed("../mcp/node_modules/.bin/mcp-server-everything");
    json!({"command": installed("node"), "args": [script, "stdio"]})
}

/// It accepts no connection, and so never answers.
fn silent_server() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

/// Nothing listens there for as long as this lives: it is the port of a connection's own end.
fn closed_port() -> (impl Sized, String) {
    let (listener, _) = silent_server();
    let stream = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let url = format!("http://{}", stream.local_addr().unwrap());
    ((listener, stream), url)
}

#[test]
fn a_sound_set_up_passes_and_nothing_is_stored() {
    let project = answering(project());
    project.git(&["init", "-q"]);
    project.settings(json!({"sandbox": {"enabled": true}}));
    project.write(".claude/settings.json", r#"{"permissions": {"deny": ["WebFetch"]}}"#);
    doctor(&project, &[])
        .expect(0, "Settings", &[".config/tandem/settings.json", ".claude/settings.json"])
        .expect(0, "Data folder", &["ok", &project.data().to_string_lossy()])
        .expect(0, "Git", &["ok", "reads this repository"])
        .expect(0, "Sandbox", &["ok", "confines every command"])
        .expect(0, "Model", &["ok", "anthropic/claude-sonnet-5-6 answers"])
        .expect(0, "0 problems", &["0 warnings"]);
    for folder in [project.data(), project.path("../tmp")] {
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0, "{folder:?}");
    }
}

#[test]
fn the_model_gets_one_small_request_in_each_protocol() {
    for protocol in Protocol::ALL {
        let project = answering(speaking(protocol));
        project.write("AGENTS.md", "Private words.");
        doctor(&project, &[]).expect(0, "Model", &[&format!("{} answers", protocol.model_name())]);
        let [request] = &project.model.side_requests()[..] else { panic!("not one request") };
        assert!(
            request.body.to_string().len() < 600 && !request.mentions("Private"),
            "{request:?}"
        );
        assert_eq!(request.max_tokens(), Some(64));
    }
}

#[test]
fn each_mistake_in_the_settings_has_its_file_and_line() {
    let project = answering(project());
    project.write(SETTINGS, "{\n  \"modle\": \"opus\"\n}");
    let entry = r#""s": {"url": "http://127.0.0.1", "headers": "Bearer hidden-token"}"#;
    project.write(".mcp.json", format!("{{\"mcpServers\": {{\n\n{entry}}}}}"));
    let report = doctor(&project, &[]);
    report.expect(1, "Settings", &["settings.json:2: modle", ".mcp.json:3: mcpServers.s.headers"]);
    report.expect(1, "Model", &["answers"]).expect(1, "2 problems", &[]);
    assert_lacks(&report.0.stdout, &["hidden-token"]);
}

#[test]
fn with_broken_settings_no_key_is_sent_and_no_server_starts() {
    let project = project();
    project.settings(json!({"mcpServers": {"s": shell("touch ran")}}));
    project.write(SETTINGS, "{\n\"permissions\": {\"deny\": [3]}}");
    project.write(".claude/settings.local.json", "{\n\n\"env\"");
    doctor(&project, &[])
        .expect(1, "Settings", &["settings.json:2: permissions.deny[0]", "local.json:3", "No turn"])
        .expect(1, "Model", &["skipped"])
        .expect(1, "MCP servers", &["skipped"]);
    assert!(project.model.requests().is_empty() && !project.exists("ran"));
}

#[test]
fn nothing_of_an_untrusted_folder_runs() {
    let project = answering(with_programs(&[]));
    let marks = |name: &str| format!("echo > ../{name}");
    script(&project, "../bin/gopls", &marks("well-known"));
    project.write("a.go", "");
    project.write("a.own", "");
    project.git(&["init", "-q"]);
    project.git(&["config", "core.fsmonitor", &marks("git")]);
    let settings = json!({
        "model": "chat/theirs",
        "hooks": hook("SessionStart", "", &marks("hook")),
        "mcpServers": {"s": shell(&(marks("mcp") + " # hidden-token"))},
        "lspServers": {"own": {"command": ["sh", "-c", marks("own")], "extensions": ["own"]}},
    });
    project.write(SETTINGS, settings.to_string());
    let ran = || {
        ["well-known", "own", "mcp", "hook", "git"].map(|it| project.exists(&format!("../{it}")))
    };

    let report = doctor(&project, &[]);
    report
        .expect(0, "Settings", &["warning", "4 items in .tandem/settings.json", "run /trust"])
        .expect(0, "Model", &["anthropic/"])
        .expect(0, "Language servers", &["not trusted: gopls"])
        .expect(0, "MCP servers", &["s waits for trust"]);
    assert_lacks(&report.0.stdout, &["hidden-token"]);
    assert_eq!(ran(), [false; 5]);

    doctor(&project, &["--trust"]).expect(1, "Model", &["chat/theirs answers"]);
    assert_eq!(ran(), [true, true, true, false, false]);
    doctor(&project, &[]).expect(0, "Settings", &["until you trust"]);
    succeeds(project.run(&["/trust"]));
    doctor(&project, &[]).expect(1, "Settings", &["This folder is trusted"]);
}

#[test]
fn a_missing_key_or_a_bad_name_says_what_to_set() {
    let mut project = project();
    doctor(&project, &["--model", "gpt"]).expect(1, "Model", &["PROVIDER/ID"]);
    project.settings(
        json!({"providers": {"own": {"baseUrl": project.model.url(), "keyVariable": "OWN_KEY"}}}),
    );
    doctor(&project, &["--model", "own/m"]).expect(1, "Model", &["own/m needs OWN_KEY"]);

    project.settings(json!({}));
    project.unset_env("TANDEM_MODEL");
    project.set_env("ANTHROPIC_BASE_URL", "no address");
    doctor(&project, &[]).expect(1, "Model", &["ANTHROPIC_BASE_URL must be a URL"]);
    project.unset_env("ANTHROPIC_API_KEY");
    project.unset_env("OPENAI_API_KEY");
    doctor(&project, &[]).expect(1, "Model", &["No model", "Fix: Set ANTHROPIC_API_KEY"]);
}

#[test]
fn each_refusal_of_the_provider_has_its_own_fix() {
    let quoted = format!("invalid x-api-key {}", Protocol::Messages.key());
    for (reply, code, parts) in [
        (
            Reply::error(401, "authentication_error", &quoted),
            1,
            ["ANTHROPIC_API_KEY", "a key that"],
        ),
        (Reply::error(404, "not_found_error", "model: x"), 1, ["model: x", "Choose a model"]),
        (Reply::status(404, "Not Found"), 1, ["HTTP 404", "Check ANTHROPIC_BASE_URL"]),
        (Reply::error(429, "insufficient_quota", "No quota."), 1, ["No quota", "Add credit"]),
        (Reply::error(500, "api_error", "\x1b[2J"), 1, ["HTTP 500", "Try again"]),
        (Reply::error(529, "overloaded_error", "Overloaded"), 0, ["warning", "busy"]),
    ] {
        let project = project();
        project.model.script([reply]);
        doctor(&project, &[]).expect(code, "Model", &parts);
    }
}

#[test]
fn an_address_where_nothing_listens_is_named_with_its_setting() {
    let (project, (_held, url)) = (project(), closed_port());
    project.settings(json!({"providers": {"anthropic": {"baseUrl": url}}}));
    doctor(&project, &[]).expect(1, "Model", &[&url, "Check providers.anthropic.baseUrl"]);
}

#[test]
fn the_other_models_of_the_settings_are_tried_once_each() {
    let project = answering(project());
    project.settings(json!({
        "smallModel": "chat/unpriced",
        "fallbackModel": "sonnet",
        "subagentModel": "anthropic/talker",
        "maxBudgetUsd": 5,
        "models": {"anthropic/talker": {"tools": false, "price": {"input": 1, "output": 1}}},
    }));
    let parts =
        ["smallModel: chat/unpriced", "price is unknown", "subagentModel", "calls no tools"];
    doctor(&project, &[]).expect(1, "Model", &parts);
    assert_eq!(project.model.side_requests().len(), 3);
}

#[test]
fn a_download_is_not_sat_out() {
    let project = speaking(Protocol::Ollama);
    project.model.serve("POST /api/show", |_| (404, r#"{"error":"model not found"}"#));
    project.model.serve("POST /api/pull", |_| (200, "{}\n{\"error\":\"file does not exist\"}\n"));
    doctor(&project, &[]).expect(1, "Model", &["Ollama has no scripted", "Choose a model"]);
    project.model.serve("POST /api/pull", |_| (200, "{\"total\":4000000000,\"completed\":1}\n"));
    doctor(&project, &[]).expect(0, "Model", &["warning", "not been downloaded"]);
}

#[test]
fn a_sandbox_that_is_missing_fails_or_confines_nothing() {
    let project = answering(with_programs(&[]));
    doctor(&project, &[]).expect(0, "Sandbox", &["warning", "not installed", "Install bubblewrap"]);
    project.settings(json!({"sandbox": {"enabled": true}}));
    doctor(&project, &[]).expect(1, "Sandbox", &["problem", "not installed"]);
    script(&project, "../bin/bwrap", "echo 'no user namespaces' >&2; exit 1");
    doctor(&project, &[]).expect(1, "Sandbox", &["no user namespaces"]);
    let unconfined = r#"for word; do shift; [ "$word" = -- ] && break; done; exec "$@""#;
    script(&project, "../bin/bwrap", unconfined);
    doctor(&project, &[]).expect(1, "Sandbox", &["stays writable"]);
}

#[test]
fn the_language_servers_of_the_projects_files_are_started() {
    let project = answering(with_programs(&["ty", "clangd"]));
    doctor(&project, &["--trust"]).expect(0, "Language servers", &["No file here"]);
    for name in ["a.py", "src/b.pyi", "c.go", "notes.txt", "ignored.c"] {
        project.write(name, "");
    }
    project.write(".ignore", "*.c");
    let report = doctor(&project, &["--trust"]);
    report.expect(0, "Language servers", &["ty starts", "none for .go files", "Install gopls"]);
    assert_eq!(report.section("Language servers").trim().lines().count(), 3, "{:?}", report.0);

    script(&project, "../bin/gopls", "echo 'error: no toolchain' >&2");
    project.settings(json!({"lspServers": {"own": {"command": ["gone"], "extensions": ["txt"]}}}));
    let parts = ["gopls failed to start: error: no toolchain", "no program `gone`", "lspServers"];
    doctor(&project, &["--trust"]).expect(1, "Language servers", &parts);
}

#[test]
fn each_mcp_server_is_connected_to() {
    let (project, (_held, url)) = (answering(project()), closed_port());
    project.settings(json!({"mcpServers": {"good": reference_server()}}));
    doctor(&project, &["--trust"]).expect(0, "MCP servers", &["ok", "good connects, with"]);

    project.model.serve("POST /mcp", |_| (401, ""));
    let mut dying = shell("echo \"refused $TOKEN\" >&2");
    dying["env"] = json!({"TOKEN": "hidden-token"});
    project.settings(json!({"mcpServers": {
        "dying": dying,
        "gone": {"command": "no-such-program"},
        "guarded": {"url": project.model.url() + "/mcp"},
        "remote": {"url": url + "/mcp?key=hidden-token"},
    }}));
    let report = doctor(&project, &["--trust"]);
    let parts = ["refused", "cannot start no-such-program", "tandem mcp login guarded", "remote: "];
    report.expect(1, "MCP servers", &parts).expect(1, "4 problems", &[]);
    assert_lacks(&report.0.stdout, &["hidden-token"]);
}

#[test]
fn a_server_that_has_failed_is_not_shown_in_its_next_attempt() {
    let project = project();
    // Each attempt opens with a probe. The second lets the slow server end, and stalls.
    let (go, has_tried) = (project.path("go"), AtomicBool::new(false));
    let (_release, stall) = mpsc::channel::<()>();
    let stall = Mutex::new(stall);
    project.model.serve("POST /mcp", move |body| {
        let is_probe = serde_json::from_slice::<Value>(body).unwrap()["method"] != "initialize";
        if is_probe && has_tried.swap(true, Ordering::SeqCst) {
            let _ = fs::write(&go, "");
            let _ = stall.lock().map(|stall| stall.recv());
        }
        (400, "")
    });
    let failing = json!({"url": project.model.url() + "/mcp"});
    project.settings(json!({"mcpServers": {"failing": failing, "slow": shell(UNTIL_GO)}}));
    let listing = project.start(project.tandem().args(["mcp", "list"]), "").finish();
    assert_has(&listing.stdout, &["failing: failed", "slow: failed"]);
    assert!(project.exists("go"));
}

#[test]
fn git_that_is_confused_old_or_missing() {
    let project = answering(with_programs(&[]));
    doctor(&project, &[]).expect(0, "Git", &["ok", "not in a repository"]);
    project.git(&["init", "-q"]);
    project.write(".git/config", "[core");
    doctor(&project, &[]).expect(1, "Git", &["problem", "config", "git status"]);
    script(&project, "../bin/git", "echo git version 2.9.5");
    doctor(&project, &[]).expect(1, "Git", &["2.9.5 is too old", "2.31 or later"]);
    fs::remove_file(project.path("../bin/git")).unwrap();
    doctor(&project, &[]).expect(0, "Git", &["warning", "Install git"]);
}

#[test]
fn a_data_folder_that_cannot_be_written() {
    let project = answering(project());
    // Permissions would not stop root.
    project.write("../home/.local/share/tandem/projects", "a file in a folder's place");
    doctor(&project, &[]).expect(
        1,
        "Data folder",
        &["Cannot write in", "projects", "XDG_DATA_HOME"],
    );
}

/// Its model, language server and MCP server never answer. The servers write down their ids.
fn stuck() -> (Project, TcpListener) {
    let (mut project, (listener, url)) = (project(), silent_server());
    project.set_env("ANTHROPIC_BASE_URL", url);
    let stuck = |name| format!("trap '' TERM; echo $$ > ../{name}.pid; exec sleep 120");
    project.write("a.own", "");
    project.settings(json!({
        "lspServers": {"own": {"command": ["sh", "-c", stuck("lsp")], "extensions": ["own"]}},
        "mcpServers": {"s": shell(&stuck("mcp"))},
    }));
    (project, listener)
}

#[test]
fn what_never_answers_is_given_up() {
    let (project, _listener) = stuck();
    let report = doctor(&project, &["--trust", "--timeout", "1"]);
    for heading in ["Model", "Language servers", "MCP servers"] {
        report.expect(1, heading, &["no answer in 1 s", "--timeout"]);
    }
}

#[test]
fn an_interruption_leaves_no_process() {
    let (project, _listener) = stuck();
    let running = project.start(project.tandem().args(["doctor", "--trust"]), "");
    let pids = ["../lsp.pid", "../mcp.pid"].map(|name| {
        let written = || fs::read_to_string(project.path(name)).ok();
        eventually(name, || written()?.strip_suffix('\n')?.parse().ok())
    });
    assert!(pids.into_iter().all(is_alive));
    running.signal(Signal::INT);
    assert_eq!(running.finish().code, Some(130));
    pids.into_iter().for_each(wait_for_death);
}

#[test]
fn a_terminal_shows_which_check_is_awaited() {
    let project = project();
    let gate = project.model.gate();
    project.model.script([Reply::text("OK.").held(&gate)]);
    let terminal = Terminal::start(&project, project.binary(), &["doctor"]);
    assert!(terminal.wait_for("Model").trim_end().ends_with("Model"));
    gate.open();
    terminal.wait_for("0 problems, 0 warnings.");
    assert_eq!(terminal.exit_code(), 0);
}
