//! A scratch project and home folder, and commands that can see nothing else.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;
use url::Url;

use crate::model::{Model, Protocol};
use crate::process::{Finished, Running};
use crate::wait::Faults;

/// Everything that one test owns. Dropping it checks that no protocol rule was broken.
pub struct Project {
    pub model: Model,
    pub(crate) faults: Faults,
    binary: PathBuf,
    launcher: Vec<String>,
    environment: BTreeMap<String, OsString>,
    base: PathBuf,
    _scratch: TempDir,
}

impl Project {
    /// An empty project whose default model speaks Anthropic Messages.
    pub fn new(binary: impl AsRef<Path>) -> Self {
        Self::speaking(Protocol::Messages, binary)
    }

    /// An empty project whose default model speaks `protocol`. Anthropic's and OpenAI's keys are set.
    pub fn speaking(protocol: Protocol, binary: impl AsRef<Path>) -> Self {
        let scratch = tempfile::Builder::new().prefix("tandem-").tempdir().expect("a temp folder");
        let base = scratch.path().canonicalize().expect("it was just made");
        for folder in ["project", "home", "tmp"] {
            fs::create_dir(base.join(folder)).expect("the temp folder is writable");
        }
        let faults = Faults::default();
        let model = Model::start(&faults);
        let environment = [
            ("PATH", env::var_os("PATH").unwrap_or_default()),
            ("LANG", "C.UTF-8".into()),
            ("HOME", base.join("home").into()),
            ("TMPDIR", base.join("tmp").into()),
            ("XDG_CONFIG_HOME", base.join("home/.config").into()),
            ("XDG_DATA_HOME", base.join("home/.local/share").into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("TANDEM_MODEL", protocol.model_name().into()),
            ("ANTHROPIC_API_KEY", Protocol::Messages.key().into()),
            ("ANTHROPIC_BASE_URL", model.url().into()),
            ("OPENAI_API_KEY", Protocol::Chat.key().into()),
            ("OPENAI_BASE_URL", format!("{}/v1", model.url()).into()),
            ("GOOGLE_GEMINI_BASE_URL", model.url().into()),
            // No look for a running Ollama or for a cloud's credentials may leave the test.
            ("OLLAMA_HOST", model.url().into()),
            ("GCE_METADATA_HOST", model.url().replace("http://", "").into()),
            ("AWS_EC2_METADATA_DISABLED", "true".into()),
        ];
        let gemini =
            (protocol == Protocol::Gemini).then(|| ("GEMINI_API_KEY", protocol.key().into()));
        let environment = environment.into_iter().chain(gemini);
        let environment = environment.map(|(name, value)| (name.to_owned(), value)).collect();
        let (binary, launcher) = (binary.as_ref().into(), Vec::new());
        Self { model, faults, binary, launcher, environment, base, _scratch: scratch }
    }

    pub fn binary(&self) -> &Path {
        &self.binary
    }

    pub fn root(&self) -> PathBuf {
        self.base.join("project")
    }

    pub fn home(&self) -> PathBuf {
        self.base.join("home")
    }

    /// Where the binary keeps conversations.
    pub fn data(&self) -> PathBuf {
        self.home().join(".local/share/tandem")
    }

    /// A path relative to the project. `../NAME` is outside it, and still scratch.
    pub fn path(&self, name: &str) -> PathBuf {
        match name.strip_prefix("../") {
            Some(outside) => self.base.join(outside),
            None => self.root().join(name),
        }
    }

    pub fn uri(&self, name: &str) -> String {
        Url::from_file_path(self.path(name)).expect("the path is absolute").into()
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().expect("below the root")).expect("a scratch folder");
        fs::write(path, content).expect("a scratch file");
    }

    #[track_caller]
    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("cannot read {name}: {error}"))
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).expect("the file is UTF-8")
    }

    pub fn exists(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    /// Writes the user's settings file.
    pub fn settings(&self, settings: Value) {
        self.write("../home/.config/tandem/settings.json", settings.to_string());
    }

    /// Runs real git in the project.
    #[track_caller]
    pub fn git(&self, args: &[&str]) {
        let mut git = self.command("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]).args(args);
        assert_eq!(self.start(&mut git, "").finish().code, Some(0), "git {args:?}");
    }

    /// Commits every file, in a new repository if there is none.
    pub fn commit_all(&self) {
        self.git(&["init", "-q"]);
        self.git(&["add", "."]);
        self.git(&["commit", "-qm", "First"]);
    }

    /// The conversation logs stored so far, sorted by path.
    pub fn logs(&self) -> Vec<PathBuf> {
        let inside = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
        let mut logs: Vec<_> = inside(self.data().join("projects"))
            .flat_map(|project| inside(project.path()))
            .map(|conversation| conversation.path().join("log.jsonl"))
            .filter(|log| log.exists())
            .collect();
        logs.sort();
        logs
    }

    pub fn set_env(&mut self, name: &str, value: impl Into<OsString>) {
        self.environment.insert(name.into(), value.into());
    }

    pub fn unset_env(&mut self, name: &str) {
        self.environment.remove(name);
    }

    /// Any program, in the project's folder, with the scratch environment and no other.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.environment).current_dir(self.root());
        command
    }

    /// The binary under test, set up like [`Self::command`].
    pub fn tandem(&self) -> Command {
        let Some((program, args)) = self.launcher.split_first() else {
            return self.command(&self.binary);
        };
        let mut command = self.command(program);
        command.args(args).arg(&self.binary);
        command
    }

    /// From now on, these words come before the binary in its command line.
    pub fn launch_by(&mut self, words: &[&str]) {
        self.launcher = words.iter().map(|word| word.to_string()).collect();
    }

    /// Starts a command with `input` on its standard input.
    pub fn start(&self, command: &mut Command, input: &str) -> Running {
        Running::start(command, input, &self.faults)
    }

    /// Starts `tandem run ARGS` with no terminal.
    pub fn spawn(&self, args: &[&str]) -> Running {
        self.start(self.tandem().arg("run").args(args), "")
    }

    /// Runs `tandem run ARGS` to its end.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Finished {
        self.spawn(args).finish()
    }
}
