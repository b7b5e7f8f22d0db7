//! The `Glob` and `Grep` tools.

use serde_json::{Value, json};
use tandem_harness::{Project, Reply, Setup};

use crate::scenario::*;

fn tree() -> Project {
    let project = project_with("before\nneedle one\nafter\n");
    project.git(&["init", "-q"]);
    project.write("src/lib.rs", "needle two\nneedle three\nNEEDLE four\n");
    project.write("src/deep/mod.rs", "nothing\n");
    project.write(".gitignore", "build/\n");
    project.write(".ignore", "vendored.rs\n");
    for hidden in ["build/out.rs", "vendored.rs", ".git/inner.rs"] {
        project.write(hidden, "needle ignored\n");
    }
    project.write("blob.bin", b"\0needle binary\n");
    project
}

fn glob(pattern: &str) -> Reply {
    Reply::call("Glob", json!({"pattern": pattern}))
}

fn grep(pattern: &str, mut options: Value) -> Reply {
    options["pattern"] = pattern.into();
    Reply::call("Grep", options)
}

#[test]
fn glob_finds_files_and_honours_ignore_files() {
    let below = Reply::call("Glob", json!({"pattern": "*.rs", "path": "src/deep"}));
    let [all, below, none] = calls_in("default", &tree(), [glob("**/*.rs"), below, glob("*.py")]);
    assert_has(all.ok(), &["src/lib.rs", "src/deep/mod.rs"]);
    assert_lacks(all.ok(), &["a.txt", "out.rs", "vendored.rs", "inner.rs"]);
    assert_has(below.ok(), &["mod.rs"]);
    assert_lacks(below.ok(), &["lib.rs"]);
    assert_has(none.ok(), &["No "]);
}

#[test]
fn grep_shows_matching_lines_and_skips_ignored_and_binary_files() {
    let [found] = calls_in("default", &tree(), [grep(r"needle \w+", json!({}))]);
    assert_has(found.ok(), &["a.txt", "2:needle one", "src/lib.rs", "1:needle two"]);
    assert_lacks(found.ok(), &["needle ignored", "needle binary", "NEEDLE", "before"]);
}

#[test]
fn grep_options() {
    let [files, counts, filtered, below, folded, around] = calls(
        &tree(),
        [
            json!({"output_mode": "files_with_matches"}),
            json!({"output_mode": "count"}),
            json!({"glob": "*.rs"}),
            json!({"path": "src"}),
            json!({"-i": true}),
            json!({"-C": 1, "path": "a.txt"}),
        ]
        .map(|options| grep("needle", options)),
    );
    assert_has(files.ok(), &["a.txt", "src/lib.rs"]);
    assert_lacks(files.ok(), &["needle"]);
    assert_has(counts.ok(), &["a.txt:1", "src/lib.rs:2"]);
    for narrowed in [filtered, below] {
        assert_has(narrowed.ok(), &["needle two"]);
        assert_lacks(narrowed.ok(), &["needle one", "needle ignored"]);
    }
    assert_has(folded.ok(), &["NEEDLE four"]);
    assert_has(around.ok(), &["before", "needle one", "after"]);
}

#[test]
fn grep_takes_context_by_the_names_that_are_not_declared() {
    let script = ["-A", "-B"].map(|flag| grep("needle", json!({flag: 1, "path": "a.txt"})));
    for result in calls(&tree(), script) {
        assert_eq!(result.ok(), "a.txt\n1-before\n2:needle one\n3-after");
    }
}

#[test]
fn grep_can_show_the_definition_around_each_match() {
    let project = project_with("no parser\nneedle\n");
    let class = "class A:\n def f():\n  needle\n  needle\n  end\n def g():\n  other\n";
    project.write("b.py", format!("{class}def long():\n{} needle\n", " pass\n".repeat(200)));
    let [found] = calls(&project, [grep("needle", json!({"output_mode": "functions"}))]);
    let method = "2- def f():\n3:  needle\n4:  needle\n5-  end";
    assert_eq!(found.ok(), format!("a.txt\n2:needle\nb.py\n{method}\n8-def long():\n209: needle"));
}

#[test]
fn definitions_never_push_a_match_out() {
    let project = project();
    let function = format!("def f():\n{} needle\n", " some_rather_long_statement()\n".repeat(100));
    project.write("a.py", function.repeat(40));
    let [found] = calls(&project, [grep("needle", json!({"output_mode": "functions"}))]);
    assert_eq!(found.ok().matches(": needle").count(), 40);
    assert!((15_000..=20_000).contains(&found.ok().len()), "{} bytes", found.text.len());
}

#[test]
fn a_bad_pattern_or_path_is_an_error_and_not_an_empty_result() {
    let script = [grep("f(", json!({})), glob("[a"), grep("x", json!({"path": "nowhere"}))];
    let [regex, pattern, path] = calls(&tree(), script);
    assert_has(regex.error(), &["unclosed"]);
    assert_has(pattern.error(), &["[a"]);
    assert_has(path.error(), &["nowhere"]);
}

#[test]
fn a_flood_of_matches_is_cut_and_says_so() {
    let project = project_with(format!("needle {}\n", "x".repeat(500_000)));
    (0..1500).for_each(|n| project.write(&format!("many/{n}.txt"), "needle\n".repeat(20)));
    for result in calls(&project, [grep("needle", json!({})), glob("**/*.txt")]) {
        assert!(result.ok().len() < 40_000, "{} bytes", result.text.len());
        assert_has(&result.text.lines().last().unwrap().to_lowercase(), &["narrow"]);
    }
}

#[test]
fn search_sees_unsaved_and_never_saved_buffers() {
    let project = tree();
    let editor = editing(&project, Setup::plain());
    editor.type_over("a.txt", "needle one", "needle typed");
    editor.open("src/draft.rs");
    editor.type_after("src/draft.rs", "", "needle draft\n");
    let results =
        turn(&project, &editor, [grep("needle", json!({})).and(glob("**/*.rs"))]).results();
    assert_has(results[0].ok(), &["needle typed", "needle draft"]);
    assert_lacks(results[0].ok(), &["needle one"]);
    assert_has(results[1].ok(), &["src/draft.rs"]);
}

#[test]
fn search_does_not_leave_the_project_without_approval() {
    let project = project();
    project.write("../outside/secret.txt", "needle private\n");
    std::os::unix::fs::symlink("../outside", project.path("folder")).unwrap();
    std::os::unix::fs::symlink("../outside/secret.txt", project.path("file")).unwrap();
    let script = [
        grep("needle", json!({})),
        grep("needle", json!({"path": "folder"})),
        glob("../outside/*"),
    ];
    for result in calls_in("default", &project, script) {
        assert_lacks(&result.text, &["private", "secret.txt"]);
    }
}
