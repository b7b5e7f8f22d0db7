//! The setting `retentionDays`.

use std::os::unix::fs::symlink;
use std::time::{Duration, SystemTime};

use tandem_harness::{Setup, eventually};

use super::newer::NEWER;
use super::*;

/// With all that is in it, but not through links.
fn age(path: &Path, days: u64) {
    if path.is_symlink() {
        return;
    }
    fs::read_dir(path).into_iter().flatten().for_each(|entry| age(&entry.unwrap().path(), days));
    let then = SystemTime::now() - Duration::from_secs(days * 24 * 3600);
    fs::File::open(path).unwrap().set_modified(then).unwrap();
}

/// The sample, with its four conversations, as it is after 31 days.
fn aged() -> Project {
    let project = unpacked(&samples()[0]);
    // Any start would take its entry.
    fs::remove_dir_all(project.data().join("journal")).unwrap();
    age(&project.data(), 31);
    project
}

fn keeping(project: &Project, days: u32) {
    project.settings(json!({"retentionDays": days}));
}

/// Plays a turn, and returns its notices.
#[track_caller]
fn go(project: &Project, arguments: &[&str]) -> String {
    project.model.script([done().fresh_prefix()]);
    succeeds(project.run(&[&["Go."], arguments].concat())).stderr
}

/// The files that there were, and are no more.
fn gone(before: &Files, folder: &Path) -> Vec<String> {
    before.keys().filter(|name| !folder.join(name).exists()).cloned().collect()
}

#[test]
fn nothing_is_deleted_unless_the_person_asks_in_their_own_settings() {
    let project = aged();
    age(&project.data(), 10_000);
    let before = files(&project.data());
    go(&project, &[]);

    let asking = json!({"retentionDays": 1, "cleanupPeriodDays": 1}).to_string();
    for folder in [".tandem", ".claude", "../home/.claude"] {
        project.write(&format!("{folder}/settings.json"), &asking);
        project.write(&format!("{folder}/settings.local.json"), &asking);
    }
    assert_has(&go(&project, &["--trust"]), &["retentionDays: it counts only in the user's"]);
    // An editor's options may come from the project's files. The second turn follows any deletion.
    let editor = Setup::plugin().setting("retentionDays", 1).start(&project);
    turn(&project, &editor, [Reply::bash("true").fresh_prefix()]);
    turn(&project, &editor, []);

    keeping(&project, 0);
    assert_has(&project.run(&["Go."]).stderr, &["retentionDays", "nonzero"]);
    assert_eq!(gone(&before, &project.data()), [""; 0]);
}

#[test]
fn unused_conversations_of_every_project_go_after_the_turn_and_nothing_else_does() {
    let project = aged();
    let (log, data) = (main_log(&project), project.data());
    let folder = log.parent().unwrap();
    let elsewhere = data.join("projects/other-0123456789ab/20200101-00000001/log.jsonl");
    for file in [
        &elsewhere,
        &folder.join("output/1.txt"),
        &folder.with_file_name("worktrees/try-012345/log.jsonl"),
        &folder.with_file_name("plans/pond.md"),
        &folder.with_file_name("saved-by-hand/log.jsonl"),
    ] {
        project.write(file.to_str().unwrap(), fs::read(&log).unwrap());
    }
    age(&data, 31);
    let (mut expired, before) = (project.logs(), files(&data));
    expired.retain(|log| id_of(log) != "saved-by-hand");
    let recent = expired.remove(expired.iter().rposition(|other| *other != log).unwrap());
    age(&recent, 29);

    keeping(&project, 30);
    let gate = project.model.gate();
    project.model.script([done().held(&gate)]);
    let run = project.spawn(&["Go."]);
    gate.reached();
    assert_eq!(gone(&before, &data), [""; 0]);
    gate.open();
    assert_has(&succeeds(run.finish()).stderr, &["Deleted 4 conversations not used for 30 days"]);
    let is_expired = |name: &String| expired.iter().any(|log| name.contains(id_of(log)));
    let deleted = gone(&before, &data);
    assert_eq!(deleted, Vec::from_iter(before.into_keys().filter(is_expired)));
    assert!(!folder.exists() && !elsewhere.exists() && !files(&data).keys().any(is_expired));
}

#[test]
fn one_that_is_open_or_was_lately_read_or_is_newer_stays() {
    let project = aged();
    let (log, mut others) = (main_log(&project), project.logs());
    others.retain(|other| *other != log);
    let [open, read, newer] = others.try_into().unwrap();
    let editor = Setup::plugin().start(&project);
    editor.prompt(&format!("/resume {}", id_of(&open)));
    editor.wait_for_notice("Resumed");
    fs::write(&newer, NEWER).unwrap();
    fs::write(log.with_file_name("agents/agent1/log.jsonl"), NEWER).unwrap();
    // Elsewhere the editor's server may be writing.
    let projects = project.data().join("projects");
    age(&projects, 31);
    let before = files(&projects);

    keeping(&project, 30);
    succeeds(project.run(&["/cost", "--resume", id_of(&read)]));
    assert_lacks(&go(&project, &[]), &["Deleted"]);
    assert_eq!(gone(&before, &projects), [""; 0]);

    editor.prompt("/clear");
    editor.wait_for_notice("Started a new conversation");
    assert_has(&go(&project, &[]), &["Deleted 1 conversation "]);
    assert!(!open.exists());
}

#[test]
fn an_old_one_can_still_be_resumed() {
    let project = aged();
    keeping(&project, 30);
    let log = main_log(&project);
    assert_has(&go(&project, &["--resume", id_of(&log)]), &["Deleted 3 conversations"]);
    assert_eq!(project.logs(), [log]);
}

#[test]
fn no_link_is_followed() {
    let project = aged();
    let (log, away) = (main_log(&project), project.path("../away"));
    let (folder, id) = (log.parent().unwrap(), "20200101-00000001");
    project.write(&format!("../away/{id}/log.jsonl"), fs::read(&log).unwrap());
    let (linked_log, linked) =
        (folder.with_file_name("20200101-00000002"), folder.with_file_name(id));
    fs::create_dir(&linked_log).unwrap();
    symlink(away.join(id).join("log.jsonl"), linked_log.join("log.jsonl")).unwrap();
    symlink(away.join(id), &linked).unwrap();
    symlink(&away, folder.join("checkpoints/link")).unwrap();
    symlink(&away, project.data().join("projects/other-0123456789ab")).unwrap();
    age(&project.path("../"), 31);
    let before = files(&away);

    keeping(&project, 30);
    assert_has(&go(&project, &[]), &["Deleted 4 conversations"]);
    assert!(files(&away) == before && linked.exists() && linked_log.exists() && !folder.exists());

    let (projects, moved) = (project.data().join("projects"), project.path("../moved"));
    fs::rename(&projects, &moved).unwrap();
    symlink(&moved, &projects).unwrap();
    age(&moved, 31);
    assert_lacks(&go(&project, &[]), &["Deleted"]);
}

#[test]
fn a_deletion_that_was_cut_short_is_finished() {
    let project = unpacked(&samples()[0]);
    let log = main_log(&project);
    let (folder, moved) = (log.parent().unwrap(), log.parent().unwrap().with_extension("expired"));
    fs::rename(&log, &moved).unwrap();
    keeping(&project, 30);
    assert_has(&go(&project, &[]), &["Deleted 1 conversation "]);
    assert!(!folder.exists() && !moved.exists());
}

#[test]
fn a_proposal_that_was_changed_by_hand_outlasts_its_process_and_a_diff_does_not() {
    let project = unpacked(&samples()[0]);
    // No process has this id.
    let views = main_log(&project).parent().unwrap().with_file_name("views/2147483646");
    let (diff, copy) = (views.join("1.0.diff"), views.join("1.0/proposed-a.txt"));
    fs::remove_dir_all(views.parent().unwrap().with_file_name("review")).unwrap();
    [&diff, &copy].iter().for_each(|file| project.write(file.to_str().unwrap(), "mine"));
    let editor = editing(&project, Setup::plain());
    begin(&project, &editor, [Reply::read("a.txt"), Reply::edit("a.txt", "two", "three")]);
    editor.diagnostic("a.txt");
    editor.pick_action("a.txt", "Agent: Show diff");
    eventually("the old diff to go", || (!diff.exists()).then_some(()));
    assert_eq!(fs::read(copy).unwrap(), b"mine");
    editor.pick_action("a.txt", "Agent: Deny");
    editor.finish_turn();
}
