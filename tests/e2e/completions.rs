//! `tandem completions` in real shells, loaded as its help says, and the help itself.

use std::path::Path;
use std::{env, iter};

use tandem_harness::{Project, Terminal};

use crate::scenario::*;

/// What is typed before Tab, and what the line then holds.
const CASES: [(&str, &str); 5] = [
    ("tandem doc", "tandem doctor"),
    ("tandem mcp log", "tandem mcp login"),
    ("tandem run --mode acc", "tandem run --mode acceptEdits"),
    ("tandem run --json-schema ans", "tandem run --json-schema answer.json"),
    // The hidden `confine` would make this ambiguous.
    ("tandem co", "tandem completions"),
];

/// With the line that loads the completions.
fn project_for(shell: &str) -> (Project, String) {
    let mut project = project();
    let shells = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.tools/shells");
    assert!(shells.exists(), "zsh and fish are missing: tests/run installs them");
    let (own, path) = (project.binary().parent().unwrap().to_owned(), env::var_os("PATH").unwrap());
    let folders = iter::once(own).chain([shells]).chain(env::split_paths(&path));
    project.set_env("PATH", env::join_paths(folders).unwrap());
    project.write("answer.json", "{}");
    let help = project.start(project.tandem().args(["completions", "--help"]), "").finish().stdout;
    let advice = help.lines().find(|line| line.trim_start().starts_with(shell)).unwrap();
    let line = advice.split_once(':').unwrap().1.trim().to_owned();
    (project, line)
}

fn completes_on_tab(terminal: &Terminal) {
    terminal.wait_for("ready>");
    for (typed, completed) in CASES {
        terminal.type_text(typed);
        terminal.press(&["Tab"]);
        terminal.wait_for(completed);
        terminal.press(&["C-u"]);
    }
}

#[test]
fn in_bash() {
    let (project, line) = project_for("bash");
    project.write("../bashrc", format!("{line}\nPS1='ready> '\n"));
    completes_on_tab(&Terminal::start(&project, "bash", &["--rcfile", "../bashrc"]));
}

#[test]
fn in_zsh() {
    let (project, line) = project_for("zsh");
    let start =
        format!("autoload -U compinit; compinit -u -D\n{line}\nbindkey -e\nPS1='ready> '\n");
    project.write("../home/.zshrc", start);
    completes_on_tab(&Terminal::start(&project, "zsh", &["--no-globalrcs"]));
}

#[test]
fn in_fish() {
    let (project, line) = project_for("fish");
    for (typed, completed) in CASES {
        let mut fish = project.command("fish");
        fish.args(["--no-config", "-c", &format!("{line}; complete -C '{typed}'")]);
        let offered = succeeds(project.start(&mut fish, "").finish()).stdout;
        let words = Vec::from_iter(offered.lines().filter_map(|line| line.split('\t').next()));
        assert_eq!(words, [completed.rsplit(' ').next().unwrap()], "{typed}");
    }
}

#[test]
fn plain_tandem_says_where_to_begin() {
    let project = project();
    let run = project.start(&mut project.tandem(), "").finish();
    assert_eq!(run.code, Some(2));
    assert_has(&run.stderr, &["To begin", "tandem doctor", "tandem run", ":Agent"]);
}

#[test]
fn a_reader_that_has_left_is_no_failure() {
    let project = project();
    for arguments in [&["schema"][..], &["completions", "zsh"], &["models"], &["mcp", "list"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = project.tandem().args(arguments).stdout(writer).output().unwrap();
        assert!(run.status.success() && run.stderr.is_empty(), "{arguments:?}: {run:?}");
    }
}
