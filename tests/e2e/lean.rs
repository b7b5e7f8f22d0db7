//! The lean profile, for small context windows.

use serde_json::json;
use tandem_harness::{Project, Reply, Setup};

use crate::scenario::*;

fn lean() -> Project {
    let project = project_with("one\n");
    project.settings(json!({"profile": "lean"}));
    project
}

#[test]
fn the_first_request_is_at_most_4000_bytes_in_a_busy_repository() {
    in_both_protocols(|project| {
        (0..80).for_each(|n| project.write(&format!("a-file-with-a-long-name-{n}.txt"), ""));
        project.git(&["init", "-q", "-b", "topic"]);
        for language in ["en", "zh"] {
            for (profile, limit) in [("lean", 4000), ("full", 12_000)] {
                project.settings(json!({"profile": profile, "promptLanguage": language}));
                project.model.script([done().fresh_prefix()]);
                succeeds(project.run(&["Go."]));
                let request = project.model.last_request();
                eprintln!("{profile} {language}: {} bytes", request.size);
                assert!(request.size <= limit, "{} bytes: {}", request.size, request.body);
                assert_has(&request.system(), &["topic"]);
            }
        }
    });
}

#[test]
fn a_small_window_chooses_it_and_a_switch_of_model_makes_a_new_prefix() {
    let project = project_with("one\n");
    let models = json!({
        "anthropic/small": {"contextWindow": 32_768},
        "anthropic/large": {"contextWindow": 32_769},
    });
    project.settings(json!({"models": models}));
    let editor = Setup::plugin().start(&project);
    let is_lean = |model: &str| {
        slash(&editor, &format!("/model anthropic/{model}"));
        let reply = Reply::thinking("Hmm.").and(Reply::read("a.txt")).fresh_prefix();
        !turn(&project, &editor, [reply]).tool_names().contains(&"LSP")
    };
    assert_eq!(["large", "small", "large"].map(is_lean), [false, true, false]);
    assert_eq!(project.model.last_request().all_results().len(), 3);
    project.settings(json!({"models": models, "profile": "full"}));
    assert!(!is_lean("small"));
}

#[test]
fn undeclared_tools_work_by_name_and_through_call_tool() {
    let project = lean();
    let todos = json!({"todos": [{"content": "Test it", "status": "pending"}]});
    let run = stream(
        &project,
        [
            Reply::call("CallTool", json!({"name": "TodoWrite"})),
            Reply::call("CallTool", json!({"name": "TodoWrite", "arguments": todos})),
            Reply::call("CallTool", json!({"name": "TodoWrite", "arguments": todos.to_string()})),
            Reply::call("TodoWrite", todos),
            Reply::call("CallTool", json!({"name": "Todo"})),
            done(),
        ],
    );
    let last = project.model.last_request();
    assert!(!last.tool_names().contains(&"TodoWrite"));
    assert_has(&last.body["tools"].to_string(), &["LSP, ", "TodoWrite, "]);
    let results = last.all_results();
    assert_has(results[0].ok(), &["to-do list", "in_progress"]);
    assert_has(results[4].error(), &["no tool called Todo.", "ToolSearch"]);
    assert_eq!(run.events("todos").len(), 3);
    assert_eq!(run.events("toolStarted")[1]["name"], "TodoWrite");
}

#[test]
fn rules_judge_the_tool_inside_call_tool() {
    let project = lean();
    let call = json!({"name": "Bash", "arguments": {"command": "touch made"}});
    let last = play(&project, &["Go.", "--deny", "Bash(touch *)"], [Reply::call("CallTool", call)]);
    assert_has(last.result().error(), &["Denied"]);
    assert!(!project.exists("made"));
}

#[test]
fn plan_mode_works_with_the_declared_tools_alone() {
    let project = lean();
    let editor = Setup::plugin().mode("plan").start(&project);
    let told = turn(&project, &editor, []);
    assert!(["Write", "ExitPlanMode"].iter().all(|tool| told.tool_names().contains(tool)));
    let text = told.user_text();
    let file = text.split_once("plan file, ").unwrap().1.split_once(": ").unwrap().0;

    let replies = [Reply::write(file, "Change it.\n"), Reply::call("ExitPlanMode", json!({}))];
    begin(&project, &editor, replies);
    let approval = editor.next_event("approval");
    assert_has(string(&approval["plan"]), &["Change it."]);
    editor.approve(&approval, "allow");
    assert_has(&finish(&project, &editor).told(), &["approved the plan", "Plan mode has ended"]);
}
