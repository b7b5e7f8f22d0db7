//! A bug, played by a port that panics, costs the call that met it and no more.

use serde_json::json;
use tandem_agent::{Prompt, Reason, lock};

use crate::world::Run;
use crate::{call, edit};

#[tokio::test(start_paused = true)]
async fn a_call_that_panics_gets_one_result_and_the_same_call_then_works() {
    let read = || call("Read", json!({"file_path": "a"}));
    let todos = || call("TodoWrite", json!({"todos": []}));
    let command = || call("Bash", json!({"command": "cat a", "run_in_background": true}));
    for (port, step, success) in [
        // While it is prepared, and while it runs.
        ("read", edit(), "Edited a"),
        ("read", read(), "1\told"),
        // With the sole right to write the file.
        ("write", edit(), "Edited a"),
        // With the conversation's lock.
        ("append todos", todos(), "Saved"),
        // On the blocking thread that judges a command.
        ("surroundings", command(), "Running in the background"),
        // With the lock of the working directory, and the others told that a command runs.
        ("start", command(), "Running in the background"),
    ] {
        let mut run = Run::new([step.clone(), step]);
        run.file("a", "old\n");
        *lock(&run.world.bug) = Some(port);
        assert_eq!(run.turn().await.0, Reason::Done, "{port}");
        let results = run.results();
        assert_eq!(Vec::from_iter(results.iter().map(|result| result.ok)), [false, true], "{port}");
        assert!(results[0].content.starts_with("The tool crashed"), "{port}: {results:?}");
        assert!(results[1].content.starts_with(success), "{port}: {results:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_checker_that_panics_costs_only_the_check() {
    let mut run = Run::new([call("Write", json!({"file_path": "a.checked", "content": "new"}))]);
    *lock(&run.world.bug) = Some("check");
    assert_eq!(run.turn().await.0, Reason::Done);
    let results = run.results();
    assert_eq!(results[0].content, "Created a.checked.\nIt was not checked: the checker crashed.");
}

#[tokio::test(start_paused = true)]
async fn a_panic_between_calls_ends_the_turn_so_that_the_next_can_be_undone_alone() {
    let mut run = Run::new([]);
    *lock(&run.world.bug) = Some("reply");
    assert_eq!(run.turn().await.0, Reason::Failed);
    assert_eq!(run.turn().await.0, Reason::Done);
    run.agent.submit(Prompt::new("/rewind"));
    run.turn().await;
    assert!(run.notices.concat().ends_with("2  go\n1  go"), "{:?}", run.notices);
}
