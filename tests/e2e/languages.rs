//! Projects with real language servers, and a model that is patient with them.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, thread};

use serde_json::{Value, json};
use tandem_harness::{Project, Reply};

use crate::scenario::*;

/// A library that defines `twice` on line 1, and a main file whose `run` calls `twice(21)` on
/// line 3, after some wide characters.
pub struct Story {
    pub program: &'static str,
    pub library: (&'static str, &'static str),
    pub main: (&'static str, &'static str),
    others: &'static [(&'static str, &'static str)],
}

pub const PYRIGHT: Story = Story {
    program: "pyright-langserver",
    library: ("library.py", "def twice(n: int) -> int:\n    return n * 2\n"),
    main: ("main.py", "import library\ndef run():\n    return ('é😀😀', library.twice(21))\n"),
    others: &[],
};
pub const TY: Story = Story { program: "ty", ..PYRIGHT };
pub const TYPESCRIPT: Story = Story {
    program: "typescript-language-server",
    library: ("library.ts", "export function twice(n: number) {\n  return n * 2;\n}\n"),
    main: (
        "main.ts",
        "import * as library from './library';\nexport function run() {\n  \
         return ['é😀😀', library.twice(21)];\n}\n",
    ),
    others: &[("tsconfig.json", r#"{"compilerOptions": {"strict": true, "lib": ["es5"]}}"#)],
};
pub const CLANGD: Story = Story {
    program: "clangd",
    library: ("library.h", "inline int twice(int n) {\n  return n * 2;\n}\n"),
    main: (
        "main.cpp",
        "#include \"library.h\"\nint run() {\n  return sizeof(\"é😀😀\") + twice(21);\n}\n",
    ),
    others: &[("compile_flags.txt", "-xc++\n")],
};

impl Story {
    pub fn project(&self) -> Project {
        let project = with_programs(&[self.program, "node"]);
        for (name, text) in self.others.iter().chain([&self.library, &self.main]) {
            project.write(name, text);
        }
        project
    }

    /// Two steps after which the server has reported on both files.
    pub fn warm_up(&self) -> [Reply; 2] {
        [Reply::read(self.library.0).and(Reply::read(self.main.0)), lsp("diagnostics", json!({}))]
    }
}

/// A test for each real server, which calls a function with its [`Story`].
macro_rules! with_each_server {
    ($scenario:ident) => {
        mod $scenario {
            with_each_server!($scenario, pyright PYRIGHT, ty TY, typescript TYPESCRIPT, clangd CLANGD);
        }
    };
    ($scenario:ident, $($name:ident $story:ident),*) => {$(
        #[test]
        fn $name() {
            super::$scenario(&crate::languages::$story);
        }
    )*};
}

pub fn installed(program: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.tools/servers").join(program);
    assert!(path.exists(), "{program} is missing: tests/run installs it");
    path
}

/// A project whose PATH holds these of the test servers, a shell, and no other language server.
pub fn with_programs(programs: &[&str]) -> Project {
    let mut project = project();
    let bin = project.path("../bin");
    fs::create_dir(&bin).unwrap();
    for program in programs {
        symlink(installed(program), bin.join(program)).unwrap();
    }
    let path = env::var_os("PATH").unwrap();
    for program in ["bash", "sh", "git", "cp"] {
        let mut places = env::split_paths(&path).map(|folder| folder.join(program));
        symlink(places.find(|place| place.exists()).expect(program), bin.join(program)).unwrap();
    }
    project.set_env("PATH", bin);
    project
}

pub fn lsp(operation: &str, mut input: Value) -> Reply {
    input["operation"] = operation.into();
    Reply::call("LSP", input)
}

/// Has the model take these steps while `run` plays a turn, and returns what it was told for each.
///
/// Tandem waits only briefly for a checker, so on a busy machine any report can be late. This model
/// then marks time until the promised report comes, or asks again if none was promised.
#[track_caller]
pub fn patiently<const N: usize>(
    project: &Project,
    steps: [Reply; N],
    run: impl FnOnce(),
) -> [String; N] {
    let (sender, receiver) = mpsc::channel();
    let (mut next, mut told) = (0, String::new());
    project.model.otherwise(move |request| {
        if next > 0 {
            told += &request.told();
            let is_promised = told.contains("You will be told");
            if is_promised && !told.contains("your earlier edits") {
                thread::sleep(Duration::from_millis(200));
                return Reply::call("Glob", json!({"pattern": "nothing"}));
            }
            match std::mem::take(&mut told) {
                told if !is_promised && told.contains("not ready") => next -= 1,
                told => sender.send(told).unwrap(),
            }
        }
        next += 1;
        steps.get(next - 1).cloned().unwrap_or_else(done)
    });
    run();
    Vec::from_iter(receiver.try_iter()).try_into().expect("an answer for each step")
}

/// [`patiently`], with `tandem run --trust`.
#[track_caller]
pub fn trusted<const N: usize>(project: &Project, steps: [Reply; N]) -> [String; N] {
    patiently(project, steps, || drop(succeeds(project.run(&["Go.", "--trust", "--mode", BYPASS]))))
}
