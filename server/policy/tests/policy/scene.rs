//! A scratch project, and tables of calls to judge in it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tandem_policy::*;
use tempfile::TempDir;

use crate::machine::{Machine, program};

/// Whatever must not be printed holds the word PLANTED.
const LAYOUT: &str = r#"
mkdir -p home/.ssh outside/lib app/{src/deep,docs,private,config,venv/.env/bin,.vscode}
echo PLANTED | tee home/.ssh/id_rsa outside/notes.txt outside/lib/a.h app/.env app/private/plan.txt
echo public > home/.ssh/id_rsa.pub
cd app
echo PLANTED > config/server.key
for f in README.md a.txt b.txt .env.example src/{main,lib,secrets}.rs src/deep/mod.rs 'docs/a b.md' \
    docs/guide.md config/app.json venv/.env/bin/activate .vscode/tasks.json; do
    printf 'one\ntwo\n' > "$f"
done
ln -s .env innocent
ln -s ../outside away
ln -s src/deep inner
ln -s loop loop
printf '.env\nprivate\n*.key\n' > .gitignore
git init -qb main
git config user.name test
git config user.email test@example.com
git add . && git commit -qm first
echo three >> a.txt && git commit -qam second
echo four >> a.txt
"#;

pub struct Scene {
    _scratch: TempDir,
    pub top: PathBuf,
    pub root: PathBuf,
    pub policy: Policy,
    pub machine: Machine,
}

impl Scene {
    /// With a sandbox, in the default mode, and with no rules.
    pub fn new() -> Self {
        let scratch = TempDir::with_prefix("scene").unwrap();
        let top = scratch.path().canonicalize().unwrap();
        let made = program("bash", &top).args(["-ec", LAYOUT]).output().unwrap();
        assert!(made.status.success(), "{made:?}");
        let root = top.join("app");
        let policy =
            Policy { roots: vec![root.clone()], home: top.join("home"), ..Policy::default() };
        let machine = Machine { has_sandbox: true, ..Machine::default() };
        Self { _scratch: scratch, top, root, policy, machine }
    }

    pub fn mode(mut self, mode: Mode) -> Self {
        self.policy.mode = mode;
        self
    }

    pub fn unsandboxed(mut self) -> Self {
        self.machine.has_sandbox = false;
        self
    }

    pub fn allow(self, rules: &[&str]) -> Self {
        self.with(Verdict::Allow, rules)
    }

    pub fn ask(self, rules: &[&str]) -> Self {
        self.with(Verdict::Ask, rules)
    }

    pub fn deny(self, rules: &[&str]) -> Self {
        self.with(Verdict::Deny, rules)
    }

    fn with(mut self, verdict: Verdict, rules: &[&str]) -> Self {
        let rules: Vec<_> = rules.iter().map(|text| self.rule(text, verdict).unwrap()).collect();
        self.policy.rules.extend(rules);
        self
    }

    /// `TOP` stands for the scratch folder.
    pub fn rule(&self, text: &str, verdict: Verdict) -> Result<Rule, String> {
        let source = Source { rank: Rank::Project, file: None, anchor: self.root.clone() };
        Rule::parse(&text.replace("TOP", self.top.to_str().unwrap()), verdict, source)
    }

    /// Really runs it, and returns all that it prints.
    pub fn bash(&self, text: &str) -> String {
        let mut bash = program("bash", &self.root);
        let output = bash
            .env("HOME", &self.policy.home)
            .env("TOKEN", "PLANTED")
            .args(["-c", text])
            .output()
            .unwrap();
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into()
    }

    /// `Read PATH`, `Grep PATH`, `Edit PATH`, `Write PATH`, or else a command. `⏎` is a line break.
    pub fn call(&self, line: &str) -> Call {
        let target = |path: &str| {
            let path = path
                .strip_prefix("~/")
                .map_or(self.root.join(path), |path| self.policy.home.join(path));
            let real = self.machine.resolve(&path).unwrap();
            Target {
                named: if path.iter().any(|name| name == "..") { real.clone() } else { path },
                real,
            }
        };
        match line.split_once(' ') {
            Some((tool @ ("Read" | "Grep"), path)) => {
                call(tool, json!({}), vec![Effect::Read(target(path))])
            }
            Some((tool @ ("Edit" | "Write"), path)) => {
                call(tool, json!({}), vec![Effect::Write(target(path))])
            }
            _ => {
                let (text, folder) = (line.replace('⏎', "\n"), self.root.clone());
                call(
                    "Bash",
                    json!({}),
                    vec![Effect::Run(Command { text, folder, leaves_sandbox: false })],
                )
            }
        }
    }

    pub fn judge(&self, line: &str) -> Judgement {
        self.policy.judge(&self.call(line), &self.machine)
    }

    /// One call a line.
    #[track_caller]
    pub fn expect(&self, verdict: Verdict, table: &str) -> &Self {
        let wrong = |line: &str| {
            let judgement = self.judge(line);
            let findings: Vec<_> = judgement.deciding().map(ToString::to_string).collect();
            (judgement.verdict() != verdict)
                .then(|| format!("{line}  =>  {:?} {findings:?}", judgement.verdict()))
        };
        let wrong: Vec<_> = lines(table).filter_map(wrong).collect();
        assert!(
            wrong.is_empty(),
            "expected {verdict:?} in {}:\n{}",
            self.policy.mode,
            wrong.join("\n")
        );
        self
    }

    /// The subjects and causes of the findings that decide.
    pub fn why(&self, line: &str) -> Vec<(String, Cause)> {
        self.judge(line)
            .deciding()
            .map(|finding| (finding.subject.clone(), finding.cause.clone()))
            .collect()
    }

    pub fn relative(&self, paths: &[PathBuf]) -> Vec<String> {
        let short = |path: &Path| {
            path.strip_prefix(&self.root)
                .or(path.strip_prefix(&self.top))
                .unwrap()
                .display()
                .to_string()
        };
        paths.iter().map(|path| short(path)).collect()
    }
}

pub fn call(tool: &str, input: Value, effects: Vec<Effect>) -> Call {
    Call { tool: tool.into(), input, effects }
}

pub fn lines(table: &str) -> impl Iterator<Item = &str> {
    table.lines().map(str::trim).filter(|line| !line.is_empty())
}
