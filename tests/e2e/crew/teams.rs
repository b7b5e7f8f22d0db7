use super::*;

pub fn team() -> Reply {
    Reply::call("TeamCreate", json!({"team_name": "crew"}))
}

pub fn mate(name: &str) -> Reply {
    Reply::call("Agent", json!({"name": name, "prompt": format!("Be {name}.")}))
}

pub fn task(subject: &str, blocked_by: &[u32]) -> Reply {
    Reply::call("TaskCreate", json!({"subject": subject, "blockedBy": blocked_by}))
}

pub fn set(id: u32, status: &str) -> Reply {
    Reply::call("TaskUpdate", json!({"taskId": id.to_string(), "status": status}))
}

#[test]
fn the_list_keeps_its_dependencies_and_outlasts_the_run() {
    let project = project();
    let cycle = Reply::call("TaskUpdate", json!({"taskId": 1, "addBlockedBy": ["#2"]}));
    let results = calls(
        &project,
        [
            task("Dig", &[]),
            task("Plant", &[1]),
            task("Reap", &[9]),
            cycle,
            set(2, "in_progress"),
            set(1, "completed"),
            set(1, "completed"),
        ],
    );
    assert_eq!(successes(&results), [true, true, false, false, false, true, false]);
    assert_has(results[4].error(), &["waits for task 1"]);
    let listed = play(&project, &["--continue", "And?"], [Reply::call("TaskList", json!({}))]);
    assert_eq!(listed.result().ok(), "Task 1 (completed; lead): Dig\nTask 2 (pending): Plant");
}

#[test]
fn one_claimant_wins_and_a_stopped_teammates_task_goes_to_another() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    let (start, rest) = (project.model.gate(), project.model.gate());
    let (sender, claims) = std::sync::mpsc::channel();
    for name in ["ash", "elm"] {
        let (start, rest, sender, never) =
            (start.clone(), rest.clone(), sender.clone(), project.model.gate());
        project.model.agent_by(&format!("Be {name}."), move |request| match request.told() {
            told if told.contains("is now yours") => set(1, "completed"),
            told if told.contains("(completed") => done(),
            _ if request.results().is_empty() => set(1, "in_progress").held(&start),
            told => {
                let has_won = !told.contains("belongs to");
                sender.send((name, has_won)).unwrap();
                done().held(if has_won { &never } else { &rest })
            }
        });
    }
    project.model.otherwise(|_| done());
    turn(&project, &editor, [team(), task("Dig", &[]), mate("ash"), mate("elm")]);
    start.open();
    let mut claims = [(); 2].map(|()| claims.recv_timeout(tandem_harness::PATIENCE).unwrap());
    claims.sort_by_key(|(_, has_won)| *has_won);
    let [(loser, false), (winner, true)] = claims else { panic!("{claims:?}") };
    shown(&editor, "#1", &format!("in progress; {winner}"));

    editor.prompt(&format!("/stop {winner}"));
    assert_has(&finish(&project, &editor).user_text(), &[winner, "stopped", "back in the pool: 1"]);
    rest.open();
    assert_has(&finish(&project, &editor).user_text(), &["The whole team is idle."]);
    assert_has(
        &project.model.requests_of(&format!("Be {loser}.")).1.told(),
        &[&format!("completed; {loser}")],
    );
    let gone = turn(&project, &editor, [Reply::call("TeamDelete", json!({}))]);
    assert_has(gone.result().ok(), &["0 open tasks"]);
}

#[test]
fn a_task_that_a_teammate_keeps_giving_back_is_left_to_the_lead() {
    let project = project();
    let mut patience = 0..10;
    project.model.agent_by("Be ash.", move |request| match request.told() {
        told if told.contains("is now yours") && patience.next().is_some() => set(1, "pending"),
        _ => done(),
    });
    project.model.script([team(), task("Dig", &[]), mate("ash")]);
    project.model.otherwise(|_| done());
    succeeds(project.run(&["Go."]));
    assert_eq!(project.model.requests_of("Be ash.").1.all_results().len(), 3);
    assert!(project.model.last_request().mentions("The whole team is idle."));
}

#[test]
fn messages_reach_one_teammate_or_all() {
    let project = project();
    let gate = project.model.gate();
    let mut talk = Some(
        send("elm", "For elm.").and(send("*", "For all.")).and(send("nobody", "x")).held(&gate),
    );
    project.model.agent_by("Be ash.", move |_| talk.take().unwrap_or_else(done));
    project.model.agent_by("Be elm.", |_| done());
    project.model.agent_by("Be oak.", |_| done());
    project.model.script([team(), mate("ash").and(mate("elm")).and(mate("oak")), mate("ash")]);
    project.model.otherwise(|_| done());
    let run = project.spawn(&["Go."]);
    assert_has(project.model.request(3).result().error(), &["called ash already"]);
    gate.open();
    succeeds(run.finish());
    let heard = |name: &str| {
        let (_, last) = project.model.requests_of(&format!("Be {name}."));
        [last.mentions("> For elm."), last.mentions("> For all.")]
    };
    assert_eq!(["ash", "elm", "oak"].map(heard), [[false, false], [true, true], [false, true]]);
    assert!(project.model.last_request().mentions("> For all."));
}

#[test]
fn a_teammate_that_must_plan_only_reads_until_the_lead_approves() {
    let project = project();
    let plan = |text: &str| Reply::call("SendPlan", json!({"plan": text}));
    let write = || Reply::write("b.txt", "x");
    project.model.agent(
        "Be ash.",
        [write(), plan(" "), plan("Rough."), write(), plan("Fine."), write(), done()],
    );
    let start = Reply::call("Agent", json!({"name": "ash", "prompt": "Be ash.", "mode": "plan"}));
    project.model.script([team(), start]);
    project.model.otherwise(|request| {
        let answer = |approve| {
            Reply::call("SendMessage", json!({"to": "ash", "message": "So.", "approve": approve}))
        };
        match request.user_text() {
            told if told.contains("> Rough.") => answer(false),
            told if told.contains("> Fine.") => answer(true),
            _ => done(),
        }
    });
    succeeds(project.run(&["Go.", "--mode", BYPASS]));
    let results: [_; 6] = project.model.requests_of("Be ash.").1.all_results().try_into().unwrap();
    assert_eq!(successes(&results), [false, false, true, false, true, true]);
    assert_has(results[1].error(), &["empty"]);
}

#[test]
fn the_teams_hooks_can_hold_a_task_and_a_teammate_back() {
    let project = project();
    let once = |name: &str| {
        format!(
            "{KEEP_INPUT}; [ -e ../{name} ] || {{ touch ../{name}; echo Not yet. >&2; exit 2; }}"
        )
    };
    let mut hooks = json!({});
    for event in ["TaskCreated", "TaskCompleted", "TeammateIdle"] {
        hooks[event] = hook(event, "", &once(event))[event].clone();
    }
    project.settings(json!({"hooks": hooks}));
    project.model.agent("Be ash.", [set(1, "completed"), set(1, "completed"), done(), done()]);
    project.model.script([team(), task("Dig", &[]), task("Dig", &[]), mate("ash")]);
    project.model.otherwise(|_| done());
    succeeds(project.run(&["Go."]));
    assert_has(project.model.request(2).result().error(), &["Not yet."]);
    let (_, last) = project.model.requests_of("Be ash.");
    assert_eq!(successes::<2>(&last.all_results().try_into().unwrap()), [false, true]);
    assert_has(&last.user_text(), &["Not yet."]);
    let inputs = hook_inputs(&project);
    assert_eq!(column(&inputs, "team_name"), ["crew"; 6]);
    assert_eq!(column(&inputs[2..], "teammate_name"), ["ash"; 4]);
}
