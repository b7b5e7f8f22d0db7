//! Arguments from the model, and the files that they name.

use std::fs::File;

use super::*;

/// 30,000 pixels a side.
const HUGE_PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0u0\0\0u0\x08\x02\0\0\0\xe9Eo\xed\
    \0\0\0\0IDAT5\xaf\x06\x1e\0\0\0\0IEND\xaeB`\x82";

/// Makes the calls in one reply, and looks for its words in each result.
#[track_caller]
fn expect<const N: usize>(project: &Project, calls: [(Reply, &str); N]) {
    let (calls, words): (Vec<_>, Vec<_>) = calls.into_iter().unzip();
    project.model.script([calls.into_iter().reduce(Reply::and).unwrap(), done()]);
    succeeds(run(project, "Go.", ""));
    let results = project.model.last_request().all_results();
    assert_eq!(results.len(), N);
    for (result, words) in results.iter().zip(words) {
        assert_has(if result.is_error { result.error() } else { result.ok() }, &[words]);
    }
}

fn search(tool: &str, pattern: String) -> Reply {
    Reply::call(tool, json!({"pattern": pattern}))
}

#[test]
fn long_or_deep_arguments_are_refused() {
    let todos = vec![json!({"content": "a", "status": "pending"}); 1001];
    expect(
        &project_with("a"),
        [
            (Reply::read(&"a/".repeat(8001)), "file_path is longer than 16000 bytes"),
            (search("Grep", r"\w".repeat(60_000)), "pattern is longer than 16000 bytes"),
            (search("Grep", "(".repeat(300) + &")".repeat(300)), "nested parentheses"),
            (search("Grep", "a{1000}{1000}{1000}".into()), "size limit"),
            (search("Glob", "{".repeat(7000) + "a,b" + &"}".repeat(7000)), "Cannot list files"),
            (Reply::bash(&"a".repeat(120_001)), "command is longer than 120000 bytes"),
            (Reply::call("TodoWrite", json!({"todos": todos})), "more than 1000 items"),
            (
                Reply::empty().and_raw_call("Read", &nested(200).replacen('[', "{\"a\":", 1)),
                "recursion limit",
            ),
        ],
    );
}

#[test]
fn the_longest_command_runs_and_endless_output_is_cut() {
    let longest = format!("echo ran # {}", "a".repeat(119_989));
    let flood = format!("head -c {} /dev/zero | tr '\\0' y", 40 * MIB);
    expect(
        &project(),
        [(Reply::bash(&longest), "ran"), (Reply::bash(&flood), "The first 32 MiB are in")],
    );
}

#[test]
fn an_edit_cannot_multiply_itself() {
    let project = project_with("a\n".repeat(100_000));
    project.write("b.txt", "b".repeat(16 * MIB));
    let everywhere = json!({"file_path": "a.txt", "old_string": "a", "new_string": "b".repeat(10_000), "replace_all": true});
    expect(
        &project,
        [
            (Reply::call("Edit", everywhere), "more than 8 MiB of text"),
            (Reply::edit("b.txt", "b", "c"), "more than 100000 places"),
        ],
    );
    assert_eq!(project.bytes("a.txt").len(), 200_000);
}

#[test]
fn a_file_that_is_too_large_to_hold_is_refused() {
    let project = project();
    File::create(project.path("huge")).unwrap().set_len(2 * MOST_MEMORY as u64).unwrap();
    project.write("a.png", HUGE_PNG);
    let cells = vec![r#"{"cell_type":"code","source":""}"#; 20_001].join(",\n");
    project.write("many.ipynb", format!(r#"{{"cells":[{cells}]}}"#));
    let chart = format!(r#"{{"data":{{"application/json":[{}0]}}}}"#, "0,".repeat(4 * MIB + 1));
    let notebook = |outputs| {
        format!(r#"{{"cells":[{{"cell_type":"code","source":"","outputs":[{outputs}]}}]}}"#)
    };
    project.write("chart.ipynb", notebook(chart));
    project.write("deep.ipynb", notebook(nested(100_000)));
    expect(
        &project,
        [
            (Reply::read("huge"), "larger than 64 MiB"),
            (Reply::edit("huge", "a", "b"), "larger than 64 MiB"),
            (Reply::read("a.png"), "too many pixels"),
            (Reply::read("many.ipynb"), "more than 20000 cells"),
            (Reply::read("chart.ipynb"), "[Output of type application/json]"),
            (Reply::read("deep.ipynb"), "[Unreadable outputs]"),
        ],
    );
}
