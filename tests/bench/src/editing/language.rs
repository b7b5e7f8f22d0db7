//! Syntax checks, the `LSP` tool, and diagnostics from real language servers.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::json;
use tandem_harness::{Editor, Project, Reply, Setup};

use super::turn;
use crate::Bench;
use crate::measure::{median, row, timed};
use crate::usage::Usage;

/// Edits, and files that the model has read before them.
const ROUNDS: usize = 5;

pub fn run(bench: &Bench) {
    let python =
        Command::new("python3").args(["-c", "import _pydecimal as m; print(m.__file__)"]).output();
    let python = String::from_utf8(python.expect("python3 is installed").stdout).expect("a path");
    let typescript = tool("npm/node_modules/typescript/lib/lib.es5.d.ts");
    parser(bench, "Python", python.trim().as_ref(), "self._sign");
    parser(bench, "TypeScript", &typescript, "): number");
    parser(bench, "C", &bench.tree.join("kernel/fork.c"), "(clone_flags");
    symbol(bench);
    server(bench, "pyright-langserver --stdio", "py", "def one() -> int:\n    return 1\n");
    server(bench, "ty server", "py", "def one() -> int:\n    return 1\n");
    server(
        bench,
        "typescript-language-server --stdio",
        "ts",
        "export function one(): number {\n  return 1;\n}\n",
    );
    server(
        bench,
        "clangd --use-dirty-headers --log=error",
        "c",
        "int one(void) {\n  return 1;\n}\n",
    );
}

fn checked_turn(project: &Project, editor: &Editor, calls: Reply, expected: &str) -> Duration {
    timed(|| {
        let result = turn(project, editor, calls);
        assert!(result.contains(expected), "{result}");
    })
}

fn tool(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.tools").join(name);
    assert!(path.exists(), "{name} is missing: tests/run installs it");
    path
}

/// Ten copies of a real file against one. The edits change a name that `word` ends in.
fn parser(bench: &Bench, language: &str, source: &Path, word: &str) {
    let text = fs::read_to_string(source).expect("a source file");
    // A file for each measure, so that none has been parsed before.
    let names = ["a", "b", "c"]
        .map(|name| format!("{name}.{}", source.extension().expect("it has one").display()));
    let [large, small] = [10, 1].map(|copies| {
        let (project, mut text) = (bench.project(), text.repeat(copies));
        let middle = text.floor_char_boundary(text.len() / 2);
        text.insert_str(middle + text[middle..].find(word).expect(word) + word.len(), "_mark0");
        names.iter().for_each(|name| project.write(name, &text));
        let editor = Setup::plugin().mode("acceptEdits").start(&project);
        let time = |calls, expected| checked_turn(&project, &editor, calls, expected);
        let edits = |name, count| {
            let edit = |n| Reply::edit(name, &format!("_mark{n}"), &format!("_mark{}", n + 1));
            time((0..count).map(edit).fold(Reply::empty(), Reply::and), "No new syntax errors")
        };
        let outline = Reply::call("LSP", json!({"operation": "outline", "file_path": names[0]}));
        [time(outline, "\n"), edits(&names[1], 1), edits(&names[2], 10)]
    });
    let lines = text.lines().count();
    let what = format!("{language} of {} lines", 10 * lines);
    row(&format!("{what}, against {lines}: its outline"), large[0], small[0], Some(10.0));
    row(&format!("{what}, against {lines}: a checked edit"), large[1], small[1], Some(10.0));
    row(&format!("{what}: a turn of ten checked edits, against one"), large[2], large[1], None);
}

/// With no file named, each that mentions the symbol is parsed.
fn symbol(bench: &Bench) {
    let (project, name) = (bench.project(), "kernel_clone");
    let editor =
        Setup::plugin().folders(&[bench.tree.display().to_string().leak()]).start(&project);
    let time = |calls| checked_turn(&project, &editor, calls, "kernel/fork.c");
    let grep = Reply::call("Grep", json!({"pattern": name, "output_mode": "files_with_matches"}));
    time(grep.clone());
    Usage::at_rest(&editor);
    let read = time(Reply::call("LSP", json!({"operation": "read", "symbol": name})));
    row("A symbol's source from the whole tree, against a `Grep` for it", read, time(grep), None);
}

/// With a server that Tandem starts itself, as it does when there is no plugin.
fn server(bench: &Bench, command: &str, extension: &str, text: &str) {
    let mut command = Vec::from_iter(command.split(' ').map(str::to_owned));
    let name = command[0].clone();
    command[0] = tool(&format!("servers/{name}")).display().to_string();
    let project = bench.project();
    let known = name.trim_end_matches("-langserver");
    project.settings(json!({"lspServers": {known: {"command": command}}}));
    let files = Vec::from_iter((0..ROUNDS).map(|index| format!("file{index}.{extension}")));
    files.iter().for_each(|file| project.write(file, text));
    let editor = Setup::plain().mode("acceptEdits").start(&project);
    let ask = |operation, file: &str| {
        Reply::call("LSP", json!({"operation": operation, "file_path": file, "symbol": "one"}))
    };
    let time = |calls, expected: &str| checked_turn(&project, &editor, calls, expected);
    let file = &files[0];
    let edits = || {
        median((0..ROUNDS).map(|_| {
            let breaking = time(Reply::edit(file, "return 1", "return two"), "new problem");
            time(Reply::edit(file, "return two", "return 1"), "Fixed");
            breaking
        }))
    };
    time(ask("diagnostics", file), "No problems");
    let definition = median((0..ROUNDS).map(|_| time(ask("definition", file), file)));
    let read = median((0..ROUNDS).map(|_| time(Reply::read(file), "1")));
    row(
        &format!("{known}: a turn that finds a definition, against a `Read`"),
        definition,
        read,
        None,
    );
    let alone = edits();
    files.iter().for_each(|file| _ = time(Reply::read(file), "1"));
    time(ask("diagnostics", &files[ROUNDS - 1]), "No problems");
    let what = format!("{known}: an edit and its diagnostics with five files read, against one");
    row(&what, edits(), alone, None);
}
