//! Which confinement a command gets, and what happens without one.

use tandem_policy::Verdict::{Allow, Ask, Deny};
use tandem_policy::{Cause, Confinement, Effect, Judgement, Mode};

use crate::scene::Scene;

fn hidden(scene: &Scene, line: &str) -> Vec<String> {
    let judgement = scene.judge(line);
    assert_eq!(judgement.verdict(), Allow, "{line}");
    scene.relative(&judgement.confinement.unwrap().hidden)
}

fn sandboxing_all() -> Scene {
    let mut scene = Scene::new();
    scene.policy.sandboxes_all = true;
    scene
}

fn leaving(scene: &Scene, line: &str) -> Judgement {
    let mut call = scene.call(line);
    let [Effect::Run(command)] = &mut call.effects[..] else { panic!("{line} is no command") };
    command.leaves_sandbox = true;
    scene.policy.judge(&call, &scene.machine)
}

#[test]
fn a_reader_is_confined_and_only_a_search_has_files_hidden() {
    let scene = Scene::new().deny(&["Read(private)"]);
    for line in ["git status", "ls -R", "find .", "cat a.txt", "grep -r x src"] {
        let plain = Confinement { readable: vec![scene.root.clone()], ..Confinement::default() };
        assert_eq!(scene.judge(line).confinement, Some(plain), "{line}");
    }
    assert_eq!(hidden(&scene, "grep -rn x"), [".env", "config/server.key", "private"]);
    assert_eq!(hidden(&scene, "cd config && rg x"), ["config/server.key"]);
    let approved = scene.judge("cat .env; rg x").confinement_if_approved.unwrap();
    assert_eq!(scene.relative(&approved.hidden), ["config/server.key", "private"]);
    let scene = scene.allow(&["Bash(make)", "Read(../outside)"]);
    let outside = scene.judge("cat away/notes.txt").confinement.unwrap();
    assert_eq!(scene.relative(&outside.readable), ["", "outside/notes.txt"]);
    assert_eq!(scene.judge("ls; make").confinement, None);
}

#[test]
fn without_a_sandbox_a_search_that_could_reach_a_hidden_file_asks() {
    let searches =
        "grep -r x .\nrg x\nrg x config\ngrep -r x --include='*.key'\nls | rg x < /dev/null";
    let scene = Scene::new().unsandboxed();
    scene.expect(Ask, searches).expect(Allow, "rg x src\nls -R");
    let scene = scene.mode(Mode::BypassPermissions);
    scene.expect(Allow, searches);
    scene.deny(&["Read(*.key)"]).expect(Deny, searches).expect(Allow, "rg x src");
}

#[test]
fn a_folder_too_large_to_look_through_asks() {
    let mut scene = Scene::new();
    scene.machine.is_huge = true;
    scene.expect(Ask, "rg x").expect(Allow, "rg x a.txt");
    let scene = scene.mode(Mode::BypassPermissions);
    scene.expect(Allow, "rg x");
    scene.deny(&["Read(private)"]).expect(Ask, "rg x");
}

#[test]
fn bypass_confines_only_to_hide_and_asks_nothing_slow_otherwise() {
    let scene = Scene::new().mode(Mode::BypassPermissions);
    for line in ["ls", "git diff", "cat .env", "make && grep -r x .", "rm -rf src", "git remote -v"]
    {
        assert_eq!(scene.judge(line).confinement, None, "{line}");
    }
    assert_eq!(*scene.machine.asked.lock().unwrap(), [""; 0]);
    assert_eq!(scene.judge("grep -r x src").confinement, None);
    assert_eq!(hidden(&scene, "grep -r x ."), [".env", "config/server.key"]);
    assert_eq!(hidden(&scene, "cat .env; grep -r x ."), ["config/server.key"]);
}

#[test]
fn with_the_setting_every_command_runs_unasked_in_the_sandbox() {
    let mut scene = sandboxing_all().ask(&["Bash(git push *)"]).deny(&[
        "Read(private)",
        "Read(/TOP/outside/lib)",
        "Edit(*.md)",
        "Edit(/dist)",
    ]);
    scene.policy.sandbox_writable.push(scene.top.join("cache"));
    scene.expect(Allow, "make > log\ncat $X\nrm -r src\ncat ../outside/notes.txt\nenv");
    scene
        .expect(Ask, "git push\ncat .env\necho > .git/config")
        .expect(Deny, "cat private/plan.txt\nrm README.md");
    assert_eq!(
        hidden(&scene, "make"),
        [".env", "config/server.key", "private", "home/.ssh/id_rsa", "outside/lib"]
    );
    let Confinement { writable, read_only, .. } = scene.judge("make").confinement.unwrap();
    assert_eq!(scene.relative(&writable), ["", "cache"]);
    let read_only = scene.relative(&read_only);
    for path in [".git/hooks", ".git/config", ".tandem", ".mcp.json", "docs/guide.md", "dist"] {
        assert!(read_only.contains(&path.into()), "{path} in {read_only:?}");
    }
    assert!(
        !read_only.iter().any(|path| ["", ".git", "src", "HEAD"].contains(&&**path)),
        "{read_only:?}"
    );
    let approved = scene.judge("cp .env .mcp.json").confinement_if_approved.unwrap();
    assert!(!approved.hidden.contains(&scene.root.join(".env")));
    assert!(!approved.read_only.contains(&scene.root.join(".mcp.json")));
    scene.mode(Mode::Plan).expect(Deny, "make");
}

#[test]
fn leaving_the_sandbox_asks_whatever_allows_the_command() {
    let scene = sandboxing_all().allow(&["Bash(make)"]);
    let judgement = leaving(&scene, "make");
    assert_eq!(
        judgement.deciding().map(|finding| &finding.cause).collect::<Vec<_>>(),
        [&Cause::LeavesSandbox]
    );
    assert_eq!((judgement.confinement_if_approved, judgement.suggestions), (None, Vec::new()));
    assert_eq!(leaving(&scene.mode(Mode::BypassPermissions), "make").verdict(), Allow);
    assert_eq!(leaving(&Scene::new().allow(&["Bash(make)"]), "make").verdict(), Allow);
}

#[test]
fn when_the_sandbox_is_missing_commands_ask_and_say_why() {
    let scene = sandboxing_all().unsandboxed().allow(&["Bash(make)"]);
    scene.expect(Allow, "ls\nmake");
    let missing = Cause::NoSandbox("bubblewrap is not installed".into());
    assert!(scene.why("npm ci").contains(&("npm ci".into(), missing)));
}
