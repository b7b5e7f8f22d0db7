//! Finding conversations again, and the commands that tell where one stands.

use std::fs;
use std::time::{Duration, Instant, SystemTime};

use tandem_harness::{Project, Setup};

use crate::scenario::*;

#[track_caller]
fn converse(project: &Project, args: &[&str]) -> String {
    project.model.script([done().fresh_prefix()]);
    let run = succeeds(project.run(&[args, &["--output", "json"]].concat()));
    string(&run.result()["conversation"]).into()
}

#[test]
fn resume_lists_titles_with_ages_and_searches_titles_and_prompts() {
    let project = project();
    let apples = converse(&project, &["About\n  apples\x1b[31m."]);
    converse(
        &project,
        &["A long way into a later prompt comes the Tokenizer, 分词器.", "--continue"],
    );
    let then = SystemTime::now() - Duration::from_secs(7300);
    fs::File::open(&project.logs()[0]).unwrap().set_modified(then).unwrap();
    let pears = converse(&project, &["About pears and the tokenizer."]);
    headless(&project, "/rename  Orchard   work");
    let say = |command| succeeds(project.run(&[command])).stdout;

    let listed = say("/resume");
    let lines: Vec<_> = listed.lines().skip(1).collect();
    assert_eq!(lines[0], format!("{pears}  Orchard work · just now"));
    assert_eq!(lines[1], format!(r"{apples}  About apples\u{{1b}}[31m. · 2 hours ago"));
    assert_has(
        &say("/resume tokenizer"),
        &["2 conversations", "comes the Tokenizer", "About pears"],
    );
    for (search, id) in [("/resume 分词", &apples), ("/resume ORCHARD tokenizer", &pears)] {
        assert_has(&say(search), &["Resumed", id]);
    }
    assert_has(&project.run(&["/resume plums"]).stderr, &["No conversation has \"plums\""]);
}

#[test]
fn a_title_outlasts_a_rewind_and_goes_with_a_fork() {
    let project = project();
    assert_eq!(project.run(&["/rename Early"]).code, Some(1));
    converse(&project, &["First."]);
    headless(&project, "/rename Orchard");
    headless(&project, "/undo");
    headless(&project, "/fork");
    assert_has(&headless(&project, "/status"), &["Conversation: Orchard"]);
    assert_has(&headless(&project, "/resume orchard"), &["2 conversations", "open now"]);
}

#[test]
fn status_follows_the_conversation_until_it_is_cleared() {
    let project = project();
    let editor = Setup::plugin().mode("plan").start(&project);
    turn(&project, &editor, []);
    let (root, log) = (project.root(), project.logs().remove(0));
    let parts = ["Mode: plan", "Model: anthropic/", "Memory: on", "Context: 110 of", "Cost: $0.0"];
    let status = slash(&editor, "/status");
    assert_has(&status, &parts);
    assert_has(&status, &[root.to_str().unwrap(), log.to_str().unwrap(), "Conversation: Go."]);
    slash(&editor, "/clear");
    assert_has(&slash(&editor, "/status"), &["Conversation: none"]);
}

#[test]
fn help_is_narrow_and_explains_one_command_or_names_a_near_one() {
    let project = project();
    let help = succeeds(project.run(&["/help"])).stdout;
    assert!(help.lines().all(|line| line.len() <= 60), "{help}");
    assert_has(&succeeds(project.run(&["/help export"])).stdout, &["/export [md|html|PATH]"]);
    assert_has(&project.run(&["/cots"]).stderr, &["/cost is"]);
}

/// With `--nocapture`, it prints the figures in `docs/conversations.md`.
#[test]
fn a_thousand_conversations_and_a_huge_log_are_listed_and_searched() {
    let project = project();
    converse(&project, &["First."]);
    let log = project.logs().remove(0);
    for number in 1..1000 {
        let copy = log.parent().unwrap().with_file_name(format!("20270101-{number:08x}"));
        fs::create_dir(&copy).unwrap();
        for name in ["log.jsonl", "prompts"] {
            fs::copy(log.with_file_name(name), copy.join(name)).unwrap();
        }
    }

    // Sparse, so it takes no room.
    fs::File::options().write(true).open(&log).unwrap().set_len(1 << 30).unwrap();
    for (command, says) in
        [("/resume", "1000 conversations"), ("/resume first hay", "No conversation")]
    {
        let began = Instant::now();
        let run = project.run(&[command]);
        eprintln!("{command}: {:.0?}", began.elapsed());
        assert_has(&(run.stdout + &run.stderr), &[says]);
    }
}
