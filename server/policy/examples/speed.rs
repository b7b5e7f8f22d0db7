//! How long judging takes, beside the questions put to the machine.

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Instant;

use tandem_policy::*;

/// Answers at once.
struct Empty;

impl Surroundings for Empty {
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        Some(path.into())
    }

    fn exists(&self, _: &Path) -> bool {
        false
    }

    fn list(&self, _: &Path) -> Option<Vec<String>> {
        Some(Vec::new())
    }

    fn hidden_under(&self, _: &Path, _: &Screen) -> Option<Vec<PathBuf>> {
        Some(Vec::new())
    }

    fn git_runs_untrusted(&self, _: &Path) -> bool {
        false
    }

    fn git(&self, _: &Path, _: &[String]) -> Option<String> {
        Some(String::new())
    }

    fn can_confine(&self) -> Result<(), String> {
        Ok(())
    }
}

fn main() {
    let policy = Policy { roots: vec!["/app".into()], home: "/home/a".into(), ..Policy::default() };
    for text in [
        "ls -la src",
        "cd src && grep -rn name . | head -20",
        "git log --oneline -5",
        "cargo test 2>&1 | tail",
    ] {
        let command = Command { text: text.into(), folder: "/app".into(), leaves_sandbox: false };
        let call = Call {
            tool: "Bash".into(),
            input: Default::default(),
            effects: vec![Effect::Run(command)],
        };
        time(text, || policy.judge(black_box(&call), &Empty));
    }
    let screen = policy.screen();
    time("Screen::hides", || {
        screen.hides(black_box(Path::new("/app/src/components/button/index.tsx")))
    });
}

/// The best of many batches, which leaves out what else the machine is doing.
fn time<T>(name: &str, work: impl Fn() -> T) {
    let batch = |_| {
        let start = Instant::now();
        (0..50).for_each(|_| drop(black_box(work())));
        start.elapsed() / 50
    };
    println!("{:>10.1?}  {name}", (0..200).map(batch).min().unwrap_or_default());
}
