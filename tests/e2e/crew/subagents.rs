use super::*;

#[test]
fn it_starts_with_only_its_task_and_its_report_and_cost_come_back() {
    let project = project_with("one\n");
    project
        .model
        .agent("Look.", [Reply::read("a.txt"), Reply::text("It says one.").usage(5000, 700)]);
    project.model.agent("Be quiet.", [Reply::empty()]);
    let [found, quiet, unknown] = calls(
        &project,
        [agent(GENERAL, "Look."), agent(GENERAL, "Be quiet."), agent("nobody", "x")],
    );
    assert_has(found.ok(), &["It says one.", "agent1 done", "2 requests", "tokens, $"]);
    assert_has(quiet.ok(), &["no report"]);
    assert_has(unknown.error(), &["nobody", "Explore", "verifier"]);
    let (first, _) = project.model.requests_of("Look.");
    assert!(!first.mentions("Go.") && !first.tool_names().contains(&"AskUserQuestion"));
    assert!(!project.model.last_request().mentions("1\tone"));
    assert_has(&headless(&project, "/cost"), &["7 requests"]);
    let said = headless(&project, "/agents open agent1");
    let transcript = std::fs::read_to_string(said.trim().rsplit(' ').next().unwrap()).unwrap();
    assert_has(&transcript, &["Look.", "a.txt", "It says one."]);
}

#[test]
fn agents_of_one_reply_work_side_by_side_and_rebase_over_each_other() {
    let project = project_with(numbered(&[]));
    let editor = editing(&project, Setup::plugin().mode("acceptEdits"));
    let gates = [project.model.gate(), project.model.gate()];
    for (task, line, gate) in [("Top.", 2, &gates[0]), ("Bottom.", 29, &gates[1])] {
        project
            .model
            .agent(task, [Reply::read("a.txt"), edit_line("a.txt", line, task).held(gate), done()]);
    }
    let named = |name, task| {
        Reply::call("Agent", json!({"subagent_type": GENERAL, "prompt": task, "name": name}))
    };
    begin(&project, &editor, [named("top", "Top.").and(named("bottom", "Bottom."))]);
    gates.iter().for_each(|gate| gate.reached());
    gates.iter().for_each(|gate| gate.open());
    finish(&project, &editor);
    assert_eq!(editor.text("a.txt"), numbered(&[(2, "Top."), (29, "Bottom.")]));
    assert_eq!(
        column(&hunks(&editor, "a.txt", 2), "prompt"),
        ["top (general-purpose): Top.", "bottom (general-purpose): Bottom."]
    );
    assert!(column(&editor.events("toolStarted"), "title").contains(&"[top] a.txt".to_owned()));
    assert_has(&slash(&editor, "/cost"), &["+2 -2"]);
    assert_has(&slash(&editor, "/agents"), &["top (general-purpose): Top. · done · $"]);
    let announced = editor.events("tasks").len();
    assert_has(&slash(&editor, "/undo"), &["Restored: a.txt (by "]);
    assert!(editor.events("tasks").len() > announced);
    assert_eq!(editor.text("a.txt"), numbered(&[]));
}

#[test]
fn commands_of_two_agents_that_overlap_are_both_undone() {
    let project = project();
    let wait = |file| format!(r#"while [ -d "$PWD" ] && [ ! -e {file} ]; do sleep 0.02; done"#);
    let gate = project.model.gate();
    project
        .model
        .agent("First.", [Reply::bash(&format!("echo 1 | tee first; {}", wait("second"))), done()]);
    project.model.agent("Second.", [Reply::bash("echo 2 | tee second").held(&gate), done()]);
    project.model.script([agent(GENERAL, "First.").and(agent(GENERAL, "Second.")), done()]);
    let run = project.spawn(&["Go.", "--mode", BYPASS]);
    eventually("the first command", || project.exists("first").then_some(()));
    gate.open();
    succeeds(run.finish());
    headless(&project, "/undo all");
    assert!(!project.exists("first") && !project.exists("second"));
}

#[test]
fn its_approvals_reach_the_person_under_its_name_and_it_gets_no_more_than_its_parent() {
    let project = project_with("one\n");
    define(&project, "bold", "permissionMode: bypassPermissions\nallowed-tools: Bash");
    let editor = editing(&project, Setup::plugin());
    project.model.agent("Act.", [Reply::bash("touch made"), done()]);
    begin(&project, &editor, [agent("bold", "Act.")]);
    let approval = editor.next_event("approval");
    assert_eq!(approval["title"], "[agent1] Run: touch made");
    editor.reject(&approval, "Not that.");
    finish(&project, &editor);
    assert_has(project.model.requests_of("Act.").1.result().error(), &["Not that."]);
    assert!(!project.exists("made"));
}

#[test]
fn explore_only_reads_on_the_small_model_whatever_the_mode() {
    let project = project_with("one\n");
    project.write("../outside.txt", "far\n");
    let tries = [
        Reply::write("b.txt", "x"),
        Reply::bash("touch b.txt"),
        Reply::bash("cat a.txt"),
        Reply::read("../outside.txt"),
    ];
    project.model.agent("Find.", tries.into_iter().chain([done()]));
    calls(&project, [agent("Explore", "Find.")]);
    let (_, last) = project.model.requests_of("Find.");
    assert_eq!(successes::<4>(&last.all_results().try_into().unwrap()), [false, false, true, true]);
    assert!(last.model().contains("haiku") && !project.exists("b.txt"), "{}", last.model());
}

#[test]
fn a_fork_repeats_its_parents_request_and_cannot_fork() {
    let project = project_with("one\n");
    let fork = |task| Reply::call("Agent", json!({"prompt": task}));
    project.model.agent("Left.", [fork("Deeper."), Reply::text("From the left.")]);
    project.model.agent("Right.", [Reply::text("From the right.")]);
    let both = Reply::thinking("Two ways.").and(fork("Left.")).and(fork("Right."));
    let last = play(&project, &["Go."], [Reply::read("a.txt"), both]);
    assert_has(&last.told(), &["From the left.", "From the right."]);
    for task in ["Left.", "Right."] {
        let (first, _) = project.model.requests_of(task);
        assert!(first.extends(&project.model.request(1)) && first.mentions("Two ways."));
    }
    assert_has(project.model.requests_of("Left.").1.result().error(), &["cannot fork"]);
}

#[test]
fn depth_is_capped_and_tools_only_narrow_on_the_way_down() {
    let project = project();
    define(&project, "narrow", "tools: Read, Task");
    project.model.agent("One.", [agent(GENERAL, "Two."), done()]);
    project.model.agent("Two.", [agent(GENERAL, "Three."), done()]);
    project.model.agent("Three.", [agent(GENERAL, "Four."), Reply::write("b.txt", "x"), done()]);
    calls(&project, [agent("narrow", "One.")]);
    let (_, last) = project.model.requests_of("Three.");
    assert_eq!(last.tool_names(), ["Read"]);
    assert!(last.all_results().iter().all(|result| result.is_error));
}

#[test]
fn a_cancel_stops_the_agents_that_the_turn_waits_for() {
    let project = project();
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    project.model.agent("Outer.", [agent(GENERAL, "Inner.")]);
    project.model.agent("Inner.", [Reply::bash(ENDLESS)]);
    project.model.script([agent(GENERAL, "Outer.")]);
    editor.prompt("Go.");
    let child = child_pid(&project);
    assert_eq!(shown(&editor, "agent2", "Bash sleep")["parent"], "agent1");
    editor.cancel();
    assert_eq!(editor.next_event("turnEnded")["reason"], "cancelled");
    wait_for_death(child);
    shown(&editor, "agent1", "stopped");
    shown(&editor, "agent2", "stopped");
}

#[test]
fn its_requests_count_toward_the_budget() {
    let project = project_with("one\n");
    project.model.agent("Spend.", [Reply::read("a.txt").usage(100, 900_000)]);
    project.model.script([agent(GENERAL, "Spend.")]);
    let run = project.run(&["Go.", "--max-budget-usd", "1", "--output", "json"]);
    assert_eq!(run.result()["reason"], "budget");
}

#[test]
fn the_problems_that_it_asks_for_cover_the_files_that_it_has_worked_on() {
    let project = project();
    let problems = Reply::call("LSP", json!({"operation": "diagnostics"}));
    project.model.agent("Break.", [Reply::write("a.py", "def f(:\n"), problems, done()]);
    calls(&project, [agent(GENERAL, "Break.")]);
    assert_has(project.model.requests_of("Break.").1.result().ok(), &["a.py:1: error"]);
}
