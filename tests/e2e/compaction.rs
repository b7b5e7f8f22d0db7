//! Each way to make room, and what survives it.

use serde_json::json;
use tandem_harness::{Project, Reply, Request, Setup};

use crate::scenario::*;
use crate::window::*;

const TASK: &str = "Port the parser, and keep the old API.";

/// Gives these replies, and then says that it is done.
fn in_turn(replies: impl IntoIterator<Item = Reply>) -> impl FnMut(&Request) -> Reply + Send {
    let mut replies = Vec::from_iter(replies).into_iter();
    move |_| replies.next().unwrap_or_else(done)
}

/// Steps whose bulk is the model's own words, which no clearing can shrink.
fn talk(steps: usize) -> impl Iterator<Item = Reply> {
    (0..steps).map(|step| {
        Reply::thinking("Hm.")
            .and_text(&filler(&format!("talk {step}"), 3000))
            .and(Reply::bash("true"))
    })
}

fn reads(project: &Project, count: usize, bytes: usize) -> Vec<Reply> {
    let read = |number| {
        let name = format!("f{number}.txt");
        project.write(&name, filler(&name, bytes));
        Reply::thinking("Next.").and(Reply::read(&name))
    };
    (0..count).map(read).collect()
}

fn cache_breaks(project: &Project) -> usize {
    project.model.requests().windows(2).filter(|pair| !pair[1].extends(&pair[0])).count()
}

#[track_caller]
fn work(project: &Project) -> String {
    succeeds(project.run(&[TASK, "--mode", BYPASS])).stderr
}

#[test]
fn old_results_are_cleared_in_one_batch_and_can_be_read_again() {
    let project = believing(100_000);
    let script = reads(&project, 26, 10_000).into_iter().chain([Reply::read("f0.txt")]);
    let tally = enforce(&project, 100_000, true, in_turn(script));
    assert_has(&work(&project), &["Cleared old tool results"]);
    let results = project.model.last_request().all_results();
    assert_has(&results[1].text, &["Cleared"]);
    assert_has(&results[22].text, &["f22.txt line 100"]);
    assert_has(&results[26].text, &["f0.txt line 100"]);
    assert_eq!((cache_breaks(&project), tally.lock().unwrap().summaries), (1, 0));
    assert_has(&std::fs::read_to_string(&project.logs()[0]).unwrap(), &["f1.txt line 100"]);
}

#[test]
fn running_notes_replace_the_past_with_no_wait_for_a_summary() {
    let project = believing(64_000);
    let tally = enforce(&project, 64_000, true, in_turn(talk(50)));
    assert_has(&work(&project), &["running notes"]);
    let last = project.model.last_request();
    assert!(last.mentions(NOTES) && last.mentions(TASK) && !last.mentions("talk 0 line"));
    assert!((45..50).all(|step| last.mentions(&format!("talk {step} line"))));
    assert_eq!((cache_breaks(&project), tally.lock().unwrap().summaries), (1, 0));
    let noted = project.model.side_requests();
    assert!(
        noted[0].mentions("talk 0 line")
            && noted[1].mentions(NOTES)
            && !noted[1].mentions("talk 0 line")
    );
}

#[test]
fn without_notes_a_summary_is_asked_for_on_the_cached_history_and_the_work_in_hand_is_restored() {
    let project = believing(64_000);
    project.write("AGENTS.md", "Use tabs.");
    project.write(".env", "TOKEN=hunter2\n");
    let todos = json!({"todos": [{"content": "Port the lexer", "status": "in_progress"}]});
    let start = [
        Reply::read(".env"),
        Reply::call("TodoWrite", todos),
        Reply::bash("echo changed since > f6.txt"),
    ];
    let script = reads(&project, 7, 300).into_iter().chain(start).chain(talk(50));
    enforce(&project, 64_000, false, in_turn(script));
    assert_has(&work(&project), &["a summary"]);
    let requests = project.model.requests();
    let asked = requests.iter().position(is_for_summary).unwrap();
    assert!(requests[asked].extends(&requests[asked - 1]));
    let (opening, system) =
        (requests[asked + 1].messages()[0].to_string(), requests[asked + 1].system());
    assert_has(&opening, &["Summed up", TASK, "Port the lexer", "changed since", "f2.txt line 0"]);
    assert_lacks(&opening, &["f1.txt", "f6.txt line", "hunter2"]);
    assert_has(&system, &["Use tabs."]);
}

#[test]
fn compact_follows_its_instructions_fires_hooks_and_gives_the_same_context_on_resume() {
    let project = project();
    let mut hooks = hook("PreCompact", "manual", KEEP_INPUT);
    hooks["PostCompact"] = hook("PostCompact", "", KEEP_INPUT)["PostCompact"].clone();
    project.settings(json!({"hooks": hooks}));
    play(&project, &[TASK], talk(3));
    project.model.script([Reply::text(SUMMARY)]);
    assert_has(&headless(&project, "/compact keep the API notes"), &["a summary"]);
    assert_has(&project.model.last_request().user_text(), &["keep the API notes"]);
    let inputs = hook_inputs(&project);
    assert_eq!(
        [&inputs[0]["custom_instructions"], &inputs[1]["compact_summary"]],
        ["keep the API notes", SUMMARY]
    );

    let after = play(
        &project,
        &["--continue", "Next."],
        [Reply::thinking("So.").and(Reply::bash("true")).fresh_prefix()],
    );
    assert!(after.mentions(SUMMARY) && after.mentions(TASK) && !after.mentions("talk 0"));
    assert!(play(&project, &["--continue", "And again."], []).extends(&after));
}

#[test]
fn a_failed_or_blocked_compact_changes_nothing() {
    let project = project();
    play(&project, &[TASK], talk(1));
    let refuse = || Reply::error(400, "invalid_request_error", "Not now.").fresh_prefix();
    project.model.script([refuse(), refuse()]);
    assert_has(&project.run(&["--continue", "/compact"]).stderr, &["Not now."]);
    project.settings(json!({"hooks": hook("PreCompact", "", "echo Never. >&2; exit 2")}));
    assert_has(&project.run(&["--continue", "/compact"]).stderr, &["Never."]);
    let request = play(&project, &["--continue", "Go."], [Reply::bash("true").fresh_prefix()]);
    assert!(request.extends(&project.model.request(1)));
}

#[test]
fn a_rewind_reaches_back_past_a_compaction_and_redo_returns() {
    let project = project();
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    turn(&project, &editor, talk(1));
    turn(&project, &editor, [Reply::bash("echo second")]);
    project.model.script([Reply::text(SUMMARY)]);
    editor.prompt("/compact");
    editor.wait_for_notice("a summary");
    slash(&editor, "/undo");
    slash(&editor, "/redo");
    let request = turn(&project, &editor, [Reply::bash("true").fresh_prefix()]);
    assert!(request.mentions(SUMMARY) && !request.mentions("talk 0"));
    slash(&editor, "/rewind 2");
    let request = turn(&project, &editor, [Reply::bash("true").fresh_prefix()]);
    assert!(request.extends(&project.model.request(1)));
    assert!(!request.mentions(SUMMARY) && !request.mentions("echo second"));
}

#[test]
fn a_window_that_is_smaller_than_was_thought_is_learned_from_its_refusals() {
    for takes_notes in [true, false] {
        let project = believing(200_000);
        let tally = enforce(&project, 30_000, takes_notes, in_turn(talk(70)));
        work(&project);
        assert!(project.model.last_request().mentions(TASK));
        let tally = tally.lock().unwrap();
        assert_eq!((tally.refusals, tally.most_refusals_in_a_row), (1, 1));
    }
}

#[test]
fn one_batch_of_results_that_overflows_the_window_is_shortened() {
    let project = believing(32_000);
    let batch = reads(&project, 12, 30_000).into_iter().reduce(Reply::and);
    let tally = enforce(&project, 32_000, true, in_turn(batch));
    work(&project);
    let last = project.model.last_request();
    assert!(last.mentions(TASK) && last.results().len() == 12);
    assert_has(&last.results()[11].text, &["f11.txt line 0"]);
    assert_eq!(tally.lock().unwrap().refusals, 0);
}

#[test]
fn a_request_that_cannot_fit_ends_with_advice_and_does_not_spoil_the_conversation() {
    let project = believing(32_000);
    enforce(&project, 32_000, false, |_| done());
    work(&project);
    let run = project
        .start(project.tandem().args(["run", "--continue"]), &filler("paste", 200_000))
        .finish();
    assert_eq!(run.code, Some(1));
    assert_has(&run.stderr, &["does not fit anthropic/small", "too long"]);
    succeeds(project.run(&["--continue", "Never mind the paste."]));
    let last = project.model.last_request();
    assert!(last.extends(&project.model.request(0)) && !last.mentions("paste line"));
    assert_eq!(project.model.requests().len(), 3);
}

#[test]
fn context_shows_what_fills_the_window() {
    let project = believing(100_000);
    enforce(&project, 100_000, true, in_turn(reads(&project, 4, 20_000)));
    work(&project);
    let used = tokens(&project.model.last_request()) + 50;
    let shown = headless(&project, "/context").replace(',', "");
    assert_has(&shown, &[&format!("{used} of 100000 tokens"), "█", "Tools: ", "Your prompts: "]);
    let results = shown.lines().find_map(|line| line.split_once("Tool results: ")).unwrap().1;
    assert!(results.parse::<u64>().unwrap() > used * 8 / 10, "{shown}");
}

#[test]
#[cfg(target_os = "linux")]
fn resuming_a_100_mb_log_takes_memory_for_the_live_context_only() {
    use std::io::Write;

    let project = project();
    let peak = || Reply::bash("grep VmHWM /proc/$PPID/status").fresh_prefix();
    let kibibytes = |request: &Request| -> usize {
        request.result().ok().split_whitespace().nth(1).unwrap().parse().unwrap()
    };
    let with_no_log = kibibytes(&play(&project, &[TASK], [peak()]));
    let mut log = std::fs::OpenOptions::new().append(true).open(&project.logs()[0]).unwrap();
    let content = filler("output", 50_000);
    for step in 0..2000 {
        let id = format!("call{step}");
        let call = json!({"type": "call", "id": id, "name": "Bash", "arguments": "{}"});
        let mut records = vec![
            json!({"type": "user", "text": format!("Step {step}."), "attached": [], "context": []}),
            json!({"type": "reply", "blocks": [call]}),
            json!({"type": "result", "id": id, "content": content, "ok": true, "summary": ""}),
            json!({"type": "turnEnded", "reason": "done"}),
        ];
        let boundary =
            json!({"type": "compacted", "opening": SUMMARY, "tailFrom": 1000, "files": []});
        records.extend((step % 10 == 5).then_some(boundary));
        records.iter().for_each(|record| log.write_all(format!("{record}\n").as_bytes()).unwrap());
    }
    assert!(log.metadata().unwrap().len() > 100_000_000);
    let request = play(&project, &["--continue", "Go."], [peak()]);
    assert!(request.mentions("Step 1999.") && !request.mentions("Step 1995."));
    let more = kibibytes(&request).saturating_sub(with_no_log);
    eprintln!("the log added {more} KiB to the peak");
    assert!(more < 20 * 1024);
}

/// A conversation that the provider counts as nearly full.
fn nearly_full() -> Project {
    let project = believing(32_000);
    project.write("spec.md", "Keep the wire format.\n");
    project.model.script([Reply::bash("true"), done().usage(24_000, 10)]);
    succeeds(project.run(&["Implement @spec.md", "--mode", BYPASS]));
    project
}

#[test]
fn a_summary_that_is_cut_short_will_do_and_a_count_that_stays_high_brings_no_second_one() {
    let project = nearly_full();
    let step = || Reply::bash("true").usage(24_000, 10).fresh_prefix();
    project.model.script([Reply::text(SUMMARY).stop(tandem_harness::Stop::MaxTokens)]);
    let last = play(&project, &["--continue", "Go on with @spec.md"], [step(), step(), step()]);
    assert!(
        last.mentions(SUMMARY) && last.messages()[0].to_string().contains("Keep the wire format.")
    );
    assert_eq!(
        project.model.requests().iter().filter(|request| is_for_summary(request)).count(),
        1
    );
}

#[test]
fn an_outage_during_a_summary_costs_no_history() {
    let project = nearly_full();
    let outage = Reply::error(503, "api_error", "Down.").header("retry-after-ms", "1");
    project.model.script(vec![outage; 3]);
    let last = play(&project, &["--continue", "Go on."], [Reply::bash("true").fresh_prefix()]);
    assert!(last.extends(&project.model.request(1)));
}

#[test]
fn a_request_of_too_many_bytes_loses_its_images_and_says_nothing_of_the_window() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    project.model.script([Reply::status(413, "Too large"), done().fresh_prefix()]);
    editor.prompt_with(
        TASK,
        json!({"images": [{"mediaType": "image/png", "data": crate::references::PNG}]}),
    );
    let last = finish(&project, &editor);
    assert!(last.mentions(TASK) && !last.mentions("iVBORw0KGgo"));
    assert_has(&slash(&editor, "/context"), &["of 1,000,000 tokens"]);
}

#[test]
fn a_budget_holds_where_the_server_reports_no_tokens() {
    let project = project();
    project.model.script([Reply::bash("true").usage(0, 0)]);
    let run = project.run(&[TASK, "--max-budget-usd", "0.001", "--output", "json"]);
    assert_eq!(run.result()["reason"], "budget");
}
