//! `kill -9` at 200 seeded moments. `TANDEM_TEST_SEED` picks others.
//!
//! A moment is a record of the log and a delay after it. Only a kill that the log shows to have cut
//! the work short counts, so a busy machine takes more rounds, and proves no less.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use fastrand::Rng;
use serde_json::json;
use tandem_harness::{Project, Reply, Request, Signal};

use super::*;
use crate::window::{SUMMARY, filler, is_for_summary};

const WORK: &str = "Work.";
const AFTERWARDS: &str = "Go on.";
const EDITED: [&str; 4] = ["a.txt", "linked.txt", "src/b.txt", "src/linked.txt"];
const CREATED: [&str; 2] = ["new.txt", "src/deep/new.txt"];

/// Plays rounds until `kills` of them have landed inside the work, at `places` different places at
/// least. A round returns where its kill landed, or `None` if it came too late.
fn kill_often(kills: usize, places: usize, round: impl Fn(&mut Rng) -> Option<String>) {
    let first: u64 = std::env::var("TANDEM_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut landed = Vec::new();
    for seed in first..first + 10 * kills as u64 {
        eprintln!("TANDEM_TEST_SEED={seed}");
        landed.extend(round(&mut Rng::with_seed(seed)));
        if landed.len() >= kills && BTreeSet::from_iter(&landed).len() >= places {
            return eprintln!("the kills landed at {landed:?}");
        }
    }
    panic!("the kills are too few, or not spread over the work: {landed:?}");
}

/// The type of each whole record in the log.
fn records(project: &Project) -> Vec<String> {
    let log = project.logs().first().map(|log| fs::read(log).unwrap()).unwrap_or_default();
    let kind = |line: &str| Some(line.strip_prefix(r#"{"type":""#)?.split('"').next()?.to_owned());
    let log = String::from_utf8_lossy(&log);
    log.split_inclusive('\n').filter(|line| line.ends_with('\n')).filter_map(kind).collect()
}

fn count(project: &Project, kind: &str) -> usize {
    records(project).iter().filter(|record| *record == kind).count()
}

/// Kills `tandem run` up to 4 ms after `has_come`. Short delays are as likely as long ones.
fn kill(project: &Project, random: &mut Rng, args: &[&str], has_come: impl FnMut() -> bool) {
    let run = project.spawn(&[args, &["--mode", BYPASS]].concat());
    catch("the moment", has_come);
    let longest = 1 << random.u32(5..=12);
    std::thread::sleep(Duration::from_micros(random.u64(..longest)));
    run.signal(Signal::KILL);
    run.finish();
    wait_for_no_process(project);
}

/// The model answers [`WORK`] with `calls`. It rejects any request that a real one would.
fn answer_with(project: &Project, calls: impl Fn() -> Vec<Reply> + Send + 'static) {
    project.model.otherwise(move |request| {
        let reply = if is_for_summary(request) {
            Reply::text(SUMMARY)
        } else if request.user_text().ends_with(WORK) {
            calls().into_iter().fold(Reply::thinking("Hm."), Reply::and)
        } else {
            done()
        };
        // A request of the killed run can arrive after one of the next.
        reply.fresh_prefix()
    });
}

/// Returns the request, and what the person is told.
fn resume(project: &Project) -> (Request, String) {
    let run = succeeds(project.run(&[AFTERWARDS, "--continue", "--mode", BYPASS]));
    assert_lacks(&run.stderr, &["damaged"]);
    let mut requests = project.model.requests().into_iter();
    (requests.rfind(|request| request.user_text().contains(AFTERWARDS)).unwrap(), run.stderr)
}

/// A project, and its files before and after [`edits`].
fn to_edit() -> (Project, Files, Files) {
    let project = project();
    for name in EDITED {
        project.write(name, format!("old {}", filler(name, 20_000)));
    }
    for name in ["linked", "src/linked"] {
        let [first, second] = ["txt", "twin"].map(|end| project.path(&format!("{name}.{end}")));
        fs::hard_link(first, second).unwrap();
    }
    let old = files_in(&project.root());
    let edited = old.iter().map(|(name, text)| (name.clone(), text.replacen("old ", "", 1)));
    let new = edited.chain(CREATED.map(|name| (name.to_owned(), filler(name, 2000)))).collect();
    answer_with(&project, edits);
    (project, old, new)
}

fn edits() -> Vec<Reply> {
    let created = CREATED.map(|name| Reply::write(name, &filler(name, 2000)));
    created.into_iter().chain(EDITED.map(|name| Reply::edit(name, "old ", ""))).collect()
}

/// Each file is as in one of `states`, and there is no other.
#[track_caller]
fn assert_whole(project: &Project, states: &[&Files]) {
    let now = files_in(&project.root());
    for name in states.iter().flat_map(|files| files.keys()).chain(now.keys()) {
        let is_whole = states.iter().any(|files| files.get(name) == now.get(name));
        assert!(is_whole, "{name} holds {:.80?}", now.get(name).map(|text| text.lines().next()));
    }
}

/// The kind of write that the kill has cut short.
fn write_under_way(project: &Project) -> Option<&'static str> {
    let is_temporary = |path: &std::path::PathBuf| path.extension().is_some_and(|end| end == "tmp");
    let has_temporary = files_under(&project.root()).iter().any(is_temporary);
    has_temporary.then_some("by rename").or(is_writing_in_place(project).then_some("in place"))
}

#[test]
fn during_edits() {
    let calls = edits().len();
    // More places than calls, so some are inside a write.
    kill_often(60, calls + 3, |random| {
        let (project, old, new) = to_edit();
        let call = random.usize(1..=calls);
        kill(&project, random, &[WORK], || count(&project, "changed") >= call);
        let (results, write) = (count(&project, "result"), write_under_way(&project));
        let now = files_in(&project.root());
        for name in CREATED.into_iter().chain(["a.txt", "src/b.txt"]) {
            assert!([old.get(name), new.get(name)].contains(&now.get(name)), "{name} is torn");
        }

        assert_eq!(resume(&project).0.all_results().len(), calls);
        assert_whole(&project, &[&old, &new]);
        assert_eq!(files_under(&project.data().join("journal")).len(), 0);
        headless(&project, "/rewind 1");
        assert_whole(&project, &[&old]);
        (results < calls).then(|| format!("edit {results} {}", write.unwrap_or_default()))
    });
}

#[test]
fn during_commands() {
    const COMMANDS: [&str; 4] = [
        "sleep 120 > /dev/null 2>&1 & mv a.txt b.txt",
        "sleep 120 > /dev/null 2>&1 & cat b.txt",
        "(sleep 120 | cat) > /dev/null 2>&1 & rm b.txt",
        "sleep 120",
    ];
    kill_often(50, COMMANDS.len() + 2, |random| {
        let (project, is_sandboxed) = (project_with("one\n"), random.bool());
        project.settings(json!({"sandbox": {"enabled": is_sandboxed}}));
        answer_with(&project, || COMMANDS.map(Reply::bash).into());
        let call = random.usize(..COMMANDS.len());
        let has_come = || count(&project, "reply") > 0 && count(&project, "result") >= call;
        kill(&project, random, &[WORK], has_come);
        let (results, left) = (count(&project, "result"), files_in(&project.root()));

        let told = resume(&project).0.all_results();
        assert_eq!(told.len(), COMMANDS.len());
        assert!(told[..results].iter().all(|result| !result.is_error), "{told:?}");
        assert_has(told[results].error(), &["stopped before this call finished"]);
        assert_whole(&project, &[&left]);
        let names = fs::read_dir(project.root()).unwrap().flatten().map(|entry| entry.file_name());
        let strays: Vec<_> = names.filter(|name| name != "a.txt" && name != "b.txt").collect();
        assert!(strays.is_empty(), "{strays:?} are left");
        Some(format!("command {results}, sandboxed: {is_sandboxed}"))
    });
}

#[test]
fn during_a_compaction() {
    kill_often(40, 2, |random| {
        let project = project_with(filler("a.txt", 3000));
        // The last step of the compaction never ends.
        project.settings(json!({"hooks": hook("PostCompact", "", "sleep 120")}));
        answer_with(&project, || vec![Reply::read("a.txt")]);
        succeeds(project.run(&[WORK]));
        let is_at_its_end = random.bool();
        kill(&project, random, &["/compact", "--continue"], || match is_at_its_end {
            true => count(&project, "compacted") > 0,
            false => project.model.requests().last().is_some_and(is_for_summary),
        });
        let is_compacted = count(&project, "compacted") > 0;

        let (request, _) = resume(&project);
        assert!(request.mentions(WORK));
        assert_eq!(request.mentions("Summed up"), is_compacted);
        assert!(is_compacted || request.mentions("a.txt line 40"));
        Some(format!("compacted: {is_compacted}"))
    });
}

/// Kills `command`, which leads from the one state to the other, and has `finish` complete it.
fn kill_rewind(
    project: &Project,
    random: &mut Rng,
    [command, last_record, finish]: [&str; 3],
    [from, to]: [&Files; 2],
) -> Option<String> {
    let before = count(project, "restoring");
    let file = random.usize(1..=edits().len());
    let has_come = || count(project, "restoring") >= before + file;
    kill(project, random, &[command, "--continue"], has_come);
    let (begun, write) = (count(project, "restoring") - before, write_under_way(project));
    let is_cut_short = count(project, last_record) == 0;

    assert_eq!(resume(project).1.contains("was cut short. Running it again"), is_cut_short);
    assert_whole(project, &[from, to]);
    if is_cut_short {
        headless(project, finish);
    }
    assert_whole(project, &[to]);
    is_cut_short.then(|| format!("file {begun} {}", write.unwrap_or_default()))
}

#[test]
fn during_an_undo() {
    kill_often(25, 3, |random| {
        let (project, old, new) = to_edit();
        succeeds(project.run(&[WORK, "--mode", BYPASS]));
        kill_rewind(&project, random, ["/undo", "rewound", "/rewind 1"], [&new, &old])
    });
}

#[test]
fn during_a_redo() {
    kill_often(25, 3, |random| {
        let (project, old, new) = to_edit();
        succeeds(project.run(&[WORK, "--mode", BYPASS]));
        headless(&project, "/undo");
        kill_rewind(&project, random, ["/redo", "redone", "/redo"], [&old, &new])
    });
}
