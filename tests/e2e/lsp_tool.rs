//! The `LSP` tool, and the outline that `Read` gives of a long file.

use serde_json::{Value, json};
use tandem_harness::{Reply, Setup};

use crate::languages::*;
use crate::scenario::*;

const SHAPES: &str = "\
class Circle:
    def area(self):
        return 3


class Square:
    def area(self):
        return 4


def total(shapes):
    return sum(shape.area() for shape in shapes)
";

fn about(operation: &str, file: &str, symbol: &str) -> Reply {
    lsp(operation, json!({"file_path": file, "symbol": symbol}))
}

fn rename(file: &str, line: usize) -> Reply {
    lsp(
        "rename",
        json!({"file_path": file, "symbol": "twice", "line": line, "new_name": "doubled"}),
    )
}

#[test]
fn outlines_and_symbols_need_no_language_server() {
    let project = project();
    project.write("src/shapes.py", SHAPES);
    let [outline, one, both, nearest, found, absent] = calls(
        &project,
        [
            lsp("outline", json!({"file_path": "src/shapes.py"})),
            lsp("read", json!({"symbol": "Square.area"})),
            about("read", "src/shapes.py", "area"),
            lsp("read", json!({"file_path": "src/shapes.py", "symbol": "area", "line": 2})),
            lsp("symbols", json!({"symbol": "total"})),
            lsp("read", json!({"symbol": "Triangle"})),
        ],
    );
    assert_has(outline.ok(), &["1-3 class Circle\n 2-3 def area(self)", "11-12 def total(shapes)"]);
    assert_eq!(one.ok(), "src/shapes.py\n7\t    def area(self):\n8\t        return 4");
    assert_has(both.ok(), &["return 3", "return 4"]);
    assert_eq!(nearest.ok(), "src/shapes.py\n2\t    def area(self):\n3\t        return 3");
    assert_eq!(found.ok(), "src/shapes.py:11: def total(shapes):");
    assert_has(absent.error(), &["Triangle"]);
}

#[test]
fn in_a_worktree_a_symbol_is_looked_for_there() {
    let project = project();
    project.write("shapes.py", SHAPES);
    project.commit_all();
    let steps = [
        Reply::call("EnterWorktree", json!({})),
        Reply::edit("shapes.py", "return sum", "return max"),
        lsp("read", json!({"symbol": "total"})),
    ];
    let [_, _, read] = calls(&project, steps);
    assert_has(read.ok(), &["return max"]);
    assert_lacks(read.ok(), &["return sum"]);
}

#[test]
fn parsers_see_the_unsaved_buffer() {
    let project = project();
    project.write("shapes.py", SHAPES);
    let editor = Setup::plugin().start(&project);
    editor.open("shapes.py");
    editor.type_after("shapes.py", "", "def typed():\n    return 0\n");
    let request = turn(&project, &editor, [lsp("read", json!({"symbol": "typed"}))]);
    assert_has(request.result().ok(), &["2\t    return 0"]);
}

#[test]
fn a_call_that_cannot_be_answered_says_why() {
    let project = project_with("words\n");
    project.write("shapes.py", SHAPES);
    let cases = [
        (lsp("definition", json!({"symbol": "area"})), "line:\nshapes.py:2: def area"),
        (lsp("definition", json!({"symbol": "nowhere"})), "file_path"),
        (lsp("definition", json!({"symbol": "total", "line": 3})), "file_path"),
        (lsp("hover", json!({"file_path": "shapes.py"})), "symbol"),
        (about("hover", "shapes.py", "are"), "are is not in shapes.py"),
        (about("hover", "shapes.py", ""), "shapes.py"),
        (about("hover", "shape.py", "area"), "Near names: shapes.py"),
        (about("rename", "shapes.py", "area"), "new_name"),
        (about("quick_fixes", "shapes.py", "area"), "line"),
        (about("outline", "a.txt", ""), "no outline"),
        (about("references", "a.txt", "words"), "language server"),
        (lsp("implode", json!({})), "outline"),
    ];
    let results = calls(&project, cases.clone().map(|(call, _)| call));
    for (result, (_, why)) in results.iter().zip(cases) {
        assert_has(result.error(), &[why]);
    }
}

#[test]
fn a_file_outside_the_project_is_not_read_or_changed_unasked() {
    let project = project();
    project.write("../outside.py", "def twice():\n    return 'private'\n");
    let steps = [about("read", "../outside.py", "twice"), rename("../outside.py", 1)];
    for result in calls_in("acceptEdits", &project, steps) {
        assert_lacks(result.error(), &["private"]);
    }
}

#[test]
fn a_read_over_the_budget_comes_with_the_outline_on_its_first_page() {
    let project = project();
    let function = |number| format!("def step_{number}():\n{}", "    pass\n".repeat(99));
    project.write("long.py", (0..30).map(function).collect::<String>());
    project.write("short.py", function(0));
    let page = |input: Value| Reply::call("Read", input);
    let [first, others @ ..] = calls(
        &project,
        [
            page(json!({"file_path": "long.py"})),
            page(json!({"file_path": "long.py", "offset": 2001})),
            page(json!({"file_path": "short.py", "limit": 10})),
            page(json!({"file_path": "short.py"})),
        ],
    );
    assert_has(first.ok(), &["1\tdef step_0():", "offset 2001", "2901-3000 def step_29()"]);
    for result in others {
        assert_lacks(result.ok(), &["Outline"]);
    }
}

with_each_server!(questions_name_a_symbol_and_no_column);
fn questions_name_a_symbol_and_no_column(story: &Story) {
    let (project, library, main) = (story.project(), story.library.0, story.main.0);
    let [read, ask] = story.warm_up();
    let steps = [
        read,
        ask,
        // The line is off by one, as a model's often is.
        lsp("definition", json!({"file_path": main, "symbol": "twice", "line": 2})),
        lsp("references", json!({"symbol": "twice"})),
        about("hover", main, "twice"),
        lsp("symbols", json!({"symbol": "twic"})),
        about("callers", library, "twice"),
        about("callees", main, "run"),
    ];
    let [_, _, definition, references, hover, symbols, callers, callees] = trusted(&project, steps);
    let place = |(name, text): (&str, &str), line: usize| {
        format!("{name}:{line}: {}", text.lines().nth(line - 1).unwrap().trim())
    };
    let (defined, called) = (place(story.library, 1), place(story.main, 3));
    assert_eq!(definition.trim(), defined);
    assert_has(&references, &[&defined, &called]);
    assert_has(&hover, &["twice", if library.ends_with("ts") { "number" } else { "int" }]);
    assert_has(&symbols, &[&defined]);
    if story.program == "ty" {
        assert_has(&callers, &["No language server offers"]);
    } else {
        assert_has(&callers, &[&called, "(in run)"]);
        assert_has(&callees, &[&defined]);
    }
}

with_each_server!(a_rename_changes_every_file_and_is_undone_as_one);
fn a_rename_changes_every_file_and_is_undone_as_one(story: &Story) {
    let (project, files) = (story.project(), [story.library, story.main]);
    let [read, ask] = story.warm_up();
    let steps = [read, ask, rename(story.main.0, 2), rename(story.main.0, 3)];
    let [_, _, miscounted, renamed] = trusted(&project, steps);
    assert_has(&miscounted, &["The nearest is line 3"]);
    assert_has(&renamed, &[story.library.0, story.main.0, "No new problems"]);
    for (name, text) in files {
        assert_eq!(project.read(name), text.replace("twice", "doubled"));
    }
    headless(&project, "/undo");
    assert_eq!(files.map(|(name, _)| project.read(name)), files.map(|(_, text)| text));
}

#[test]
fn a_rename_needs_only_the_names_and_reaches_files_that_no_project_file_lists() {
    let project = with_programs(&[TYPESCRIPT.program, "node"]);
    let files = [TYPESCRIPT.library, TYPESCRIPT.main];
    files.iter().for_each(|(name, text)| project.write(name, text));
    let steps = [lsp("rename", json!({"symbol": "twice", "new_name": "doubled"}))];
    let [renamed] = trusted(&project, steps);
    for (name, text) in files {
        assert_eq!(project.read(name), text.replace("twice", "doubled"));
    }
    assert_has(&renamed, &["Grep finds twice nowhere now"]);
}

#[test]
fn a_rename_lists_the_mentions_that_it_left_where_they_may_be_read() {
    let project = TY.project();
    project.settings(json!({"permissions": {"deny": ["Read(private.md)"]}}));
    project.write("main.py", format!("{}# Calls twice, not twice_over.\n", TY.main.1));
    project.write("notes.md", "Intro\nUse `twice`.\nOr twice_over.\n");
    project.write("private.md", "twice\n");
    let [read, ask] = TY.warm_up();
    let [_, _, renamed] = trusted(&project, [read, ask, rename("library.py", 1)]);
    let left = "twice still stands on 2 lines:\nmain.py:4: # Calls twice, not twice_over.\n\
                notes.md:2: Use `twice`.\n";
    assert_has(&renamed, &[left]);
}

#[test]
fn a_rename_is_one_approval_and_lands_whole_or_not_at_all() {
    for (anchor, lands) in [("import", true), ("library.twi", false)] {
        let project = TY.project();
        succeeds(project.run(&["/trust"]));
        let editor = Setup::plain().start(&project);
        editor.open("main.py");
        let [told] = patiently(&project, [rename("library.py", 1)], || {
            editor.prompt("Go.");
            assert_has(&editor.wait_for_notice("Edit 2 files"), &["library.py", "main.py"]);
            editor.type_after("main.py", anchor, " ");
            editor.pick_action("main.py", "Agent: Allow");
            editor.finish_turn();
        });
        assert_eq!(told.contains("Not applied"), !lands, "{told}");
        let typed = TY.main.1.replace(anchor, &format!("{anchor} "));
        assert_eq!(editor.text("main.py"), typed.replace("twice", "doubled"));
        assert_eq!(project.read("library.py").contains("doubled"), lands);
    }
}

#[test]
fn quick_fixes_are_listed_and_applied_by_number() {
    let project = CLANGD.project();
    project.write("main.cpp", "struct { int x; } s;\nint y = sizeof(\"é😀\") + s->x;\n");
    let fix = |line: usize, fix: Option<usize>| {
        lsp("quick_fixes", json!({"file_path": "main.cpp", "line": line, "fix": fix}))
    };
    let ask = lsp("diagnostics", json!({"file_path": "main.cpp"}));
    let steps = [ask, fix(1, None), fix(2, None), fix(2, Some(9)), fix(2, Some(1))];
    let [problems, none, listed, absent, applied] = trusted(&project, steps);
    assert_has(&problems, &["main.cpp:2: error"]);
    assert_has(&none, &["No quick fixes"]);
    assert!(listed.starts_with("1. "), "{listed}");
    assert_has(&absent, &["no such change"]);
    assert_has(&applied, &["Edited main.cpp:2", "Fixed 1 problem"]);
    assert_has(&project.read("main.cpp"), &["\"é😀\") + s.x;"]);
}

#[test]
fn a_plugin_is_asked_in_utf16_and_answers_in_its_servers_encoding() {
    let project = project_with("😀 twice\n");
    project.write("b.txt", "first\né twice\n");
    let editor = editing(&project, Setup::plugin().encodings(&["utf-8"]));
    let (a, b) = (project.uri("a.txt"), project.uri("b.txt"));
    let range = |line: usize, column: usize| {
        let at = |column: usize| json!({"line": line, "character": column});
        json!({"start": at(column), "end": at(column + 5)})
    };
    editor.answer_language_requests(move |request| {
        let edit = |line, column| json!([{"range": range(line, column), "newText": "doubled"}]);
        let result = match string(&request["method"]) {
            "textDocument/definition" => json!({"uri": b, "range": range(1, 3)}),
            "textDocument/rename" => json!({"changes": {&a: edit(0, 5), &b: edit(1, 3)}}),
            _ => return json!([]),
        };
        json!([{"result": result, "encoding": "utf-8"}])
    });
    let questions = ["definition", "hover"].map(|operation| about(operation, "a.txt", "twice"));
    begin(&project, &editor, questions.into_iter().chain([rename("a.txt", 1)]));
    let approval = editor.next_event("approval");
    assert_has(string(&approval["diff"]), &["+😀 doubled", "+é doubled"]);
    editor.approve(&approval, "allow");

    let results = finish(&project, &editor).all_results();
    assert_eq!(results[0].ok(), "b.txt:2: é twice");
    assert_has(results[1].error(), &["No language server"]);
    let asked = editor.next_message("tandem/languageRequest");
    assert_eq!(asked["params"]["position"], json!({"line": 0, "character": 3}));
    assert_eq!(
        [editor.text("a.txt"), project.read("b.txt")],
        ["😀 doubled\n", "first\né doubled\n"]
    );
    assert_eq!(editor.events("approval").len(), 1);
}

#[test]
fn a_class_whose_name_only_starts_alike_is_not_the_owner() {
    let project = project();
    project.write("cache.py", "class ShapeCache:\n    def area(self):\n        return 1\n");
    let script = ["Shape.area", "ShapeCache.area"].map(|name| lsp("read", json!({"symbol": name})));
    let [other, own] = calls(&project, script);
    assert_lacks(other.error(), &["return 1"]);
    assert_has(own.ok(), &["return 1"]);
}
