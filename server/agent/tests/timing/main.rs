//! The agent's limits of time, on a paused clock: the seconds here are not real ones.

mod panics;
mod pdf;
mod remote;
mod world;

use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::{Value, json};
use tandem_agent::workspace::TextChange;
use tandem_agent::{Prompt, Reason, lock};
use tandem_model::ErrorKind;
use tokio::time::Instant;
use world::{EditorHabit, READ_TIME, Run, Step};

fn call(name: &'static str, arguments: Value) -> Step {
    Ok((vec![(name, arguments)], Duration::ZERO))
}

fn edit() -> Step {
    call("Edit", json!({"file_path": "a", "old_string": "old", "new_string": "new"}))
}

fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

#[tokio::test(start_paused = true)]
async fn reads_run_side_by_side_while_the_reply_streams() {
    let reads = ["a.slow", "b.slow", "c.slow"].map(|name| ("Read", json!({"file_path": name})));
    let mut run = Run::new([Ok((reads.to_vec(), READ_TIME))]);
    ["a.slow", "b.slow", "c.slow"].iter().for_each(|name| run.file(name, name));
    assert_eq!(run.turn().await, (Reason::Done, READ_TIME));
    assert!(run.told().ends_with("1\ta.slow\n1\tb.slow\n1\tc.slow"), "{}", run.told());
}

#[tokio::test(start_paused = true)]
async fn a_read_behind_a_write_waits_for_it() {
    let write = ("Write", json!({"file_path": "a", "content": "written"}));
    let mut run = Run::new([Ok((vec![write, ("Read", json!({"file_path": "a"}))], seconds(5)))]);
    run.turn().await;
    assert!(run.told().ends_with("1\twritten"), "{}", run.told());
}

#[tokio::test(start_paused = true)]
async fn overload_is_retried_eight_times() {
    let overloaded = || Err(ErrorKind::Passing(None));
    let mut run = Run::new((0..8).map(|_| overloaded()));
    assert_eq!(run.turn().await.0, Reason::Done);
    lock(&run.world.script).extend((0..9).map(|_| overloaded()));
    let (reason, took) = run.turn().await;
    assert_eq!(reason, Reason::ModelError);
    assert!((seconds(60)..seconds(95)).contains(&took), "{took:?}");
}

#[tokio::test(start_paused = true)]
async fn a_cancel_ends_the_wait_for_a_retry() {
    let mut run = Run::new([Err(ErrorKind::Passing(Some(seconds(200))))]);
    let agent = run.agent.clone();
    tokio::spawn(async move {
        tokio::time::sleep(seconds(3)).await;
        agent.cancel();
    });
    assert_eq!(run.turn().await, (Reason::Cancelled, seconds(3)));
}

#[tokio::test(start_paused = true)]
async fn a_slow_command_moves_to_the_background_after_two_minutes() {
    let mut run = Run::new([call("Bash", json!({"command": "serve"}))]);
    assert_eq!(run.turn().await, (Reason::Done, seconds(120)));
    assert!(run.told().contains("moved to the background as task1"));
}

#[tokio::test(start_paused = true)]
async fn a_timeout_is_ten_minutes_at_most() {
    let mut run = Run::new([call("Bash", json!({"command": "serve", "timeout": u64::MAX}))]);
    assert_eq!(run.turn().await, (Reason::Done, seconds(600)));
    assert!(run.told().contains("timed out after 600 s"));
}

#[tokio::test(start_paused = true)]
async fn a_stale_edit_is_sent_again_for_ten_seconds() {
    let mut run = Run::new([edit()]);
    run.open("a", "old\nend\n", EditorHabit::AlwaysStale).await;
    assert_eq!(run.turn().await, (Reason::Done, seconds(10)));
    assert!(run.told().contains("kept changing"), "{}", run.told());
}

#[tokio::test(start_paused = true)]
async fn the_editors_own_prompt_does_not_use_up_that_time() {
    let mut run = Run::new([edit()]);
    run.open("a", "old\nend\n", EditorHabit::Confirms(seconds(60))).await;
    run.turn().await;
    assert_eq!(run.agent.workspace().buffers.get("a").unwrap().text, "new\nend\ntyped\n");
}

#[tokio::test(start_paused = true)]
async fn an_edit_not_seen_in_three_seconds_is_unconfirmed_until_it_lands() {
    let mut run = Run::new([edit()]);
    run.open("a", "old\n", EditorHabit::Lags(seconds(5))).await;
    assert_eq!(run.turn().await, (Reason::Done, seconds(3)));
    assert!(run.told().contains("is unconfirmed") && !run.told().contains("has now landed"));

    tokio::time::sleep(seconds(5)).await;
    run.turn().await;
    assert!(run.told().contains("The unconfirmed edit to a has now landed."), "{}", run.told());
}

#[tokio::test(start_paused = true)]
async fn an_edit_that_is_never_answered_is_unconfirmed_after_ten_minutes() {
    let mut run = Run::new([edit()]);
    run.open("a", "old\n", EditorHabit::Mute).await;
    assert_eq!(run.turn().await, (Reason::Done, seconds(600)));
    assert!(run.told().contains("is unconfirmed"), "{}", run.told());
    assert!(run.notices.concat().contains("has not answered an edit to a"), "{:?}", run.notices);
}

#[tokio::test(start_paused = true)]
async fn an_edit_that_shows_needs_no_answer_but_a_save_does() {
    let mut run = Run::new([edit(), call("Bash", json!({"command": "make"}))]);
    run.open("a", "old\n", EditorHabit::MutePlugin).await;
    // The edit, the save before the command, and the save at the end of the turn.
    assert_eq!(run.turn().await, (Reason::Done, seconds(3 + 15 + 15)));
    assert!(run.told().contains("Edited a:1"), "{}", run.told());
    assert!(run.told().contains("did not run. a could not be saved: the editor did not answer"));
}

#[tokio::test(start_paused = true)]
async fn a_reload_that_is_never_answered_is_left_to_the_person() {
    let mut run = Run::new([edit()]);
    run.open("a", "first\n", EditorHabit::MutePlugin).await;
    run.file("a", "old\n");
    assert_eq!(run.turn().await, (Reason::Done, seconds(15)));
    assert!(run.notices.concat().contains("Reload it"), "{:?}", run.notices);
}

#[tokio::test(start_paused = true)]
async fn background_commands_and_scheduled_prompts_have_a_limit() {
    let serve = ("Bash", json!({"command": "serve", "run_in_background": true}));
    let create = ("CronCreate", json!({"cron": "0 9 * * *", "prompt": "daily"}));
    let mut run = Run::new([Ok(([vec![serve; 101], vec![create; 51]].concat(), seconds(0)))]);
    run.turn().await;
    let count = |words| run.told().matches(words).count();
    assert_eq!([count("Running in the background"), count("100 commands run")], [100, 1]);
    assert_eq!([count("Scheduled as"), count("50 prompts are scheduled")], [50, 1]);
}

#[tokio::test(start_paused = true)]
async fn a_rename_with_no_path_searches_once() {
    let rename = json!({"operation": "rename", "symbol": "old", "new_name": "new"});
    let mut run = Run::new([call("LSP", rename)]);
    run.file("a", "fn old");
    run.turn().await;
    assert!(run.told().ends_with("There is no language server."), "{}", run.told());
    assert_eq!(lock(&run.world.calls).iter().filter(|name| **name == "grep").count(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_scheduled_prompt_waits_for_the_turn_and_does_not_pile_up() {
    let create = ("CronCreate", json!({"cron": "*/10 * * * *", "prompt": "/mode plan"}));
    let slow = Ok((vec![("CronList", json!({}))], seconds(3300)));
    let (start, mut run) = (Instant::now(), Run::new([Ok((vec![create], seconds(0))), slow]));
    run.turn().await;
    for (count, minute) in [(1, 55), (2, 60), (3, 70)] {
        run.next_ending().await;
        assert_eq!(start.elapsed().as_secs(), minute * 60);
        assert_eq!(run.told().matches("you scheduled: /mode plan").count(), count);
    }
    let told = run.told();
    let (first_turn, _) = told.split_once("It is time").unwrap();
    assert_eq!(first_turn.matches("Well.").count(), 3, "{told}");
}

#[tokio::test(start_paused = true)]
async fn scheduled_prompts_come_once_or_expire_after_seven_days() {
    let once = json!({"cron": "30 * * * *", "prompt": "once", "recurring": false});
    let daily = json!({"cron": "0 9 * * *", "prompt": "daily"});
    let mut run = Run::new([call("CronCreate", once), call("CronCreate", daily)]);
    run.turn().await;
    tokio::time::sleep(seconds(9 * 24 * 3600)).await;
    let count = |words: &str| run.told().matches(&format!("you scheduled: {words}")).count();
    assert_eq!([count("once"), count("daily")], [1, 7]);
}

#[tokio::test(start_paused = true)]
async fn a_prompt_that_schedules_the_next_expires_too_until_the_person_writes() {
    let again = json!({"cron": "0 9 * * *", "prompt": "again", "recurring": false});
    let turn = || [call("CronCreate", again.clone()), Ok((Vec::new(), Duration::ZERO))];
    let mut run = Run::new((0..9).flat_map(|_| turn()));
    run.turn().await;
    tokio::time::sleep(seconds(8 * 24 * 3600)).await;
    assert_eq!(run.told().matches("you scheduled: again").count(), 7);
    run.agent.submit(Prompt::new("go on"));
    run.agent.settled().await;
    assert_eq!(Vec::from_iter(run.results()[6..].iter().map(|one| one.ok)), [true, false, true]);
}

#[tokio::test(start_paused = true)]
async fn a_prompt_is_not_lost_when_the_news_before_it_cannot_be_stored() {
    let mut run = Run::new([call("Read", json!({"file_path": "a"}))]);
    run.open("a", "old\n", EditorHabit::Mute).await;
    run.turn().await;
    let typing = TextChange { range: None, text: "typed\n".to_owned() };
    run.agent.workspace().buffers.change("a", 2, vec![typing]);
    run.world.is_log_full.store(true, Ordering::Relaxed);
    assert_eq!(run.turn().await.0, Reason::Failed);
    assert_eq!(run.prompts, ["go", "go"]);
}

#[tokio::test(start_paused = true)]
async fn a_slow_agent_moves_to_the_background_after_two_minutes_and_goes_on() {
    let start = call("Agent", json!({"subagent_type": "general-purpose", "prompt": "Think."}));
    let (began, mut run) = (Instant::now(), Run::new([start, Ok((Vec::new(), seconds(200)))]));
    assert_eq!(run.turn().await, (Reason::Done, seconds(120)));
    run.next_ending().await;
    assert_eq!(began.elapsed(), seconds(200));
    assert!(run.told().contains("agent1 (Think.) done; 1 request"), "{}", run.told());
}
