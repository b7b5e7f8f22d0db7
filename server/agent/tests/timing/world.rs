//! Every port in memory, for tests on a paused clock.

use std::collections::{BTreeMap, VecDeque};
use std::future::pending;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;
use tandem_agent::conversation::Record;
use tandem_agent::ports::configuration::*;
use tandem_agent::ports::hooks::*;
use tandem_agent::ports::language::*;
use tandem_agent::ports::tracker::{Tracked, Tracker};
use tandem_agent::ports::*;
use tandem_agent::workspace::{Habits, Snapshot, TextChange};
use tandem_agent::*;
use tandem_model::*;
use tandem_policy::{Confinement, Rank, Screen, Surroundings};
use tandem_text::{ChangeSet, Unit};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

pub const READ_TIME: Duration = Duration::from_secs(1);

/// A reply's calls, and how long it streams on after them.
pub type Step = Result<(Vec<(&'static str, Value)>, Duration), ErrorKind>;

#[derive(Clone, Copy)]
pub enum EditorHabit {
    /// The person types just before each edit arrives.
    AlwaysStale,
    /// Asks the person for this long, is then stale once, and then applies it.
    Confirms(Duration),
    /// Says yes at once, and shows the edit after this long.
    Lags(Duration),
    /// Neither answers an edit nor shows it.
    Mute,
    /// Shows an edit, and answers nothing.
    MutePlugin,
}

#[derive(Default)]
pub struct World {
    pub script: Mutex<VecDeque<Step>>,
    pub files: Mutex<BTreeMap<PathBuf, Vec<u8>>>,
    pub habit: Mutex<Option<EditorHabit>>,
    /// The history of the last request.
    pub sent: Mutex<Vec<Message>>,
    /// The use of a port that panics, once.
    pub bug: Mutex<Option<&'static str>>,
    pub calls: Mutex<Vec<&'static str>>,
    agent: OnceLock<Weak<Agent>>,
    me: Weak<Self>,
    midnight: OnceLock<Instant>,
}

impl World {
    fn enter(&self, port: &'static str) {
        lock(&self.calls).push(port);
        assert!(lock(&self.bug).take_if(|bug| *bug == port).is_none(), "a bug in {port}");
    }
}

pub struct Run {
    pub notices: Vec<String>,
    pub world: Arc<World>,
    pub agent: Arc<Agent>,
    events: UnboundedReceiver<Event>,
}

impl Run {
    pub fn new(script: impl IntoIterator<Item = Step>) -> Self {
        let script = Mutex::new(script.into_iter().collect());
        let world = Arc::new_cyclic(|me| World { script, me: me.clone(), ..World::default() });
        let ports = Ports {
            disk: world.clone(),
            mcp: Arc::new(crate::no_mcp::NoServers),
            new_mcp: Arc::new(|| Arc::new(crate::no_mcp::NoServers)),
            web: Arc::new(crate::no_web::NoWeb),
            remotes: Arc::new(crate::no_remote::Silent),
            search: world.clone(),
            shell: world.clone(),
            pdf: Arc::new(crate::no_pdf::NoPdf),
            store: world.clone(),
            machine: world.clone(),
            configuration: world.clone(),
            hooks: world.clone(),
            surroundings: world.clone(),
            tracker: world.clone(),
            syntax: world.clone(),
            language_servers: world.clone(),
            editor: Some(world.clone()),
        };
        let settings =
            Settings { mode: "bypassPermissions".parse().unwrap(), ..Settings::default() };
        let setup = Setup {
            ports,
            roots: vec!["/p".into()],
            loaded: Loaded { settings, problems: Vec::new() },
            limits: Limits::default(),
        };
        let (agent, events) = Agent::start(setup);
        let agent = Arc::new(agent);
        world.agent.get_or_init(|| Arc::downgrade(&agent));
        Self { world, agent, events, notices: Vec::new() }
    }

    pub fn file(&self, name: &str, text: &str) {
        lock(&self.world.files).insert(Path::new("/p").join(name), text.into());
    }

    pub async fn open(&self, name: &str, text: &str, habit: EditorHabit) {
        self.file(name, text);
        *lock(&self.world.habit) = Some(habit);
        let habits = Habits { unit: Unit::Utf8, stray_cr_is_text: false };
        self.agent.workspace().open(name, Path::new("/p").join(name), 1, text, habits).await;
    }

    /// Runs a turn, and returns how it ended and how long it took.
    pub async fn turn(&mut self) -> (Reason, Duration) {
        let started = Instant::now();
        self.agent.submit(Prompt::new("go"));
        (self.next_ending().await, started.elapsed())
    }

    pub async fn next_ending(&mut self) -> Reason {
        loop {
            match self.events.recv().await.unwrap() {
                Event::TurnEnded(ending) => return ending.reason,
                Event::Notice { text, .. } => self.notices.push(text),
                _ => {}
            }
        }
    }

    pub fn results(&self) -> Vec<ToolResult> {
        let blocks = lock(&self.world.sent).clone().into_iter().flat_map(|message| message.blocks);
        blocks
            .filter_map(|block| if let Block::Result(one) = block { Some(one) } else { None })
            .collect()
    }

    /// All that the model has been told, results and notes alike.
    pub fn told(&self) -> String {
        let sent = lock(&self.world.sent);
        let text = |block: &Block| match block {
            Block::Result(result) => Some(result.content.clone()),
            other => other.text().map(str::to_owned),
        };
        sent.iter()
            .flat_map(|message| &message.blocks)
            .filter_map(text)
            .collect::<Vec<_>>()
            .join("\n")
    }
}

#[async_trait]
impl Model for World {
    fn name(&self) -> &str {
        "test/model"
    }

    fn profile(&self) -> &Profile {
        &Profile::CAUTIOUS
    }

    async fn reply(
        &self,
        request: Request<'_>,
        on_delta: OnDelta<'_>,
    ) -> Result<Reply, ModelError> {
        *lock(&self.sent) = request.messages.to_vec();
        let step = lock(&self.script).pop_front().unwrap_or(Ok((Vec::new(), Duration::ZERO)));
        let (calls, rest) = step.map_err(|kind| ModelError::new(kind, "It failed."))?;
        let mut blocks = vec![Block::Text { text: "Well.".to_owned() }];
        for (name, arguments) in calls {
            let call = ToolCall {
                name: name.into(),
                arguments: arguments.to_string(),
                ..ToolCall::default()
            };
            on_delta(Delta::Call(call.clone()));
            blocks.push(Block::Call(call));
        }
        sleep(rest).await;
        Ok(Reply { blocks, ..Reply::default() })
    }
}

#[async_trait]
impl Editor for World {
    async fn apply(&self, buffer: &Snapshot, changes: &ChangeSet) -> Result<(), String> {
        let (agent, buffer) = (self.agent.get().unwrap().upgrade().unwrap(), buffer.clone());
        let (old, habit) = (buffer.text.to_string(), lock(&self.habit).unwrap());
        let show = move |text| {
            let change = TextChange { range: None, text };
            agent.workspace().buffers.change(&buffer.id, buffer.version + 1, vec![change]);
        };
        let wait = match habit {
            EditorHabit::AlwaysStale => Duration::from_millis(100),
            EditorHabit::Confirms(wait) => {
                *lock(&self.habit) = Some(EditorHabit::Lags(Duration::ZERO));
                wait
            }
            EditorHabit::Mute => pending().await,
            EditorHabit::MutePlugin => {
                show(changes.apply(&old));
                return pending().await;
            }
            EditorHabit::Lags(lag) => {
                let new = changes.apply(&old);
                tokio::spawn(async move {
                    sleep(lag).await;
                    show(new);
                });
                return Ok(());
            }
        };
        sleep(wait).await;
        show(old + "typed\n");
        Err("stale".to_owned())
    }

    fn has_plugin(&self) -> bool {
        matches!(*lock(&self.habit), Some(EditorHabit::MutePlugin))
    }

    async fn save(&self, _: &Snapshot) -> Result<(), String> {
        pending().await
    }

    async fn reload(&self, _: &Snapshot) -> Result<(), String> {
        pending().await
    }
}

#[async_trait]
impl Disk for World {
    fn resolve(&self, base: &Path, path: &Path) -> io::Result<PathBuf> {
        Ok(base.join(path))
    }

    async fn read(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        if path.ends_with("a") {
            self.enter("read");
        }
        if path.extension().is_some_and(|extension| extension == "slow") {
            sleep(READ_TIME).await;
        }
        Ok(lock(&self.files).get(path).cloned())
    }

    async fn list(&self, _: &Path) -> io::Result<Vec<String>> {
        Ok(Vec::new())
    }

    async fn write(&self, path: &Path, bytes: Vec<u8>) -> io::Result<()> {
        self.enter("write");
        lock(&self.files).insert(path.to_owned(), bytes);
        Ok(())
    }

    async fn remove(&self, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn create(&self, _: &Path) -> io::Result<Box<dyn io::Write + Send>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn stamp(&self, _: &Path) -> Option<u64> {
        None
    }

    fn mode(&self, _: &Path) -> Option<u32> {
        None
    }

    fn set_mode(&self, _: &Path, _: u32) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// Runs until it is stopped.
struct Endless(CancellationToken);

impl Shell for World {
    fn start(
        &self,
        _: &str,
        _: &Path,
        _: Option<&Confinement>,
        _: PathBuf,
    ) -> io::Result<Arc<dyn Job>> {
        self.enter("start");
        Ok(Arc::new(Endless(CancellationToken::new())))
    }
}

#[async_trait]
impl Job for Endless {
    async fn wait(&self) -> Exit {
        self.0.cancelled().await;
        self.exit().unwrap()
    }

    fn exit(&self) -> Option<Exit> {
        self.0.is_cancelled().then_some(Exit { status: ExitStatus::Signal(15), folder: None })
    }

    async fn stop(&self) {
        self.0.cancel();
    }

    fn take_output(&self) -> String {
        String::new()
    }

    async fn output_grows(&self) {
        pending().await
    }

    fn take_live_output(&self) -> String {
        String::new()
    }
}

#[async_trait]
impl Machine for World {
    async fn offers(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    fn model(&self, _: Option<&str>) -> Result<Arc<dyn Model>, String> {
        Ok(self.me.upgrade().unwrap())
    }

    fn models(&self) -> Vec<String> {
        Vec::new()
    }

    fn home(&self) -> PathBuf {
        "/home".into()
    }

    fn now_ms(&self) -> u64 {
        0
    }

    fn platform(&self) -> String {
        "test".to_owned()
    }

    /// Midnight, when it is first asked.
    fn now(&self) -> jiff::ZonedDateTime {
        let passed = self.midnight.get_or_init(Instant::now).elapsed();
        jiff::Timestamp::UNIX_EPOCH
            .to_zoned_datetime(jiff::tz::TimeZone::UTC)
            .saturating_add(passed)
    }

    async fn git(&self, _: &Path, _: &[&str]) -> Result<Vec<u8>, String> {
        Err("there is no git".to_owned())
    }

    async fn git_snapshot(&self, _: &Path) -> Option<String> {
        None
    }
}

// The ports below play little part in these tests.

impl Configuration for World {
    fn save_model(&self, _: &str) -> Result<(), String> {
        Ok(())
    }

    fn changed(&self) -> Vec<ChangedFile> {
        Vec::new()
    }

    fn reload(&self, _: &[ChangedFile]) -> Loaded {
        unreachable!("nothing changes")
    }

    fn save_rules(&self, _: Rank, _: &[String]) -> Result<(), String> {
        unreachable!("nothing asks")
    }

    fn mcp_server(
        &self,
        _: &str,
        _: &Value,
        _: &Path,
    ) -> Result<tandem_agent::ports::mcp::Config, String> {
        unreachable!("no agent has one")
    }

    fn trust(&self, _: &str) -> Result<(), String> {
        unreachable!("nothing asks")
    }

    fn note_edit(&self, _: &Path, _: &str, _: &str) {}
}

#[async_trait]
impl HookRunner for World {
    async fn run(&self, _: Program<'_>) -> io::Result<Finished> {
        unreachable!("there are no hooks")
    }

    async fn post(&self, _: Post<'_>) -> io::Result<String> {
        unreachable!("there are no hooks")
    }
}

impl Surroundings for World {
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        if path.ends_with("a") {
            self.enter("surroundings");
        }
        Some(path.to_owned())
    }

    fn exists(&self, _: &Path) -> bool {
        false
    }

    fn list(&self, _: &Path) -> Option<Vec<String>> {
        None
    }

    fn hidden_under(&self, _: &Path, _: &Screen) -> Option<Vec<PathBuf>> {
        Some(Vec::new())
    }

    fn git_runs_untrusted(&self, _: &Path) -> bool {
        false
    }

    fn git(&self, _: &Path, _: &[String]) -> Option<String> {
        None
    }

    fn can_confine(&self) -> Result<(), String> {
        Ok(())
    }
}

impl Store for World {
    fn create(&self) -> io::Result<Arc<dyn Log>> {
        Ok(self.me.upgrade().unwrap())
    }

    fn open(&self, _: &str) -> io::Result<Arc<dyn Log>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn fork(&self, _: &str) -> io::Result<String> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn list(&self) -> io::Result<Vec<Listed>> {
        Ok(Vec::new())
    }

    fn prompts(&self, _: &str) -> String {
        String::new()
    }

    fn reviews(&self, _: Option<&Path>) -> Vec<StoredReview> {
        Vec::new()
    }

    fn store_review(&self, _: &Path, _: Option<&StoredReview>) -> io::Result<()> {
        Ok(())
    }

    fn skill_usage_file(&self) -> PathBuf {
        "/skills.json".into()
    }

    fn plans_folder(&self) -> PathBuf {
        "/plans".into()
    }

    fn memory_folder(&self, _: Option<&Path>) -> PathBuf {
        "/memory".into()
    }

    fn memory_files(&self, _: &Path) -> Vec<tandem_agent::ports::MemoryFile> {
        Vec::new()
    }

    fn memory_text(&self, _: &Path) -> io::Result<String> {
        Err(io::ErrorKind::NotFound.into())
    }

    fn holds(&self, _: &Path) -> bool {
        false
    }
}

impl Log for World {
    fn id(&self) -> &str {
        "test"
    }

    fn path(&self) -> PathBuf {
        "/log".into()
    }

    fn branch(&self, _: &str, _: bool) -> io::Result<Arc<dyn Log>> {
        Ok(self.me.upgrade().unwrap())
    }

    fn branch_path(&self, id: &str) -> PathBuf {
        id.into()
    }

    fn output_folder(&self) -> PathBuf {
        "/output".into()
    }

    fn replay(&self, _: &mut dyn FnMut(Record)) -> io::Result<usize> {
        Ok(0)
    }

    fn append(&self, record: &Record) -> io::Result<()> {
        if let Record::Todos { .. } = record {
            self.enter("append todos");
        }
        Ok(())
    }

    fn keep(&self, _: &[u8]) -> io::Result<String> {
        Ok(String::new())
    }

    fn kept(&self, _: &str) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[async_trait]
impl Search for World {
    async fn files(&self, _: Scope) -> io::Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }

    async fn names(&self, _: &Path) -> Arc<str> {
        Arc::default()
    }

    async fn grep(&self, _: Scope, _: Pattern) -> io::Result<Vec<(PathBuf, FileMatches)>> {
        self.enter("grep");
        Ok(lock(&self.files).keys().map(|path| (path.clone(), FileMatches::default())).collect())
    }
}

#[async_trait]
impl Tracker for World {
    fn prepare(&self, _: &[PathBuf]) {}

    async fn catch_up(&self, _: &[PathBuf]) -> Vec<PathBuf> {
        Vec::new()
    }

    async fn changes(&self, _: &[PathBuf], _: Arc<dyn Log>) -> Tracked {
        Tracked::default()
    }
}

#[async_trait]
impl Syntax for World {
    async fn errors(&self, _: &Source) -> Option<Vec<Problem>> {
        None
    }

    async fn outline(&self, source: &Source) -> Option<Vec<Symbol>> {
        let name = source.text.strip_prefix("fn ")?.to_owned();
        Some(vec![Symbol { name, depth: 0, line: 0, lines: 0..1 }])
    }
}

#[async_trait]
impl LanguageServers for World {
    fn may_check(&self, path: &Path) -> bool {
        path.ends_with("a.checked")
    }

    fn following(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn sync(&self, _: Vec<Source>, _: Vec<PathBuf>) {}

    async fn check(&self, paths: &[PathBuf]) -> Checked {
        if !paths.is_empty() {
            self.enter("check");
        }
        Checked::default()
    }

    async fn ask(&self, _: &Source, _: Query) -> Result<Found, String> {
        Err("There is no language server.".to_owned())
    }
}
