//! How the `Edit` tool finds its place, and when it refuses to guess.

use serde_json::json;
use tandem_harness::{Reply, ToolResult};

use crate::scenario::*;

/// The result of one edit after a read, and the file afterwards.
#[track_caller]
fn edit(before: &str, old: &str, new: &str) -> (ToolResult, String) {
    let project = project_with(before);
    let [_, result] = calls(&project, [Reply::read("a.txt"), Reply::edit("a.txt", old, new)]);
    (result, project.read("a.txt"))
}

#[track_caller]
fn edited(before: &str, old: &str, new: &str) -> String {
    let (result, after) = edit(before, old, new);
    result.ok();
    after
}

/// The error of an edit that must change nothing.
#[track_caller]
fn refused(before: &str, old: &str, new: &str) -> String {
    let (result, after) = edit(before, old, new);
    assert_eq!(after, before);
    result.error().to_owned()
}

#[test]
fn a_unique_match_is_replaced_literally() {
    assert_eq!(edited("a\nb.*\nc\n", "b.*", "$0 \\1"), "a\n$0 \\1\nc\n");
    assert_eq!(edited("a\nb\nc\n", "b\n", ""), "a\nc\n");
}

#[test]
fn an_ambiguous_match_lists_the_places() {
    let before = format!("{}same\n{}same\n", "x\n".repeat(10), "y\n".repeat(25));
    assert_has(&refused(&before, "same", "other"), &["11", "37", "replace_all"]);
}

#[test]
fn replace_all_changes_every_place() {
    let project = project_with("x x\ny\nx\n");
    let input =
        json!({"file_path": "a.txt", "old_string": "x", "new_string": "xx", "replace_all": true});
    let [_, result] = calls(&project, [Reply::read("a.txt"), Reply::call("Edit", input)]);
    assert_has(result.ok(), &["3"]);
    assert_eq!(project.read("a.txt"), "xx xx\ny\nxx\n");
}

#[test]
fn spaces_match_tabs_and_the_file_keeps_its_tabs() {
    let after = edited("f() {\n\tgo()\n}\n", "    go()", "    if x {\n        go()\n    }");
    assert_eq!(after, "f() {\n\tif x {\n\t\tgo()\n\t}\n}\n");
}

#[test]
fn trailing_spaces_and_curly_quotes_do_not_hide_a_match() {
    assert_eq!(edited("one  \ntwo\n", "one\ntwo", "one\nthree"), "one  \nthree\n");
    assert_eq!(edited("say “hi” now\n", "say \"hi\" now", "say \"hi\" later"), "say “hi” later\n");
}

#[test]
fn quotes_are_stored_code_point_for_code_point() {
    let code = "f(\"a\", 'b')";
    assert_eq!(edited("“prose”\nx\n", "x", code), format!("“prose”\n{code}\n"));
    assert_eq!(edited("it's\n", "it's", "it’s"), "it’s\n");
}

#[test]
fn an_exact_match_wins_over_a_loose_one_and_two_loose_ones_are_ambiguous() {
    assert_eq!(edited("\tgo()\n    go()\n", "    go()", "    stop()"), "\tgo()\n    stop()\n");
    assert_has(&refused("\tgo()\nx\n\tgo()\n", "    go()", "    stop()"), &["1", "3"]);
}

#[test]
fn a_near_miss_shows_the_closest_place_and_is_not_applied() {
    let before = "fn main() {\n    let total = price * count;\n}\n";
    let error = refused(before, "let total = price * amount;", "let total = 0;");
    assert_has(&error, &["let total = price * count;"]);
}

#[test]
fn edits_that_make_no_sense_are_refused() {
    assert_has(&refused("one\n", "", "two"), &["old_string"]);
    assert_has(&refused("one\n", "one", "one"), &["Nothing would change"]);
    let project = project();
    let [missing] = calls(&project, [Reply::edit("a.txt", "one", "two")]);
    assert_has(missing.error(), &["a.txt"]);
    assert!(!project.exists("a.txt"));
}
