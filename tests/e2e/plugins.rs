//! `tandem plugin`, with local repositories, and what a plugin brings to a turn.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;
use tandem_harness::{Finished, Project, Reply, Setup, Terminal, eventually};

use crate::languages::{installed, trusted};
use crate::scenario::*;

fn plugin(project: &Project, args: &[&str]) -> Finished {
    project.start(project.tandem().arg("plugin").args(args), "").finish()
}

#[track_caller]
fn refused(run: Finished) -> String {
    assert_eq!(run.code, Some(1), "{run:?}");
    run.stdout + &run.stderr
}

/// A project beside the folder `../kit`, which holds a plugin with a skill, a command and a hook.
fn beside_kit() -> Project {
    let project = project_with("one\n");
    let hooks =
        json!({"hooks": hook("UserPromptSubmit", "", "sh \"${CLAUDE_PLUGIN_ROOT}/say.sh\"")});
    for (file, text) in [
        (
            ".claude-plugin/plugin.json",
            "\u{feff}{\r\n// Ours\r\n\"name\": \"kit\", \"version\": \"1.0\",}",
        ),
        (
            "skills/greet/SKILL.md",
            "---\ndescription: Greets\n---\n!`cat ${CLAUDE_PLUGIN_ROOT}/word.md`",
        ),
        ("word.md", "Hello there."),
        ("commands/wave.md", "Wave at $0."),
        ("agents/critic.md", "---\nname: critic\ndescription: Finds fault\n---\nCriticise."),
        ("hooks/hooks.json", &hooks.to_string()),
        ("say.sh", "test -d \"$CLAUDE_PLUGIN_DATA\" && echo Hook one."),
    ] {
        project.write(&format!("../kit/{file}"), text);
    }
    project
}

/// Returns the repository's address.
fn commit(project: &Project) -> String {
    for args in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "More"]] {
        project.git(&[&["-C", "../kit"], args].concat());
    }
    project.uri("../kit")
}

fn told(project: &Project, prompt: &str) -> String {
    project.model.script([done().fresh_prefix()]);
    succeeds(project.run(&[prompt, "--mode", BYPASS]));
    project.model.last_request().user_text()
}

#[test]
fn a_plugin_is_shown_first_and_then_takes_effect_until_it_is_removed() {
    let project = beside_kit();
    let address = commit(&project);
    let shown = refused(plugin(&project, &["install", &address]));
    assert_has(&shown, &["kit 1.0", "hook UserPromptSubmit", "say.sh", "/kit:greet: run cat"]);
    assert_has(&shown, &["agents/critic.md", "--yes"]);
    assert_eq!(told(&project, "Go."), "Go.");

    let terminal = Terminal::start(&project, project.binary(), &["plugin", "install", &address]);
    terminal.wait_for("Enable kit? [y/N]");
    terminal.type_line("y");
    assert_eq!(terminal.exit_code(), 0);
    assert_has(&told(&project, "/kit:greet"), &["Hook one.", "Hello there."]);
    assert_has(&project.model.last_request().system(), &["kit:greet: Greets"]);
    assert_has(&told(&project, "/wave them"), &["Wave at them."]);
    assert_has(&refused(plugin(&project, &["install", &address, "-y"])), &["installed already"]);

    let editor = Setup::plugin().start(&project);
    succeeds(plugin(&project, &["remove", "kit"]));
    assert!(!turn(&project, &editor, [Reply::read("a.txt").fresh_prefix()]).mentions("Hook one."));
    assert!(!project.data().join("plugins/kit").exists());
}

#[test]
fn it_stays_at_its_commit_and_an_update_asks_only_if_other_things_would_run() {
    let project = beside_kit();
    let address = commit(&project);
    project.git(&["-C", "../kit", "tag", "v1"]);
    succeeds(plugin(&project, &["install", &address, "--yes"]));
    let head = project.read("../kit/.git/refs/tags/v1");
    assert_has(&plugin(&project, &["list"]).stdout, &[&format!("pinned to {}", &head[..12])]);
    assert_has(&succeeds(plugin(&project, &["update"])).stdout, &["up to date"]);

    project.write("../kit/commands/wave.md", "Bow to $0.");
    commit(&project);
    assert_has(&told(&project, "/wave them"), &["Wave at them."]);
    succeeds(plugin(&project, &["update"]));
    assert_has(&told(&project, "/wave them"), &["Bow to them."]);

    project.write("../kit/say.sh", "echo Hook two.");
    project.write("../kit/commands/wave.md", "---\nallowed-tools: Bash\n---\nBow.");
    commit(&project);
    let shown = refused(plugin(&project, &["update", "kit"]));
    assert_has(&shown, &["+ /kit:wave: allow Bash", "~ say.sh"]);
    assert_has(&told(&project, "Go."), &["Hook one."]);
    succeeds(plugin(&project, &["update", "kit", "--yes"]));
    assert_has(&told(&project, "Go."), &["Hook two."]);
    succeeds(plugin(&project, &["update", "kit", "--ref", "v1", "--yes"]));
    assert_has(&told(&project, "/wave them"), &["Hook one.", "Wave at them."]);
}

#[test]
fn its_mcp_and_language_servers_run() {
    let project = project_with("one\n");
    let server = |script: &str, more: &[&str]| {
        let script = format!("${{CLAUDE_PLUGIN_ROOT}}/{script}");
        json!({"command": installed("node"), "args": ([&[script.as_str()], more].concat())})
    };
    let mut checker = server("checker.js", &[]);
    checker["extensionToLanguage"] = json!({".txt": "plaintext"});
    let manifest = json!({"name": "kit", "mcpServers": {"s": server("tools.js", &["stdio"])}});
    project.write("../all/the kit/.claude-plugin/plugin.json", manifest.to_string());
    project.write("../all/the kit/.lsp.json", json!({"text": checker}).to_string());
    project.write("../all/the kit/tools.js", include_str!("mcp/servers/scripted.js"));
    project.write("../all/the kit/checker.js", include_str!("gated_server.js"));
    let shown =
        succeeds(plugin(&project, &["install", "../all", "--path", "the kit", "-y"])).stdout;
    assert_has(
        &shown,
        &["MCP server plugin_kit_s", "language server kit:text", "<plugin>/tools.js"],
    );
    fs::remove_dir_all(project.path("../all")).unwrap();

    let say = Reply::call("mcp__plugin_kit_s__say", json!({"words": "From the plugin."}));
    let [said, checked] = trusted(&project, [say, Reply::edit("a.txt", "one", "bad line")]);
    assert_has(&said, &["From the plugin."]);
    assert_has(&checked, &["a.txt:1: error"]);
}

#[test]
fn what_cannot_be_installed_is_refused_with_its_cause() {
    let project = beside_kit();
    let install = |more: &[&str]| refused(plugin(&project, &[&["install", "-y"], more].concat()));
    assert_has(&install(&["../nowhere"]), &["neither a folder nor a git URL"]);
    assert_has(&install(&["."]), &["no skills"]);
    assert_has(&install(&[&commit(&project), "--ref", "v9"]), &["no branch, tag or commit v9"]);
    for (manifest, cause) in [
        ("{\n\"name\" \"kit\"}", "plugin.json:2"),
        (r#"{"name": "../kit"}"#, "cannot name a plugin"),
        (r#"{"commands": "../project"}"#, "leads out of the plugin"),
        (r#"{"hooks": "./more.json"}"#, "more.json does not exist"),
    ] {
        project.write("../kit/.claude-plugin/plugin.json", manifest);
        assert_has(&install(&["../kit"]), &[cause]);
    }
    symlink(project.path("a.txt"), project.path("../kit/commands/a.md")).unwrap();
    assert_has(&install(&["../kit"]), &["the link commands/a.md"]);
    assert_has(&refused(plugin(&project, &["remove", ".."])), &["no plugin called"]);
    assert_eq!(fs::read_dir(project.data().join("plugins")).unwrap().count(), 0);
}

#[test]
fn a_script_that_is_made_executable_is_an_update() {
    let project = beside_kit();
    succeeds(plugin(&project, &["install", "../kit", "-y"]));
    fs::set_permissions(project.path("../kit/say.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    let shown = succeeds(plugin(&project, &["update", "-y"])).stdout;
    assert_has(&shown, &["changed:\n  ~ say.sh\nUpdated kit"]);
}

#[test]
fn files_that_a_repositorys_plugins_share_are_copied_and_what_is_left_out_is_named() {
    let project = project();
    for (file, text) in [
        ("shared/greet/SKILL.md", "Say hello."),
        ("shared/wave.md", "Wave."),
        ("one/commands/greet.md", "Say nothing."),
        ("one/skills/small/skill.md", "In small letters."),
        ("one/bin/tool", ""),
        ("one/.mcp.json", ""),
    ] {
        project.write(&format!("../kit/{file}"), text);
    }
    symlink("../../shared/greet", project.path("../kit/one/skills/greet")).unwrap();
    symlink("../../shared/wave.md", project.path("../kit/one/commands/wave.md")).unwrap();
    let install = || plugin(&project, &["install", &commit(&project), "--path", "one", "-y"]);
    let shown = succeeds(install()).stdout;
    assert_has(&shown, &["/one:greet, /one:small, /one:wave", "ignores its bin"]);
    assert_has(&shown, &["commands/greet.md: greet is taken"]);
    assert_has(&told(&project, "/greet"), &["Say hello."]);

    project.write("private.txt", "");
    symlink(project.path("private.txt"), project.path("../kit/shared/greet/out")).unwrap();
    assert_has(&refused(install()), &["the link skills/greet/out"]);
}

#[test]
fn one_change_runs_at_a_time_and_an_interrupted_one_is_cleared_away() {
    let project = beside_kit();
    let terminal = Terminal::start(&project, project.binary(), &["plugin", "install", "../kit"]);
    terminal.wait_for("Enable kit? [y/N]");
    let install = || plugin(&project, &["install", "../kit", "-y"]);
    assert_has(&refused(install()), &["another `tandem plugin`"]);
    terminal.type_line("\x03");
    eventually("the first to end", || (install().code == Some(0)).then_some(()));
    // The index and the plugin.
    assert_eq!(fs::read_dir(project.data().join("plugins")).unwrap().count(), 2);
}

#[test]
fn its_agents_work_under_its_name() {
    let project = beside_kit();
    succeeds(plugin(&project, &["install", "../kit", "--yes"]));
    project.model.agent("Look.", [done()]);
    calls(
        &project,
        [Reply::call("Agent", json!({"subagent_type": "kit:critic", "prompt": "Look."}))],
    );
    assert!(project.model.requests_of("Look.").0.system().starts_with("Criticise."));
}
