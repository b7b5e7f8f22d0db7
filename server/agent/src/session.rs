//! The state of one conversation.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use tandem_model::Model;
use tandem_policy::Rule;

use crate::background::Tasks;
use crate::background::schedule::Schedule;
use crate::checks::Checks;
use crate::compaction::NoteTaker;
use crate::conversation::{Conversation, FileChange, Record};
use crate::cost::Tab;
use crate::crew::{Crew, Definition, Member, Tools, role, team};
use crate::event::Events;
use crate::hooks::Running;
use crate::inbox::Inbox;
use crate::ports::Log;
use crate::services::Services;
use crate::workspace::Seen;
use crate::{lock, worktree};

pub(crate) struct Session {
    pub origin: Origin,
    pub log: Arc<dyn Log>,
    /// For what is shown as part of this conversation.
    pub events: Events,
    pub checks: Checks,
    pub conversation: Mutex<Conversation>,
    pub tab: Tab,
    pub seen: Seen,
    /// These two are shared with its helpers.
    pub tasks: Arc<Tasks>,
    pub crew: Arc<Crew>,
    pub role: Mutex<Option<Arc<Definition>>>,
    pub schedule: Schedule,
    pub hooks: Running,
    pub skills: crate::skills::State,
    pub note_taker: NoteTaker,
    /// What refusals have shown of the models' windows, by name.
    pub windows: Mutex<HashMap<String, u64>>,
    /// The conversation's own.
    pub rules: Mutex<Vec<Rule>>,
    /// How many calls in a row have been denied, by tool.
    pub denials: Mutex<HashMap<String, u32>>,
    /// Where the last command ended, if it was not in the project's first folder.
    pub shell_folder: Mutex<Option<PathBuf>>,
    pub commands_run: Arc<AtomicUsize>,
}

#[derive(Clone)]
pub(crate) enum Origin {
    Startup,
    Resume,
    Clear,
    /// It works for another conversation.
    Helper(Arc<Helper>),
}

pub(crate) struct Helper {
    pub parent: Arc<Session>,
    pub model: Arc<dyn Model>,
    pub tools: Tools,
    pub most_replies: u32,
    /// With `None` it is out of sight, can ask no one, and sets off no hooks.
    pub agent: Option<Agent>,
}

/// A helper as the person and their hooks know it.
pub(crate) struct Agent {
    pub member: Arc<Member>,
    pub transcript: Arc<dyn Log>,
}

impl Session {
    pub fn new(
        services: &Services,
        log: Arc<dyn Log>,
        conversation: Conversation,
        origin: Origin,
    ) -> Arc<Self> {
        let (events, commands_run, tasks, crew) = match &origin {
            Origin::Helper(helper) => {
                let Helper { parent, agent, .. } = &**helper;
                let shown = agent.as_ref().map(|agent| services.events.of_agent(&agent.member));
                let events = shown.unwrap_or_else(Events::unheard);
                (events, parent.commands_run.clone(), parent.tasks.clone(), parent.crew.clone())
            }
            _ => {
                let commands_run = Arc::new(conversation.calls_made().into());
                (services.events.clone(), commands_run, Arc::default(), Arc::default())
            }
        };
        let rules = conversation.rules.iter().flat_map(|rules| rules.parse(services)).flatten();
        Arc::new(Self {
            rules: Mutex::new(rules.collect()),
            tab: Tab::new(&conversation),
            conversation: Mutex::new(conversation),
            seen: Seen::default(),
            checks: Checks::default(),
            role: Mutex::default(),
            schedule: Schedule::default(),
            hooks: Running::default(),
            skills: Default::default(),
            note_taker: NoteTaker::default(),
            windows: Mutex::default(),
            denials: Mutex::default(),
            shell_folder: Mutex::default(),
            commands_run,
            tasks,
            crew,
            events,
            origin,
            log,
        })
    }

    pub fn helper(&self) -> Option<&Helper> {
        if let Origin::Helper(helper) = &self.origin { Some(helper) } else { None }
    }

    pub fn agent(&self) -> Option<&Member> {
        Some(&self.helper()?.agent.as_ref()?.member)
    }

    pub fn role(&self) -> Option<Arc<Definition>> {
        lock(&self.role).clone()
    }

    pub fn inbox<'a>(&'a self, services: &'a Services) -> &'a Inbox {
        self.agent().map_or(&services.inbox, |member| &member.inbox)
    }

    pub fn is_out_of_sight(&self) -> bool {
        self.helper().is_some_and(|helper| helper.agent.is_none())
    }

    /// An agent has no tool that one above it lacks, but for a coordinator's workers.
    pub fn has_tool(&self, name: &str) -> bool {
        let fits = |session: &Self| session.role().is_none_or(|role| role.tools.has(name));
        let binds = |session: &&Self| !(self.is_out_of_sight() || role::is_coordinator(session));
        let mut agents = self.lineage().filter(binds);
        match self.helper() {
            None => name != "SendPlan" && fits(self),
            Some(helper) => {
                helper.tools.has(name) && (self.needs_for_team(name) || agents.all(fits))
            }
        }
    }

    /// Whether a tool is worth declaring here, though it is no everyday one.
    pub fn wants_declared(&self, name: &str) -> bool {
        self.needs_for_team(name) || self.role().is_some_and(|role| role.tools.names(name))
    }

    fn needs_for_team(&self, name: &str) -> bool {
        team::TOOLS.contains(&name) && self.agent().is_some_and(|own| own.badge.team.is_some())
    }

    /// Itself, and then each conversation that it works for.
    pub fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |own| own.helper().map(|helper| &*helper.parent))
    }

    /// The person's own conversation.
    pub fn root(&self) -> &Self {
        self.lineage().last().unwrap_or(self)
    }

    /// Where the next command starts.
    pub fn folder(&self, services: &Services) -> PathBuf {
        let moved_to = lock(&self.shell_folder).clone();
        moved_to.unwrap_or_else(|| self.home(services))
    }

    /// Where relative paths start: the project's first folder, or its like in a worktree.
    pub fn home(&self, services: &Services) -> PathBuf {
        let root = services.workspace.root();
        worktree::current(self).map(|tree| tree.counterpart(&root)).unwrap_or(root)
    }

    /// [`Self::record`], with an error for the person or the model.
    pub fn store(&self, record: Record) -> Result<(), String> {
        self.record(record).map_err(|error| format!("The conversation cannot be stored: {error}"))
    }

    /// The conversation takes the record even if the log cannot, so that it stays valid.
    pub fn record(&self, record: Record) -> io::Result<()> {
        let record = record.without_keys();
        let stored = match (self.helper(), &record) {
            (Some(Helper { parent, .. }), Record::Usage { model, usage, cost_usd, ms, .. }) => {
                let (model, usage, cost_usd, ms) = (model.clone(), *usage, *cost_usd, *ms);
                parent.record(Record::Usage { model, usage, cost_usd, ms, is_side_job: true })
            }
            (Some(Helper { parent, .. }), Record::Changed { files, uncovered }) => {
                let own = || self.agent().map(|member| member.badge.label().to_owned());
                // What it does in a worktree reaches the person's files only through review.
                let tree = worktree::current(self);
                let files = files.iter().filter(|file| {
                    tree.as_ref().is_none_or(|tree| !file.path.starts_with(&tree.path))
                });
                let sign = |file: &FileChange| FileChange {
                    by: file.by.clone().or_else(own),
                    ..file.clone()
                };
                parent.record(Record::Changed {
                    files: files.map(sign).collect(),
                    uncovered: uncovered.clone(),
                })
            }
            _ => Ok(()),
        };
        let log = match self.helper() {
            Some(helper) => helper.agent.as_ref().map(|agent| &agent.transcript),
            None => Some(&self.log),
        };
        let mut conversation = lock(&self.conversation);
        let stored = stored.and(log.map_or(Ok(()), |log| log.append(&record)));
        let is_usage = matches!(record, Record::Usage { .. });
        conversation.apply(record);
        self.agent()
            .filter(|_| is_usage)
            .inspect(|member| member.note_spent(conversation.totals.all));
        stored
    }
}
