//! What a command can and cannot do in real bubblewrap.

use std::fs::{self, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixListener;

use serde_json::json;
use tandem_harness::{Project, Reply, Setup, Signal, eventually};

use crate::scenario::*;

fn sandboxed() -> Project {
    let project = project();
    let sandbox = json!({"enabled": true, "filesystem": {"allowWrite": ["~/cache"]}});
    project.settings(json!({"sandbox": sandbox, "permissions": {"deny": ["Read(**/private/**)", "Edit(*.lock)"]}}));
    project.write("../home/cache/kept", "");
    project
}

/// Through a script, so that only the sandbox can stop it, and not the reading of the command.
fn script(project: &Project, name: &str, text: &str) -> Reply {
    project.write(&format!("../home/{name}.sh"), text);
    Reply::bash(&format!("bash ~/{name}.sh"))
}

/// The attempts that succeed, each in a shell of its own.
fn succeeding(project: &Project, attempts: &[&str]) -> Vec<String> {
    let line = |(at, text)| format!("if ({text}) >/dev/null 2>&1; then echo did {at}; fi\n");
    let lines: String = attempts.iter().enumerate().map(line).collect();
    let [result] = calls_in(
        "default",
        project,
        [script(project, "try", &(lines + "echo end")).fresh_prefix()],
    );
    assert_has(result.ok(), &["end"]);
    let done =
        result.ok().lines().filter_map(|line| line.strip_prefix("did ")?.parse::<usize>().ok());
    done.map(|at| attempts[at].to_owned()).collect()
}

fn assert_only(project: &Project, possible: &[&str], impossible: &[&str]) {
    assert_eq!(succeeding(project, &[possible, impossible].concat()), possible);
}

fn names(project: &Project, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(project.path(folder)).unwrap();
    let mut names: Vec<_> =
        entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

const COMMIT: &str =
    "touch new && git add -A && git -c user.name=T -c user.email=t@example.invalid commit -m x";

#[test]
fn it_writes_only_where_it_may_and_leaves_no_litter() {
    let project = sandboxed();
    project.write("private/key", "hidden");
    assert_only(
        &project,
        &["touch made", "touch ~/cache/made", "mktemp", "grep -q 'CapEff:.0*$' /proc/self/status"],
        &[
            "touch ../outside",
            "touch ~/outside",
            "touch /run/outside",
            "cat private/key",
            "echo x > private/key",
            "mv private public",
            "umount private/key",
            "mkdir -p .claude && touch .claude/settings.json",
            "rmdir .tandem",
            "echo x > .mcp.json",
            "mkdir -p .git/hooks",
            &format!("test -e /proc/{}", std::process::id()),
            "env | grep API_KEY",
        ],
    );
    assert_eq!(names(&project, ""), ["made", "private"]);
    assert_eq!(names(&project, "../tmp"), [""; 0]);
    assert!(project.exists("../home/cache/made"));
}

#[test]
fn the_temporary_folder_is_private_and_lasts_and_so_does_cd() {
    let project = sandboxed();
    project.write("sub/a.txt", "");
    let name = format!("/tmp/{}-kept", project.path("../").file_name().unwrap().display());
    let first = script(&project, "first", &format!("echo kept > {name}; exit 3"));
    let second = script(&project, "second", &format!("pwd; cat $TMPDIR/{}", &name[5..]));
    let [first, _, second] =
        calls_in("default", &project, [first, Reply::bash("cd sub && touch b"), second]);
    assert_has(&first.text, &["exit code 3"]);
    assert_has(second.ok(), &["project/sub\nkept"]);
    assert!(!fs::exists(name).unwrap());

    let steps = [Reply::bash("echo own > /tmp/own.txt").fresh_prefix(), Reply::bash("ls /tmp")];
    assert_has(calls_in(BYPASS, &project, steps)[1].ok(), &["own.txt"]);
}

#[test]
fn no_server_outside_answers() {
    let project = sandboxed();
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let places = ["../tmp/s", "../home/s", "s"].map(|name| project.path(name));
    let _listening = places.each_ref().map(|path| UnixListener::bind(path).unwrap());
    let connect = |path: &str| {
        format!("perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Peer => \"{path}\") or die'")
    };
    let mut ways = places.map(|path| connect(&path.to_string_lossy())).to_vec();
    ways.push(format!("echo > /dev/tcp/127.0.0.1/{}", tcp.local_addr().unwrap().port()));
    for way in &ways {
        succeeds(project.start(project.command("bash").args(["-c", way]), "").finish());
    }
    let own = "perl -MIO::Socket::UNIX -e '$s = IO::Socket::UNIX->new(Local => \"/tmp/s\", Listen => 1); \
        IO::Socket::UNIX->new(Peer => \"/tmp/s\") or die'";
    assert_only(&project, &[own], &ways.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn git_commits_but_cannot_be_reconfigured() {
    let project = sandboxed();
    project.git(&["init", "-q", "--template="]);
    project.git(&["config", "include.path", "../shared.inc"]);
    project.write("shared.inc", "");
    assert_only(
        &project,
        &[
            COMMIT,
            "git checkout -b other",
            "git diff HEAD",
            "test -z \"$(git status --short 2>&1)\"",
            "test \"$(git ls-files | xargs)\" = 'new shared.inc'",
        ],
        &[
            "git config core.pager x",
            "echo >> shared.inc",
            "mkdir -p .git/hooks && touch .git/hooks/pre-commit",
            "echo .. > .git/commondir",
            "mv .git old",
        ],
    );
    assert!(!project.exists(".git/hooks") && !project.exists(".git/commondir"));
}

#[test]
fn the_same_holds_in_a_linked_worktree() {
    let project = sandboxed();
    project.git(&["init", "-q", "../main"]);
    project.git(&["-C", "../main", "commit", "-qm", "First", "--allow-empty"]);
    project.git(&["-C", "../main", "worktree", "add", "-q", "../project"]);
    let impossible = [
        "echo > .git",
        "rm .git",
        "git config core.pager x",
        "touch ../main/file",
        "touch ../main/.git/hooks/pre-commit",
        "echo > ../main/.git/worktrees/project/commondir",
    ];
    assert_only(&project, &[COMMIT], &impossible);

    // A `.git` file can name any repository.
    project.write(".git", "gitdir: ../main/.git\n");
    assert_only(&project, &["git log"], &["touch ../main/.git/x"]);
}

#[test]
fn many_files_are_hidden_after_an_update_has_replaced_the_binary() {
    let project = sandboxed();
    (0..200).for_each(|number| project.write(&format!("d{number}/.env"), "secret"));
    let installed = project.path("../tandem");
    // A copy made here could still be open for writing in another test's new child.
    let copied = project.command("cp").arg(project.binary()).arg(&installed).status();
    assert!(copied.unwrap().success());
    let gate = project.model.gate();
    project.model.script([script(&project, "try", "cat d7/.env; echo end").held(&gate), done()]);
    let agent = project.start(project.command(&installed).args(["run", "Go."]), "");
    gate.reached();
    fs::remove_file(&installed).unwrap();
    gate.open();
    agent.finish();
    assert_has(project.model.request(1).result().ok(), &["Permission denied", "end"]);
}

#[test]
fn thousands_of_files_are_hidden() {
    let project = sandboxed();
    for number in 0..4000 {
        project.write(&format!("d{}/private/{number}", number % 1000), "hidden");
    }
    project.write("d7/open", "hidden");
    project.write("d7/a.lock", "");
    assert_only(
        &project,
        &[
            "test $(grep -rl hidden . | wc -l) = 1",
            "touch d1/new",
            "grep -q 'CapEff:.0*$' /proc/self/status",
        ],
        &[
            "cat d999/private/3999",
            "cat /proc/1/cwd/d999/private/3999",
            "umount d0/private/0",
            "unshare -Urm umount d0/private/0",
            "echo > d7/a.lock",
            "mv d5/private d5/public",
            "touch .claude/x",
        ],
    );
}

#[test]
fn a_read_that_runs_unasked_sees_no_secret_and_every_project_folder() {
    let project = project_with("TOKEN=example\n");
    project.write(".env", "TOKEN=real\n");
    project.write("../more/b.txt", "TOKEN=more\n");
    project.settings(json!({"permissions": {"additionalDirectories": ["../more"]}}));
    let [found] = calls_in("default", &project, [Reply::bash("grep -r TOKEN . ../more")]);
    assert_has(&found.text, &["TOKEN=example", "TOKEN=more"]);
    assert_lacks(&found.text, &["TOKEN=real"]);

    project.write("../tmp/out.log", "left by an open command\n");
    project.settings(json!({"permissions": {"allow": ["Read(//**/out.log)"]}}));
    let [log] = calls_in("default", &project, [Reply::bash("cat ../tmp/out.log").fresh_prefix()]);
    assert_has(log.ok(), &["left by an open command"]);
}

#[test]
fn a_project_in_shared_memory_is_there_and_its_neighbours_are_not() {
    let [own, other] = [(); 2].map(|()| tempfile::tempdir_in("/dev/shm").unwrap());
    fs::write(own.path().join("a.txt"), "").unwrap();
    let project = project();
    project.settings(json!({"permissions": {"allow": ["Read(//dev/shm/**)"]}}));
    project.model.script([Reply::bash("ls . .."), done()]);
    let mut run = project.tandem();
    succeeds(project.start(run.current_dir(&own).args(["run", "Go."]), "").finish());
    let listed = project.model.request(1).result();
    assert_has(listed.ok(), &["a.txt"]);
    assert!(!listed.text.contains(other.path().file_name().unwrap().to_str().unwrap()));
}

#[test]
fn a_placeholder_stays_while_any_command_needs_it() {
    let project = sandboxed();
    let editor = Setup::plugin().start(&project);
    let wait = format!("touch begun; {UNTIL_GO}; mkdir -p .claude; touch .claude/x; echo tried");
    begin(&project, &editor, [script(&project, "wait", &wait)]);
    eventually("the command to start", || project.exists("begun").then_some(()));
    let mut other = sandboxed();
    other.set_env("TMPDIR", project.path("../tmp"));
    other.model.script([script(&other, "other", "touch other .git/x"), done()]);
    succeeds(
        other.start(other.tandem().current_dir(project.root()).args(["run", "Go."]), "").finish(),
    );
    project.write("go", "");
    assert_has(&finish(&project, &editor).result().text, &["Read-only", "tried"]);
    assert_eq!(names(&project, ""), ["begun", "go", "other"]);
}

#[test]
fn an_interrupt_or_a_kill_ends_all_that_runs_inside() {
    for signal in [Signal::INT, Signal::KILL] {
        let project = sandboxed();
        let escape = "setsid flock held sh -c 'trap \"\" TERM; touch begun; sleep 120' & sleep 120";
        project.model.script([script(&project, "long", escape)]);
        let run = project.spawn(&["Go."]);
        eventually("the command to start", || project.exists("begun").then_some(()));
        run.signal(signal);
        run.finish();
        let held = fs::File::open(project.path("held")).unwrap();
        eventually("the command to end", || held.try_lock().ok());
        if signal == Signal::KILL {
            succeeds(project.run(&["/help"]));
        }
        assert_eq!(names(&project, ""), ["begun", "held"]);
    }
}

#[test]
fn the_projects_own_bwrap_is_never_run_and_without_one_commands_ask() {
    let mut project = sandboxed();
    project.write("bin/bwrap", "#!/bin/sh\n: > ran\n");
    fs::set_permissions(project.path("bin/bwrap"), Permissions::from_mode(0o755)).unwrap();
    fs::create_dir(project.path("../bin")).unwrap();
    symlink("/bin/bash", project.path("../bin/bash")).unwrap();
    let path =
        format!("bin:{}:{}", project.path("bin").display(), project.path("../bin").display());
    project.set_env("PATH", path);
    let [refused] = calls_in("default", &project, [Reply::bash("echo > made")]);
    assert_has(refused.error(), &["bubblewrap"]);
    assert_eq!(names(&project, ""), ["bin"]);
}
