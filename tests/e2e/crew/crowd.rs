//! A large team, with some of it stopped at random.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use tandem_harness::Request;

use super::teams::{mate, set, task, team};
use super::*;

const AGENTS: usize = 32;
const TASKS: u32 = 200;
const STOPPED: usize = 8;
const MIB: u64 = 1 << 20;

/// Edits its task's line of the shared file, now and then leaves a command running, and completes
/// the task. An edit that was refused is made again.
fn work(request: &Request, task: &mut u32) -> Reply {
    let told = request.told();
    let given = told
        .split_once(" is now yours")
        .and_then(|(start, _)| start.rsplit(' ').next()?.parse().ok());
    *task = given.unwrap_or(*task);
    let edit = Reply::edit("a.txt", &format!("todo {task}\n"), &format!("done {task}\n"));
    let idler = json!({"command": "echo $$ >> ../pids; exec sleep 600", "run_in_background": true});
    match request.results().first() {
        _ if given.is_some_and(|id| id % 10 == 0) => edit.and_call("Bash", idler),
        _ if given.is_some() => edit,
        Some(result) if result.text.starts_with("Task ") => done(),
        // One that was stopped may have made the edit already, so a failure calls for a look.
        Some(result) if result.is_error => {
            eprintln!("task {task}: {:.200}", result.text);
            Reply::call("Grep", json!({"pattern": format!("^done {task}$"), "path": "a.txt"}))
        }
        Some(result)
            if result.text.starts_with("Edited")
                || result.text.contains(&format!(":done {task}")) =>
        {
            set(*task, "completed")
        }
        Some(_) => edit,
        None => done(),
    }
}

#[test]
fn thirty_two_agents_complete_two_hundred_dependent_tasks_once_each() {
    let mut random = fastrand::Rng::with_seed(8);
    let lines = |word| (1..=TASKS).map(|id| format!("{word} {id}\n")).collect::<String>();
    let project = project_with(lines("todo"));
    let editor = editing(&project, Setup::plugin().mode(BYPASS));
    let waits: BTreeMap<u32, Vec<u32>> = (1..=TASKS)
        .map(|id| (id, (0..2).filter(|_| id > 40).map(|_| random.u32(1..id)).collect()))
        .collect();
    let tasks = waits.iter().map(|(id, others)| task(&format!("Line {id}"), others));
    project.model.otherwise(|_| done());
    turn(&project, &editor, [tasks.fold(team(), Reply::and)]);
    let before = editor.server_peak_bytes();

    let (mut names, handed) =
        (Vec::from_iter((0..AGENTS).map(|n| format!("mate{n}"))), Arc::new(Mutex::new(0)));
    for name in &names {
        let (handed, mut task) = (handed.clone(), 0);
        project.model.agent_by(&format!("Be {name}."), move |request| {
            *handed.lock().unwrap() += usize::from(request.user_text().contains("is now yours"));
            work(request, &mut task)
        });
    }
    begin(
        &project,
        &editor,
        [names.iter().map(|name| mate(name)).fold(Reply::empty(), Reply::and)],
    );
    random.shuffle(&mut names);
    for (round, name) in names.iter().take(STOPPED).enumerate() {
        eventually("more tasks to be handed out", || {
            (*handed.lock().unwrap() > 20 * (round + 1)).then_some(())
        });
        project.model.requests_of(&format!("Be {name}."));
        editor.prompt(&format!("/stop {name}"));
    }
    let completions = || {
        let log = std::fs::read_to_string(&project.logs()[0]).unwrap();
        let completed = log.lines().filter(|line| line.contains(r#""status":"completed""#));
        let records = completed.filter_map(|line| serde_json::from_str::<Value>(line).ok());
        records
            .filter(|record| record["type"] == "task")
            .map(|task| task["id"].as_u64().unwrap() as u32)
            .collect::<Vec<_>>()
    };
    for least in (20..=TASKS as usize).step_by(20) {
        eventually("more tasks to be completed", || (completions().len() >= least).then_some(()));
    }
    eventually("all agents to rest", || {
        let all = editor.events("tasks").pop()?["tasks"].as_array()?.clone();
        let count = |state| {
            all.iter().filter(|one| one["kind"] == "agent" && one["state"] == state).count()
        };
        ([count("idle"), count("stopped")] == [AGENTS - STOPPED, STOPPED]).then_some(())
    });

    let mut order = completions();
    let place = |id: &u32| order.iter().position(|other| other == id);
    assert!(waits.iter().all(|(id, others)| others.iter().all(|other| place(other) < place(id))));
    order.sort();
    assert_eq!(order, Vec::from_iter(1..=TASKS));
    assert_eq!(editor.text("a.txt"), lines("done"));
    let growth = editor.server_peak_bytes() - before;
    eprintln!(
        "The peak grew by {} KiB an agent, transcripts included.",
        growth / AGENTS as u64 / 1024
    );
    assert!(growth <= AGENTS as u64 * 2 * MIB, "{growth} bytes");
    editor.quit();
    project.read("../pids").lines().for_each(|pid| wait_for_death(pid.parse().unwrap()));
}
