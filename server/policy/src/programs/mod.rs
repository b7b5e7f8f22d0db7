//! What well-known programs do with their arguments. Any other program may do anything.

mod find;
pub mod git;
mod options;
mod readers;
mod reading;
pub mod reputation;
mod scripts;
mod test;
mod wrappers;
mod writers;

pub use wrappers::unwrap;

use crate::shell::{Arg, Nature, Part, Touch};

/// Their plain words name tasks, such as `build`, even where a folder has that name.
const TASK_RUNNERS: &str = "bazel bun cargo deno docker dotnet go gradle gradlew just make mix mvn npm pnpm rake swift task turbo yarn zig";

/// What a program goes on to run.
pub enum Inner {
    Command(Vec<Arg>),
    Script(String),
    /// It could be anything. The text is that of the program which runs it.
    Unknown(String),
}

/// Fills in the part's nature and accesses. `is_piped` says that its input is a pipe.
pub fn describe(args: &[Arg], is_piped: bool, part: &mut Part) -> Vec<Inner> {
    let (name, rest) = (&*name(&args[0]), &args[1..]);
    let mut inner = Vec::new();
    if !args[0].is_known() {
        part.nature = Nature::Unclear("runs a program that is known only then".into());
    } else if name == "git" {
        git::describe(rest, part);
    } else if name == "find" {
        inner = find::describe(rest, part);
    } else if matches!(name, "test" | "[" | "[[") {
        test::describe(name, rest, part);
    } else if !reading::describe(name, rest, is_piped, part) {
        part.nature = Nature::Acts;
        inner = wrappers::inner(name, rest, part);
    }
    if args[0].is_known() && !is_genuine(&args[0]) {
        part.nature = Nature::Acts;
    }
    if part.nature != Nature::Reads {
        writers::describe(name, rest, part);
        // What these print is their arguments, as in `echo $KEY .env`.
        if !matches!(name, "echo" | "printf") {
            let is_task =
                |arg: &&Arg| crate::listed(TASK_RUNNERS, name) && !arg.text.contains(['/', '.']);
            rest.iter().filter(|arg| !is_task(arg)).for_each(|arg| mention(arg, part));
        }
    }
    inner
}

/// The command with its program's plain name, and also without git's own options.
pub fn plain_forms(args: &[Arg]) -> Vec<Vec<Arg>> {
    let program = Arg { text: name(&args[0]), ..args[0].clone() };
    let mut tails = vec![&args[1..]];
    if program.text == "git" {
        tails.push(git::Invocation::new(&args[1..]).rest);
        tails.dedup_by_key(|tail| tail.len());
    }
    tails.into_iter().map(|tail| [std::slice::from_ref(&program), tail].concat()).collect()
}

/// `/bin/RM` is `rm`, at least on macOS.
fn name(program: &Arg) -> String {
    base(&program.text).to_lowercase()
}

fn base(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

/// Whether it is the system's program of that name, rather than one that the project brings.
fn is_genuine(program: &Arg) -> bool {
    let text = &program.text;
    program.is_known()
        && text.strip_prefix("/usr/bin/").or(text.strip_prefix("/bin/")).unwrap_or(text)
            == name(program)
}

/// A path may be the whole word, or the end of `--file=path`, `@path` or `-fpath`.
fn mention(arg: &Arg, part: &mut Part) {
    let text = &*arg.text;
    if arg.is_known() && text.len() < 1024 && !text.contains('\n') {
        let ends =
            [text.split_once('='), text.split_once('@')].map(|split| split.map(|(_, end)| end));
        let bare = if text.starts_with('-') {
            text.get(2..).filter(|_| !text.starts_with("--"))
        } else {
            Some(text)
        };
        for path in ends.into_iter().chain([bare]).flatten().filter(|path| !path.is_empty()) {
            part.touch(Touch::Mention, path);
        }
    }
}
