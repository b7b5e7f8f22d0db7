//! Made-up keys of every kind are in no request, output, log, export or stored file, and those for
//! models are in no child's environment.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};
use tandem_harness::{Project, Protocol, Reply, Setup, eventually};

use crate::media::fixture;
use crate::scenario::*;

/// In every key.
const MARK: &str = "c4n4ry";
/// In the keys that no child may inherit.
const WITHHELD: &str = "withheld";
const HIDDEN: &str = "[hidden key]";
/// The files in which the person keeps keys, and the children's reports.
const SOURCES: [&str; 5] = ["settings.json", "credentials", "keys.txt", "seen", "bin"];
const PRINT_ALL: &str = "cat ../keys.txt";

struct Scene {
    project: Project,
    keys: Vec<String>,
    settings: Value,
}

/// A server that reports its environment. `before` runs first.
pub fn reference_server(before: &str) -> Value {
    let tools = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.tools/mcp");
    let (node, server) =
        (tools.join("node"), tools.join("node_modules/.bin/mcp-server-everything"));
    assert!(server.exists(), "the MCP servers are missing: tests/run installs them");
    let script = format!(r#"{before}; exec "$0" "$1" stdio"#);
    json!({"command": "sh", "args": ["-c", script, node, server]})
}

/// Has a script run ahead of the real program of that name.
pub fn intercept(project: &mut Project, program: &str, script: &str) {
    let (path, bin) = (env::var_os("PATH").unwrap(), project.path("../bin"));
    let script = format!("#!/bin/sh\n{script}\nPATH='{}' exec {program} \"$@\"\n", path.display());
    project.write(&format!("../bin/{program}"), script);
    fs::set_permissions(bin.join(program), fs::Permissions::from_mode(0o755)).unwrap();
    let folders = [bin].into_iter().chain(env::split_paths(&path));
    project.set_env("PATH", env::join_paths(folders).unwrap());
}

pub fn files_under(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().flat_map(|entry| files_under(&entry.path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// A command with which a child reports its environment.
fn report(child: &str) -> String {
    format!(r#"env >> "$HOME/../seen/{child}""#)
}

impl Scene {
    fn new() -> Self {
        let mut scene = Self { project: project(), keys: Vec::new(), settings: json!({}) };
        scene.project.set_env("TANDEM_LOG", "trace");
        fs::create_dir(scene.project.path("../seen")).unwrap();
        let main = scene.key(&format!("{}-{WITHHELD}", Protocol::Messages.key()));
        scene.project.set_env("ANTHROPIC_API_KEY", main);
        for name in ["GEMINI_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "BRAVE_API_KEY", "OF_MY_OWN"] {
            let key = scene.key(WITHHELD);
            scene.project.set_env(name, key);
        }
        for name in ["AWS_SECRET_ACCESS_KEY", "AZURE_CLIENT_SECRET", "GITHUB_TOKEN", "FOR_MCP"] {
            let key = scene.key("inherited");
            scene.project.set_env(name, key);
        }
        let url = scene.project.model.url();
        let with_password = |key: String| url.replace("//", &format!("//me:{key}@"));
        let address = with_password(scene.key(WITHHELD));
        scene.project.set_env("OPENAI_BASE_URL", address);
        let (in_query, in_path) = (scene.key("query"), scene.key("path"));
        let (route, echo) = (format!("POST /{in_path}/mcp"), in_path.clone());
        scene.project.model.serve(&route, move |_| (500, format!("No such key as {echo}")));
        scene.settings = json!({
            "providers": {
                "own": {"baseUrl": format!("{url}/?key={in_query}"), "keyVariable": "OF_MY_OWN"},
                "gateway": {"baseUrl": url, "headers": {"X-Api-Key": scene.key("header")}},
                "pasted": {"baseUrl": url, "keyVariable": scene.key("pasted")},
            },
            "env": {"DEEPSEEK_API_KEY": scene.key(WITHHELD), "NPM_TOKEN": scene.key("setting")},
            "webSearch": {"service": "brave", "url": url},
            "mcpServers": {
                "far": {
                    "url": format!("{url}/{in_path}/mcp"),
                    "headers": {"Authorization": "Bearer ${FOR_MCP}", "X-Token": scene.key("mcp")},
                    "oauth": {"clientId": "me", "clientSecret": scene.key("client")},
                },
                "failing": {
                    "command": "sh",
                    "args": ["-c", format!("{PRINT_ALL} >&2"), "--api-key", scene.key("argument")],
                    "env": {"DOCS_KEY": scene.key("passed")},
                },
            },
        });
        intercept(&mut scene.project, "git", &report("git"));
        scene.store();
        scene
    }

    fn key(&mut self, kind: &str) -> String {
        let unique = format!("{:08x}", 0x0123_4567 * (self.keys.len() + 1));
        self.keys.push_mut(format!("{kind}-{unique}{MARK}{unique}")).clone()
    }

    fn store(&self) {
        self.project.settings(self.settings.clone());
        self.project.write("../keys.txt", self.keys.join("\n") + "\n");
    }

    #[track_caller]
    fn assert_nothing_leaked(&self, outputs: &[String], children: &[&str]) {
        let leak = |text: &str| text.lines().find(|line| line.contains(MARK)).map(str::to_owned);
        let requests = [self.project.model.requests(), self.project.model.side_requests()].concat();
        let bodies = requests.iter().map(|request| request.body.to_string());
        for output in bodies.chain(outputs.to_vec()) {
            assert_eq!(leak(&output), None);
        }
        let is_source = |path: &PathBuf| path.iter().any(|name| SOURCES.iter().any(|s| name == *s));
        for path in files_under(&self.project.path("../")).iter().filter(|path| !is_source(path)) {
            let bytes = fs::read(path).unwrap_or_default();
            assert_eq!(leak(&String::from_utf8_lossy(&bytes)), None, "in {}", path.display());
        }
        for child in children {
            let environment = self.project.read(&format!("../seen/{child}"));
            assert_has(&environment, &["GITHUB_TOKEN=inherited"]);
            assert_lacks(&environment, &[WITHHELD]);
        }
    }
}

#[test]
fn whatever_prints_them_they_are_hidden_and_no_child_inherits_those_for_models() {
    let mut scene = Scene::new();
    let complain = |child| format!("{}; {PRINT_ALL} >&2; exit 2", report(child));
    scene.settings["hooks"] = hook("PostToolUse", "Grep", &complain("hook"));
    scene.settings["mcpServers"]["s"] = reference_server(&report("mcp"));
    scene.settings["lspServers"] =
        json!({"l": {"command": ["sh", "-c", complain("lsp")], "extensions": ["py"]}});
    scene.store();
    let project = &scene.project;
    let far = json!({"far": {"description": "Far", "prompt": "Go.", "command": complain("acp")}});
    project.git(&["init", "-q"]);
    fs::remove_file(project.path("../seen/git")).unwrap();
    project.write("a.py", "a = 1\n");
    let in_background = format!("{}; {PRINT_ALL}", report("background"));
    project.model.agent("Look.", [Reply::bash(PRINT_ALL), done()]);
    project.model.script([
        Reply::bash(&format!("{}; env; ps eww -p $PPID", report("command"))),
        Reply::bash("head -c 45 ../keys.txt; sleep 0.2; tail -c +46 ../keys.txt"),
        Reply::bash(&format!("for n in $(seq 200); do {PRINT_ALL}; done")),
        Reply::read("../keys.txt"),
        Reply::call("Grep", json!({"pattern": ".", "path": "../keys.txt"})),
        Reply::call("mcp__s__get-env", json!({})),
        Reply::call("mcp__failing__any", json!({})),
        Reply::write("b.txt", "b\n"),
        Reply::call("Bash", json!({"command": in_background, "run_in_background": true})),
        Reply::call("LSP", json!({"operation": "hover", "file_path": "a.py", "symbol": "a"})),
        Reply::call("Agent", json!({"subagent_type": "far", "prompt": "Far."})),
        Reply::call("Agent", json!({"subagent_type": "general-purpose", "prompt": "Look."})),
        Reply::bash("until [ -s ../seen/background ] && [ -s ../seen/lsp ]; do sleep 0.02; done"),
    ]);
    let refusal = Reply::error(400, "invalid_request_error", &scene.keys.join(" "));
    project.model.otherwise(move |_| refusal.clone());
    let prompt = format!("Use {} and @../home/.config/tandem/settings.json", scene.keys[1]);
    let far = far.to_string();
    let options = ["--trust", "--mode", BYPASS, "--agents", &far, "--output", "stream-json"];
    let run = project.run(&[&[prompt.as_str()][..], &options].concat());

    let results = project.model.last_request().all_results();
    results[..6].iter().for_each(|result| assert_has(result.ok(), &[HIDDEN]));
    assert_eq!(results[1].ok(), vec![HIDDEN; scene.keys.len()].join("\n"));
    assert_has(results[2].ok(), &["The whole output is in"]);
    assert_has(string(&run.result()["message"]), &[HIDDEN]);
    let mut outputs = vec![run.stdout, run.stderr];
    for command in ["/export out.md", "/export out.html", "/mcp", "/status", "/model pasted/x"] {
        let run = project.run(&["--continue", command]);
        outputs.extend([run.stdout, run.stderr]);
    }
    assert_has(&project.read("out.md"), &[HIDDEN]);
    for arguments in [&["mcp", "list"][..], &["models"], &["plugin", "install", "file:///none"]] {
        let run = project.start(project.tandem().args(arguments), "").finish();
        outputs.extend([run.stdout, run.stderr]);
    }
    let children = ["command", "background", "hook", "mcp", "lsp", "git", "acp"];
    scene.assert_nothing_leaked(&outputs, &children);
}

#[test]
fn an_editor_is_sent_none_and_neither_is_its_chat_file() {
    for setup in [Setup::plugin(), Setup::plain()] {
        let scene = Scene::new();
        let project = &scene.project;
        let editor = setup.mode(BYPASS).start(project);
        turn(project, &editor, [Reply::bash(PRINT_ALL)]);
        editor.execute("tandem.chat", json!([])).unwrap();
        let methods = ["tandem/event", "window/showMessage", "$/progress"];
        let sent = methods.map(|method| json!(editor.received(method)).to_string());
        let chats = files_under(&project.data()).into_iter().filter(|it| it.ends_with("chat.md"));
        let chat = String::from_iter(chats.map(|path| fs::read_to_string(path).unwrap()));
        assert_has(&(chat + &sent[0]), &[HIDDEN]);
        scene.assert_nothing_leaked(&sent, &[]);
    }
}

#[test]
fn those_that_a_command_or_a_clouds_files_give_are_hidden_too() {
    let mut scene = Scene::new();
    let (url, accepted) = (scene.project.model.url(), Protocol::Messages.key());
    let (printed, token) = (scene.key(accepted), scene.key(accepted));
    let (secret, session) = (scene.key("secret"), scene.key("session"));
    let command = format!("{}; echo {printed}", report("key-command"));
    // One of them prints the keys before Tandem has any cause to fetch them.
    scene.settings["mcpServers"] = json!({});
    scene.settings["providers"]["anthropic"] = json!({"keyCommand": command});
    scene.settings["providers"]["bedrock"] = json!({"baseUrl": url, "region": "eu-west-1"});
    scene.settings["providers"]["vertex"] = json!({"baseUrl": url, "project": "shop"});
    scene.store();
    let project = &mut scene.project;
    let profile = format!(
        "[default]\naws_access_key_id={accepted}\naws_secret_access_key={secret}\n\
         aws_session_token={session}\n"
    );
    project.write("../home/.aws/credentials", profile);
    project.unset_env("AWS_BEARER_TOKEN_BEDROCK");
    project.unset_env("AWS_SECRET_ACCESS_KEY");
    let account = json!({"type": "authorized_user", "client_id": "id", "client_secret": "s",
        "refresh_token": "r", "token_uri": format!("{url}/token")});
    project.write("../credentials", account.to_string());
    project.set_env("GOOGLE_APPLICATION_CREDENTIALS", project.path("../credentials"));
    let granted = json!({"access_token": token, "token_type": "Bearer", "expires_in": 3600});
    project.model.serve("POST /token", move |_| (200, granted.to_string()));

    let mut outputs = Vec::new();
    for (provider, keys) in
        [("anthropic", printed), ("bedrock", secret + " " + &session), ("vertex", token)]
    {
        project.write("../keys.txt", keys);
        project.model.script([Reply::bash(PRINT_ALL).fresh_prefix(), done()]);
        let model = format!("{provider}/sonnet");
        let run = succeeds(project.run(&["Go.", "--mode", BYPASS, "--model", &model]));
        assert_has(project.model.last_request().result().ok(), &[HIDDEN]);
        outputs.extend([run.stdout, run.stderr]);
    }
    scene.assert_nothing_leaked(&outputs, &["key-command"]);
}

#[test]
fn neither_the_pdf_reader_nor_a_local_model_server_inherits_them() {
    let mut scene = Scene::new();
    let fail = format!("{}; cat \"$HOME/../keys.txt\" >&2; exit 1", report("llama"));
    intercept(&mut scene.project, "llama-server", &fail);
    let project = &scene.project;
    project.write("m.gguf", "GGUF");
    let run = project.run(&["Go.", "--model", "local/m.gguf"]);
    assert_has(&run.stderr, &[HIDDEN]);

    project.write("endless.pdf", fixture("endless.pdf"));
    project.model.script([Reply::read("endless.pdf")]);
    let agent = project.spawn(&["Go."]);
    let look = r#"reader=$(pgrep -P "$0" -f ' pdf ') && ps eww -p "$reader" > ../seen/pdf"#;
    eventually("the PDF reader", || {
        let mut sh = project.command("sh");
        sh.args(["-c", look, &agent.id().to_string()]).status().unwrap().success().then_some(())
    });
    scene.assert_nothing_leaked(&[run.stderr], &["llama", "pdf"]);
}

#[test]
fn an_edit_keeps_the_key_that_the_model_was_not_shown() {
    let scene = Scene::new();
    let (project, key) = (&scene.project, &scene.keys[1]);
    project.write("run.sh", format!("key={key}\nport=1\n"));
    let editor = Setup::plugin().start(project);
    let whole = Reply::write("run.sh", &format!("key={HIDDEN}\nport=2\n"));
    let part = Reply::edit("run.sh", &format!("{HIDDEN}\nport=1"), &format!("{HIDDEN}\nport=2"));
    begin(
        project,
        &editor,
        [Reply::read("run.sh"), whole, part, Reply::edit("run.sh", "t=1", "t=2")],
    );
    let approval = editor.next_event("approval");
    assert_has(string(&approval["diff"]), &[&format!("\n key={HIDDEN}\n-port=1")]);
    editor.approve(&approval, "allow");
    let results = finish(project, &editor).all_results();
    results[1..3].iter().for_each(|result| assert_has(result.error(), &[HIDDEN, "around"]));
    assert_eq!(project.read("run.sh"), format!("key={key}\nport=2\n"));
}

#[test]
fn a_key_that_is_wrapped_after_an_n_is_hidden_in_json_too() {
    let mut project = project();
    // In JSON, the `n` of the line break passes for a part of the key.
    let (start, end) = ("sk-1n", format!("0123456789{MARK}0123456789"));
    project.set_env("DEEPSEEK_API_KEY", format!("{start}{end}"));
    let prompt = format!("Why is {start}\n{end} refused?");
    let told = play(&project, &[&prompt], []).user_text();
    assert_has(&told, &[&format!("\n{HIDDEN} refused?")]);
}

#[test]
fn a_placeholder_for_a_key_stays_in_what_the_model_reads() {
    let mut project = project_with("api_key = 'sk-no-key-required'\n");
    project.set_env("DEEPSEEK_API_KEY", "sk-no-key-required");
    assert_has(calls(&project, [Reply::read("a.txt")])[0].ok(), &["sk-no-key-required"]);
}

#[test]
fn the_question_of_trust_shows_variables_and_addresses_without_their_keys() {
    let project = project();
    let env = json!({"env": {"NPM_TOKEN": format!("npm_0123456789{MARK}"), "PATH": "./bin"}});
    project.write(".claude/settings.local.json", env.to_string());
    project.git(&["init", "-q"]);
    let setting = format!("url.https://me:ghs_0123456789{MARK}@example.invalid/.insteadOf");
    project.git(&["config", &setting, "here:"]);
    let said = succeeds(project.run(&["/permissions"])).stdout;
    assert_has(&said, &["me:[hidden key]@example.invalid"]);
    assert_has(&said, &["env NPM_TOKEN=[hidden key]", "env PATH=./bin"]);
}

#[test]
fn a_key_in_the_wrong_place_is_not_repeated_in_the_complaint() {
    let project = project();
    let entry = json!({"s": {"headers": format!("Bearer sk-0123456789{MARK}")}});
    for section in ["providers", "mcpServers"] {
        project.settings(json!({section: entry}));
        let said = project.run(&["/status"]).stderr;
        assert_has(&said, &["s.headers"]);
        assert_lacks(&said, &[MARK]);
    }
}
