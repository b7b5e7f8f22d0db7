//! `local/` models, with the real llama-server from `.tools/models`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::json;
use tandem_harness::{Project, Setup, is_alive};

use crate::scenario::*;

fn tools() -> PathBuf {
    let tools = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.tools/models");
    assert!(tools.join("smol.gguf").exists(), "Run these tests with tests/run.");
    tools
}

/// Its llama-server is on PATH, and takes the scripted model's address for Hugging Face.
pub fn with_llama_server() -> Project {
    let mut project = project();
    let path = env::var_os("PATH").unwrap_or_default();
    project.set_env(
        "PATH",
        env::join_paths([tools()].into_iter().chain(env::split_paths(&path))).unwrap(),
    );
    project.set_env("MODEL_ENDPOINT", project.model.url());
    project.set_env("LLAMA_ARG_THREADS", "1");
    project
}

/// Serves the test model under this name, as Hugging Face would.
pub fn publish(project: &Project, name: &str) {
    let (commit, file) = ("a".repeat(40), "smol-Q4_K_M.gguf");
    let branches = json!({"branches": [{"name": "main", "targetCommit": commit}]}).to_string();
    let files = json!([{"type": "file", "path": file, "lfs": {"oid": "b".repeat(64)}}]).to_string();
    let hub = &project.model;
    hub.serve(&format!("GET /api/models/{name}/refs"), move |_| (200, branches.clone()));
    hub.serve(&format!("GET /api/models/{name}/tree/{commit}"), move |_| (200, files.clone()));
    for method in ["HEAD", "GET"] {
        let target = format!("{method} /{name}/resolve/{commit}/{file}");
        hub.serve(&target, |_| (200, fs::read(tools().join("smol.gguf")).unwrap()));
        hub.serve(&format!("{method} /{name}/resolve/main/preset.ini"), |_| (404, ""));
    }
}

fn server_of(project: &Project) -> u32 {
    let list =
        project.start(project.command("ps").args(["-ww", "-eo", "pid,args"]), "").finish().stdout;
    let line = list.lines().find(|line| {
        line.contains("llama-server") && line.contains(&*project.root().to_string_lossy())
    });
    line.expect(&list).split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn a_gguf_file_is_served_until_tandem_exits() {
    let mut project = with_llama_server();
    fs::copy(tools().join("smol.gguf"), project.path("smol.gguf")).unwrap();
    project.set_env("TANDEM_MODEL", "local/smol.gguf");
    let editor = Setup::plugin().start(&project);
    editor.prompt("Say hello.");
    editor.next_event("text");
    assert_has(&json!(editor.events("activity")).to_string(), &["Loading smol.gguf"]);
    assert_has(&json!(editor.events("notice")).to_string(), &["cannot call tools"]);
    let server = server_of(&project);
    assert!(is_alive(server));
    drop(editor);
    wait_for_death(server);
}

#[test]
fn a_hugging_face_name_is_downloaded() {
    let mut project = with_llama_server();
    publish(&project, "test/smol-GGUF");
    project.set_env("TANDEM_MODEL", "local/test/smol-GGUF");
    let editor = Setup::plugin().start(&project);
    editor.prompt("Say hello.");
    editor.next_event("text");
    assert!(project.home().join(".cache/huggingface/hub/models--test--smol-GGUF").exists());
}

#[test]
fn what_is_missing_is_named() {
    let mut project = project();
    project.write("a.gguf", "GGUF");
    project.write("page.gguf", "<p>Sign in</p>");
    project.set_env("PATH", project.home());
    let cases = [
        ("local/b.gguf", "There is no file"),
        ("local/page.gguf", "not in the GGUF format"),
        ("local/--help", "local/OWNER/REPO"),
        ("local/a.gguf", "Install llama.cpp"),
    ];
    for (model, cause) in cases {
        assert_has(&project.run(&["Go.", "--model", model]).stderr, &[cause]);
    }
}
