//! What Tandem reads unasked, and what it is started with.

use super::*;

const SETTINGS: &str = ".tandem/settings.json";
const MARKDOWN: [&str; 5] = [
    "AGENTS.md",
    ".tandem/rules/a.md",
    ".tandem/skills/b/SKILL.md",
    ".tandem/commands/c.md",
    ".tandem/agents/d.md",
];

/// Plays a turn that must end well, and returns what the person is told beside it.
#[track_caller]
fn warnings(project: &Project) -> String {
    project.model.script([done()]);
    succeeds(run(project, "Go.", "")).stderr
}

#[test]
fn input_that_never_ends_is_refused() {
    let project = project();
    for arguments in [
        "< /dev/zero",
        "Go. --json-schema /dev/zero",
        "Go. --system-prompt-file /dev/zero",
        "Go. --append-system-prompt-file /dev/zero",
    ] {
        let refused = run(&project, arguments, "");
        assert_has(&refused.stderr, &["it is larger than 8 MiB"]);
        assert!(matches!(refused.code, Some(1 | 2)), "{refused:?}");
    }
}

#[test]
fn a_prompt_full_of_at_signs_is_looked_into_only_so_far() {
    let project = project();
    let prompt = String::from_iter((0..20_000).map(|n| format!("@{n}/ "))) + &"(@".repeat(50_000);
    project.model.script([done()]);
    assert_has(&succeeds(run(&project, "", &prompt)).stderr, &["Only the first 30 @ references"]);
}

#[test]
fn settings_past_a_limit_are_refused_by_name() {
    let zeros = |count: usize| format!("[{}0]", "0,".repeat(count));
    for (text, cause) in [
        (format!(r#"{{"a": {}}}"#, zeros(5 * MIB)), "larger than 4 MiB"),
        (format!(r#"{{"a": {}}}"#, zeros(50_000)), "more than 50000 values"),
        (format!(r#"{{"{}": {}}}"#, "a".repeat(100_000), zeros(10_000)), "longer than 1000 bytes"),
        (nested(100_000), "nesting depth"),
    ] {
        let project = project();
        project.write(".mcp.json", &text);
        assert_has(&warnings(&project), &[".mcp.json", cause]);
        project.write(SETTINGS, &text);
        let refused = run(&project, "Go.", "");
        assert_has(&refused.stderr, &[SETTINGS, cause]);
        assert_eq!(refused.code, Some(1));
    }
}

#[test]
fn markdown_that_is_too_large_is_left_out() {
    let project = project();
    let text = "- a `b` @c\n".repeat(MIB / 10);
    MARKDOWN.iter().for_each(|name| project.write(name, &text));
    assert_eq!(warnings(&project).matches("larger than 1 MiB").count(), MARKDOWN.len());
}

#[test]
fn pipes_and_devices_are_never_read() {
    for make in ["mkfifo", "ln -s /dev/zero"] {
        let project = project();
        let ignores = [".gitignore", ".ignore", "odd/.gitignore"];
        for name in MARKDOWN.iter().chain(&ignores).chain(&[".mcp.json"]) {
            shell(&project, &format!("mkdir -p $(dirname {name}) && {make} {name}"));
        }
        project.write("plain/a.txt", "word\n");
        let grep = || Reply::call("Grep", json!({"pattern": "word"}));
        project.model.script([grep(), Reply::bash("echo word > b.txt"), grep(), done()]);
        assert_has(&succeeds(run(&project, "Go.", "")).stderr, &["not a regular file"]);
        assert_has(project.model.last_request().result().ok(), &["plain/a.txt", "b.txt"]);

        shell(&project, &format!("{make} {SETTINGS}"));
        assert_has(&run(&project, "Go.", "").stderr, &[SETTINGS, "not a regular file"]);
    }
}

#[test]
fn a_folder_with_an_endless_ignore_file_is_left_out_and_other_rules_hold() {
    let project = project();
    ["odd/a.txt", "empty/a.txt", "hidden.txt"]
        .iter()
        .for_each(|name| project.write(name, "word\n"));
    project.write(".gitignore", "hidden.txt\n");
    shell(&project, "ln -s /dev/zero odd/.gitignore && ln -s /dev/null empty/.gitignore");
    let grep = || Reply::call("Grep", json!({"pattern": "word"}));
    project.model.script([grep(), Reply::bash("touch b.txt"), grep(), done()]);
    assert_has(&succeeds(run(&project, "Go.", "")).stderr, &["odd/.gitignore"]);
    let results = project.model.last_request().all_results();
    assert_eq!([results[0].ok(), results[2].ok()], ["empty/a.txt\n1:word"; 2]);
}

#[test]
fn front_matter_cannot_multiply_or_nest_without_end() {
    let project = project();
    let level = |n: usize| format!("  k{n}: &k{n} [{}]\n", format!("*k{},", n - 1).repeat(9));
    let doubling = format!("  k0: &k0 [x]\n{}", String::from_iter((1..6).map(level)));
    let fields = String::from_iter((0..200).map(|n| format!("f{n}:\n{doubling}")));
    let repeating = format!("long:\n  - &a {}\n{}", "x".repeat(100_000), "  - *a\n".repeat(600));
    let repeating = String::from_iter((0..8).map(|n| format!("g{n}{repeating}")));
    let deep = format!("a: {}\nb:\n  {}x\n", nested(50_000), "- ".repeat(50_000));
    for (name, fields) in [("many", fields), ("long", repeating), ("deep", deep)] {
        let text = format!("---\ndescription: The {name} one\n{fields}---\nBody");
        project.write(&format!(".tandem/skills/{name}/SKILL.md"), text);
    }
    warnings(&project);
    let request = project.model.last_request();
    assert!(
        ["many", "long", "deep"].iter().all(|name| request.mentions(&format!("The {name} one")))
    );
}
