//! The `Read` tool.

use serde_json::json;
use tandem_harness::{Reply, Setup};

use crate::scenario::*;

fn page(offset: usize, limit: usize) -> Reply {
    Reply::call("Read", json!({"file_path": "a.txt", "offset": offset, "limit": limit}))
}

fn rows(count: usize) -> String {
    (1..=count).map(|n| format!("row<{n}>\n")).collect()
}

#[test]
fn lines_are_numbered_by_relative_or_absolute_path() {
    let project = project_with("alpha\nbeta\n");
    project.write("b.txt", "gamma\n");
    let absolute = Reply::read(project.path("b.txt").to_str().unwrap());
    let [relative, absolute] = calls_in("default", &project, [Reply::read("a.txt"), absolute]);
    assert_has(relative.ok(), &["1\talpha\n", "2\tbeta"]);
    assert_has(absolute.ok(), &["1\tgamma"]);
}

#[test]
fn a_page_has_its_own_lines_and_one_past_the_end_gives_the_length() {
    let project = project_with(rows(50));
    let [first, second, past] = calls(&project, [page(10, 2), page(12, 2), page(900, 2)]);
    assert_has(first.ok(), &["10\trow<10>", "11\trow<11>"]);
    assert_lacks(first.ok(), &["row<9>", "row<12>"]);
    assert_has(second.ok(), &["row<12>", "row<13>"]);
    assert_has(&past.text, &["50"]);
}

#[test]
fn a_large_file_is_cut_to_a_budget_with_the_way_to_read_on() {
    let project = project_with(rows(100_000));
    project.write("line.min.js", "😀x".repeat(400_000));
    let [many, huge_limit, long] =
        calls(&project, [Reply::read("a.txt"), page(5_000, 90_000), Reply::read("line.min.js")]);
    assert_has(many.ok(), &["row<1>", "offset"]);
    for result in [many, huge_limit, long] {
        assert!(result.ok().len() < 110_000, "{} bytes", result.text.len());
    }
}

#[test]
fn a_repeated_read_is_short_until_the_file_changes() {
    let project = project_with(rows(50));
    let read = || Reply::read("a.txt");
    let [_, repeated, _, changed] =
        calls(&project, [read(), read(), Reply::bash("echo added >> a.txt"), read()]);
    assert_has(&repeated.ok().to_lowercase(), &["unchanged"]);
    assert_lacks(repeated.ok(), &["row<1>"]);
    assert_has(changed.ok(), &["row<1>", "added"]);
}

#[test]
fn a_missing_file_gets_near_names() {
    let project = project();
    project.write("src/parser.rs", "");
    project.write("src/unrelated.md", "");
    let [typo, misplaced] =
        calls(&project, [Reply::read("src/praser.rs"), Reply::read("parser.rs")]);
    assert_has(typo.error(), &["parser.rs"]);
    assert_lacks(typo.error(), &["unrelated"]);
    assert_has(misplaced.error(), &["src/parser.rs"]);
}

#[test]
fn what_is_not_a_text_file_is_refused_by_its_kind() {
    let project = project_with(b"\x7fELF\0\0\x01\x02");
    project.write("folder/empty.txt", "");
    succeeds(project.start(project.command("mkfifo").arg("queue"), "").finish());
    let [binary, pipe, device, folder, empty] = calls(
        &project,
        ["a.txt", "queue", "/dev/zero", "folder", "folder/empty.txt"].map(Reply::read),
    );
    assert_has(binary.error(), &["binary"]);
    assert_has(pipe.error(), &["pipe"]);
    assert_has(device.error(), &["device"]);
    assert_has(folder.error(), &["Glob"]);
    assert_has(empty.ok(), &["empty"]);
}

#[test]
fn the_buffer_is_read_while_it_is_open_and_the_disk_after() {
    let project = project_with("saved\n");
    std::os::unix::fs::symlink("a.txt", project.path("link.txt")).unwrap();
    let editor = editing(&project, Setup::plain());
    editor.type_over("a.txt", "saved", "typed");
    assert_has(turn(&project, &editor, [Reply::read("link.txt")]).result().ok(), &["typed"]);
    editor.close("a.txt");
    assert_has(turn(&project, &editor, [Reply::read("a.txt")]).result().ok(), &["saved"]);
}
