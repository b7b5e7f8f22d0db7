//! Every sample opens, and does what its data is for.

use tandem_agent::conversation::Record;

use super::*;
use crate::acp::client::Client;
use crate::mcp::{Listening, manage};
use crate::window::NOTES;

fn projects() -> impl Iterator<Item = Project> {
    samples().into_iter().map(|sample| unpacked(&sample))
}

fn records() -> Vec<Value> {
    let logs = samples().into_iter().flatten().filter(|(name, _)| name.ends_with("/log.jsonl"));
    let text = String::from_iter(logs.map(|(_, bytes)| String::from_utf8(bytes).unwrap()));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn every_type_of_record_has_a_sample_and_a_row_in_the_manual() {
    // Serde's complaint names every type that there is.
    let complaint = serde_json::from_value::<Record>(json!({"type": ""})).unwrap_err().to_string();
    let types: BTreeSet<_> = complaint.split('`').skip(3).step_by(2).map(str::to_owned).collect();
    assert_eq!(BTreeSet::from_iter(column(&records(), "type")), types);
    let page = include_str!("../../../docs/storage.md");
    types.iter().for_each(|name| assert_has(page, &[&format!("`{name}`")]));
}

#[test]
fn no_field_of_a_record_is_lost_in_reading_it() {
    fn is_within(old: &Value, new: &Value) -> bool {
        match old {
            Value::Object(fields) => fields.iter().all(|(key, old)| is_within(old, &new[key])),
            Value::Array(all) => all.iter().enumerate().all(|(at, old)| is_within(old, &new[at])),
            _ => old == new,
        }
    }
    for old in records() {
        let new = json!(serde_json::from_value::<Record>(old.clone()).unwrap());
        assert!(is_within(&old, &new), "{old}\nbecame\n{new}");
    }
}

#[test]
fn a_conversation_goes_on_with_its_history_rules_tasks_and_agents() {
    for project in projects() {
        let log = main_log(&project);
        let before = fs::read(&log).unwrap();
        assert_has(&succeeds(project.run(&["/resume"])).stdout, &[TITLE, "Hello from afar."]);
        project.model.agent(AGENT_TASK, [done()]);
        let tasks = Reply::call("TaskList", json!({}));
        project.model.script([tasks.and(Reply::bash("fell it")).and(tell_agent())]);
        project.model.otherwise(|_| done());
        let run = succeeds(project.run(&["More.", "--resume", id_of(&log), "--mode", BYPASS]));
        assert_lacks(&run.stderr, &["damaged"]);

        let first = project.model.request(0).body.to_string();
        assert_has(
            &first,
            &["with crème and 梨.", "image/", "Cut at a slant.", "Seven.", "Harvest."],
        );
        assert_lacks(&first, &["A mistake.", "A thought."]);
        let results = project.model.request(1).results();
        assert_eq!(results[0].ok(), "Task 1 (completed; lead): Dig\nTask 2 (pending): Plant");
        assert_has(results[1].error(), &["Bash(fell *)"]);
        assert!(project.model.requests_of(AGENT_TASK).0.mentions("It is neat."));
        assert!(fs::read(&log).unwrap().starts_with(&before));
    }
}

#[test]
fn a_compacted_conversation_goes_on_from_its_notes() {
    for project in projects() {
        let is_compacted =
            |log: &PathBuf| fs::read_to_string(log).unwrap().contains("\"compacted\"");
        let log = project.logs().into_iter().find(is_compacted).unwrap();
        let replies = fs::read_to_string(&log).unwrap().matches(r#""type":"reply""#).count();
        let request = play(&project, &["More.", "--resume", id_of(&log)], []);
        assert!(request.mentions(NOTES) && request.mentions("Tell me about the frost."));
        assert!(request.messages().len() < replies);
    }
}

#[test]
fn checkpoints_undo_an_edit_and_a_command() {
    for project in projects() {
        assert_eq!([project.read("a.txt"), project.read("c.txt")], ["two\n", "new\n"]);
        succeeds(project.run(&["/undo", "--resume", id_of(&main_log(&project))]));
        assert_eq!([project.read("a.txt"), project.read("b.txt")], ["one\n", "kept\r\n"]);
        assert!(!project.exists("c.txt"));
    }
}

#[test]
fn review_marks_are_listed_and_reverted() {
    for project in projects() {
        assert_has(&succeeds(project.run(&["/changes"])).stdout, &["a.txt"]);
        succeeds(project.run(&["/revert a.txt"]));
        assert_eq!(project.read("a.txt"), "one\n");
    }
}

#[test]
fn memory_trust_and_plugins_reach_a_new_conversation() {
    for project in projects() {
        let skill = Reply::call("Skill", json!({"skill": "kit:graft"}));
        let last = play(&project, &["Is frost near?"], [Reply::bash("echo $CROP").and(skill)]);
        let first = project.model.request(0);
        assert_has(&first.system(), &["- [Frost](frost.md) project: When frost comes"]);
        assert_has(&first.user_text(), &["Cover the saplings in May.", "From the kit."]);
        assert_has(&last.told(), &["quinces", "Cut at a slant."]);
    }
}

#[test]
fn the_journal_puts_a_torn_file_back() {
    for project in projects() {
        project.write("linked.txt", "NEW text\n");
        succeeds(project.run(&["/help"]));
        assert_eq!(project.read("linked.txt"), "old text\n");
    }
}

#[test]
fn an_acp_session_is_loaded_by_its_id() {
    for project in projects() {
        let index = fs::read_to_string(stored_file(&project, "acp-sessions")).unwrap();
        let entry: Value = serde_json::from_str(index.lines().last().unwrap()).unwrap();
        let client = Client::start(&project);
        let session = client.load("session/load", string(&entry["session"]));
        assert_eq!(session.text("user_message_chunk"), "Hello from afar.");
    }
}

#[test]
fn stored_tokens_are_refreshed_with_no_new_sign_in() {
    for sample in samples() {
        let file = sample.iter().find(|(name, _)| name.ends_with("credentials.json")).unwrap().1;
        let stored: Value = serde_json::from_slice(file).unwrap();
        let token = &stored["credentials"]["token_response"]["refresh_token"];
        let (project, keys) = (project(), [string(&stored["client_secret"]), string(token)]);
        let server = Listening::serve(&project, "guarded.js", &keys, "http");
        unpack(&sample, &project, &server.port);
        assert_has(&manage(&project, &["list"]).stdout, &["s: connected"]);
        assert_eq!(project.read("../grants"), "refresh_token\n");
    }
}
