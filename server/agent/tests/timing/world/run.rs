//! An agent in such a world, and what a test can see of it.

use super::*;

pub struct Run {
    pub notices: Vec<String>,
    /// The prompts that were shown in the conversation or handed back.
    pub prompts: Vec<String>,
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
            mcp: Arc::new(no_mcp::NoServers),
            new_mcp: Arc::new(|| Arc::new(no_mcp::NoServers)),
            web: Arc::new(no_web::NoWeb),
            remotes: Arc::new(crate::remote::Silent),
            search: world.clone(),
            shell: world.clone(),
            pdf: Arc::new(crate::pdf::Hanging),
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
        Self { world, agent, events, notices: Vec::new(), prompts: Vec::new() }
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
                Event::User { text, .. } | Event::Unsent { text } => self.prompts.push(text),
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
