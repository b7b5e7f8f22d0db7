//! Scheduled prompts. Their timing is tested on a paused clock, in the agent's own tests.

use serde_json::json;
use tandem_harness::{Reply, Setup, Signal};

use crate::scenario::*;

#[test]
fn the_model_schedules_lists_and_deletes_and_a_headless_run_does_not_wait() {
    let project = project();
    let create = |cron: &str| Reply::call("CronCreate", json!({"cron": cron, "prompt": "Look."}));
    let delete = |id: &str| Reply::call("CronDelete", json!({"id": id}));
    project.model.script([
        create("7 3 * * *"),
        create("8 3 * * *"),
        create("every day"),
        create("* * * * * *"),
        create("0 0 31 2 *"),
        delete("cron1"),
        delete("cron1"),
        Reply::call("CronList", json!({})),
        done(),
    ]);
    let run = succeeds(project.run(&["Go."]));
    let results: [_; 8] = project.model.last_request().all_results().try_into().unwrap();
    assert_eq!(successes(&results), [true, true, false, false, false, true, false, true]);
    assert_has(results[7].ok(), &["cron2", "03:08", "Look."]);
    assert_lacks(results[7].ok(), &["cron1"]);
    assert_has(&run.stderr, &["Dropped, as Tandem is ending: Look."]);
}

#[test]
fn a_loop_runs_at_once_shows_in_the_editor_and_is_stopped() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    for wrong in ["/loop", "/loop soon look", "/loop 0s look", "/loop -5m look"] {
        assert_has(&slash(&editor, wrong), &["/loop 10m"]);
    }
    assert_has(&slash(&editor, "/loop 1m /loop 1m look"), &["cannot start loops"]);
    project.model.script([done()]);
    assert_has(&slash(&editor, "/loop 2h check the build"), &["every 2 h", "/stop cron1"]);
    assert_has(&finish(&project, &editor).user_text(), &["check the build"]);
    let shown = &editor.next_event("tasks")["tasks"][0];
    assert_eq!([&shown["kind"], &shown["title"]], ["schedule", "check the build"]);
    assert_has(&slash(&editor, "/stop cron1"), &["Stopped"]);
    assert_eq!(editor.events("tasks").last().unwrap()["tasks"], json!([]));
}

#[test]
fn a_headless_loop_repeats_until_it_is_interrupted() {
    let project = project();
    project.model.otherwise(|_| done());
    let run = project.spawn(&["/loop 1s look again"]);
    assert_eq!(project.model.request(1).body.to_string().matches("look again").count(), 2);
    run.signal(Signal::INT);
    assert_eq!(run.finish().code, Some(130));
}
