//! Git commands that would print a hidden file from history.

use tandem_policy::Verdict::{Allow, Ask, Deny};
use tandem_policy::{Cause, Mode};

use crate::scene::{Scene, lines};

/// `.env` was committed and then removed. `config/server.key` is tracked, stashed and changed.
fn with_history() -> Scene {
    let scene = Scene::new();
    scene.bash(
        "git add -f .env config/server.key && git commit -qm leak && git tag -am leak leak
        git tag blob HEAD:.env
        git rm -q --cached .env && git commit -qm remove
        git commit -qam later
        echo PLANTED stashed >> config/server.key && git stash -q
        echo PLANTED again >> config/server.key && echo five >> a.txt",
    );
    scene
}

const LEAKS: &str = "git diff
    git diff -U0 --color --word-diff
    git diff --stat -p HEAD
    git diff leak~1 leak
    git -C src diff
    cd src && git diff
    git show leak
    git show --oneline HEAD~1
    git show leak:.env
    git show -s leak:.env
    git show HEAD:a.txt leak
    git show :config/server.key
    git show 'leak~1..:/leak'
    cd config && git show HEAD:./server.key
    git diff HEAD:a.txt leak:.env
    git log -p
    git log -u --all --graph --format=%s -- .env
    git log -pS PLANTED
    git cat-file -p leak:.env
    git cat-file blob leak:.env
    git grep PLANTED
    git grep -h -e PLANTED leak
    git stash show -p
    git stash list -p
    git blame config/server.key";

#[test]
fn the_files_that_git_would_print_are_judged() {
    let scene = with_history();
    for line in lines(LEAKS) {
        assert!(scene.bash(line).contains("PLANTED"), "{line} prints nothing of note");
    }
    scene.expect(Ask, LEAKS);
    let scene = scene.allow(&["Bash(git *)"]);
    scene.expect(Ask, LEAKS);
    let scene = scene.mode(Mode::BypassPermissions);
    scene.expect(Allow, LEAKS);
    scene.deny(&["Read(.env)", "Read(*.key)"]).expect(Deny, LEAKS);
}

#[test]
fn the_same_history_can_be_read_around_them() {
    let harmless = "git status
        git diff a.txt
        git diff -- . ':!config'
        git diff --stat
        git log --name-status
        git log -p -1
        git log -p -- src a.txt
        git show
        git show --stat leak
        git show leak:a.txt
        git show leak:config
        git cat-file -p HEAD
        git cat-file -s leak:.env
        git grep one
        git grep -l PLANTED
        git grep absent src";
    let scene = with_history().deny(&["Read(.env)"]);
    scene.expect(Allow, harmless);
    assert!(lines(harmless).all(|line| !scene.bash(line).contains("PLANTED")));
}

#[test]
fn content_with_no_known_path_asks() {
    let scene = with_history().allow(&["Bash(git *)"]);
    let id = |name: &str| scene.bash(&format!("git rev-parse --short {name}")).trim().to_string();
    let (blob, tree) = (id("leak:.env"), id("HEAD:config"));
    scene.expect(
        Ask,
        &format!(
            "git show {blob}
            git show --stat {blob}
            git cat-file -p {blob}
            git diff {blob}..{}
            git show blob
            git show {tree}:server.key
            git grep x {tree}
            git diff HEAD:config HEAD:src
            git diff $(echo HEAD)
            git log -p --full-diff a.txt
            git log -L1,2:config/server.key
            git format-patch --stdout -3
            git status -v
            git diff no-such-branch",
            id("HEAD:a.txt")
        ),
    );
}

#[test]
fn what_an_earlier_part_stages_counts() {
    let scene = Scene::new().allow(&["Bash(git add *)"]);
    scene.expect(Allow, "git add -A && git diff --cached");
    scene.bash("echo PLANTED > prod.env");
    scene.expect(Ask, "git add -A && git diff --cached").expect(Allow, "git diff --cached");
}

#[test]
fn settings_ask_only_when_one_holds_a_credential() {
    let (scene, table) = (
        Scene::new(),
        "git remote -v\ngit remote get-url origin\ngit config -l\ngit config remote.origin.url",
    );
    scene.bash("git remote add origin ssh://git@example.com/a.git");
    scene.expect(Allow, table);
    scene.bash("git remote set-url origin https://me:PLANTED@example.com/a.git");
    scene.expect(Ask, table).expect(Allow, "git remote\ngit config user.email");
}

#[test]
fn git_waits_for_trust_if_the_folder_names_a_program() {
    let mut scene = Scene::new().allow(&["Bash(git *)"]);
    scene.machine.is_untrusted = true;
    assert_eq!(scene.why("ls; git status"), [("git status".into(), Cause::Untrusted)]);
    scene.mode(Mode::Plan).expect(Deny, "git status").expect(Allow, "ls");
}
