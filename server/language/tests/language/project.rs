//! A scratch folder with language servers of its own.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tandem_agent::ports::language::{Checked, LanguageServers, Source};
use tandem_agent::{ServerConfig, Settings, lock};
use tandem_language::OwnServers;
use tempfile::TempDir;

pub struct Project {
    pub servers: OwnServers,
    settings: Arc<Mutex<Arc<Settings>>>,
    pub root: PathBuf,
    /// The only folder on PATH but for `.`, which must be ignored.
    pub bin: PathBuf,
    _scratch: TempDir,
}

impl Project {
    /// With only these of the real programs installed.
    pub fn with(programs: &[&str]) -> Self {
        let project = Self::configured([], Duration::from_secs(60));
        for program in programs {
            project.install(program);
        }
        project
    }

    pub fn configured<const N: usize>(servers: [(&str, ServerConfig); N], limit: Duration) -> Self {
        let scratch = TempDir::new().unwrap();
        let [root, home, bin] = ["a project é", "home", "bin"].map(|name| {
            let folder = scratch.path().canonicalize().unwrap().join(name);
            fs::create_dir(&folder).unwrap();
            folder
        });
        let environment = BTreeMap::from([
            ("HOME".into(), home.into()),
            ("PATH".into(), format!(".:{}", bin.display()).into()),
            ("ANTHROPIC_API_KEY".into(), "made-up".into()),
        ]);
        let settings = Arc::new(Mutex::new(Arc::<Settings>::default()));
        let (current, configured) = (settings.clone(), servers.map(|(name, c)| (name.into(), c)));
        let servers = OwnServers::new(root.clone(), move || lock(&current).clone(), Arc::default())
            .with_environment(environment)
            .with_time_limit(limit);
        let project = Self { servers, settings, root, bin, _scratch: scratch };
        project.change(|settings| settings.lsp_servers = configured.into());
        project.change(|settings| settings.trust.is_granted = true);
        project.install("node");
        project
    }

    pub fn change(&self, change: impl FnOnce(&mut Settings)) {
        change(Arc::make_mut(&mut lock(&self.settings)));
    }

    pub fn install(&self, program: &str) {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.tools/servers").join(program);
        assert!(path.exists(), "{program} is missing: tests/run installs it");
        symlink(path, self.bin.join(program)).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Syncs a text that is not on disk.
    pub fn type_in(&self, name: &str, text: &str) -> Source {
        let source = source(self.path(name), text);
        self.servers.sync(vec![source.clone()], Vec::new());
        source
    }

    pub fn save(&self, name: &str, text: &str) -> Source {
        let source = source(self.path(name), text);
        fs::write(&source.path, text).unwrap();
        self.servers.sync(vec![source.clone()], vec![source.path.clone()]);
        source
    }

    pub async fn check(&self, name: &str) -> Checked {
        self.servers.check(&[self.path(name)]).await
    }

    /// The errors in a file, as `line: message`. It must have a report.
    pub async fn errors(&self, name: &str) -> Vec<String> {
        self.errors_in(&self.check(name).await, name)
    }

    #[track_caller]
    pub fn errors_in(&self, checked: &Checked, name: &str) -> Vec<String> {
        let Some(problems) = checked.problems.get(&self.path(name)) else {
            panic!("no report on {name}: {checked:?}")
        };
        let errors = problems.iter().filter(|problem| problem.is_error);
        errors.map(|error| format!("{}: {}", error.line, error.message)).collect()
    }

    /// Why a file is not checked.
    pub async fn reason(&self, name: &str) -> String {
        let checked = self.check(name).await;
        assert!(checked.problems.is_empty() && checked.not_ready.is_empty(), "{checked:?}");
        checked.unchecked[&self.path(name)].clone().expect("a reason")
    }
}

pub fn source(path: impl Into<PathBuf>, text: &str) -> Source {
    Source { path: path.into(), text: text.into() }
}

pub async fn eventually(what: &str, holds: impl Fn() -> bool) {
    let poll = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), poll).await.expect(what);
}
