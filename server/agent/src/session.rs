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
use crate::conversation::{Conversation, Record};
use crate::cost::Tab;
use crate::event::Events;
use crate::hooks::Running;
use crate::lock;
use crate::ports::Log;
use crate::services::Services;
use crate::workspace::Seen;

pub(crate) struct Session {
    pub origin: Origin,
    pub log: Arc<dyn Log>,
    /// For what is shown as part of this conversation.
    pub events: Events,
    pub checks: Checks,
    pub conversation: Mutex<Conversation>,
    pub tab: Tab,
    pub seen: Seen,
    pub tasks: Tasks,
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
    pub id: String,
    pub kind: String,
}

#[derive(Clone, Copy)]
pub(crate) enum Tools {
    Only(&'static [&'static str]),
    AllBut(&'static [&'static str]),
}

impl Tools {
    pub fn has(self, name: &str) -> bool {
        match self {
            Self::Only(names) => names.contains(&name),
            Self::AllBut(names) => !names.contains(&name),
        }
    }
}

impl Session {
    pub fn new(
        services: &Services,
        log: Arc<dyn Log>,
        conversation: Conversation,
        origin: Origin,
    ) -> Arc<Self> {
        let (events, commands_run) = match &origin {
            Origin::Helper(helper) => {
                let shown = helper.agent.as_ref().map(|agent| services.events.of_agent(&agent.id));
                (shown.unwrap_or_else(Events::unheard), helper.parent.commands_run.clone())
            }
            _ => (services.events.clone(), Arc::new(conversation.calls_made().into())),
        };
        let rules = conversation.rules.iter().flat_map(|rules| rules.parse(services)).flatten();
        Arc::new(Self {
            rules: Mutex::new(rules.collect()),
            tab: Tab::new(&conversation),
            conversation: Mutex::new(conversation),
            seen: Seen::default(),
            checks: Checks::default(),
            tasks: Tasks::default(),
            schedule: Schedule::default(),
            hooks: Running::default(),
            skills: Default::default(),
            note_taker: NoteTaker::default(),
            windows: Mutex::default(),
            denials: Mutex::default(),
            shell_folder: Mutex::default(),
            commands_run,
            events,
            origin,
            log,
        })
    }

    pub fn helper(&self) -> Option<&Helper> {
        if let Origin::Helper(helper) = &self.origin { Some(helper) } else { None }
    }

    pub fn agent(&self) -> Option<&Agent> {
        self.helper()?.agent.as_ref()
    }

    pub fn is_out_of_sight(&self) -> bool {
        self.helper().is_some_and(|helper| helper.agent.is_none())
    }

    pub fn has_tool(&self, name: &str) -> bool {
        self.helper().is_none_or(|helper| helper.tools.has(name))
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
        lock(&self.shell_folder).clone().unwrap_or_else(|| services.workspace.root())
    }

    /// The conversation takes the record even if the log cannot, so that it stays valid.
    pub fn record(&self, record: Record) -> io::Result<()> {
        let stored = match (self.helper(), &record) {
            (Some(Helper { parent, .. }), Record::Usage { model, usage, cost_usd, ms, .. }) => {
                let (model, usage, cost_usd, ms) = (model.clone(), *usage, *cost_usd, *ms);
                parent.record(Record::Usage { model, usage, cost_usd, ms, is_side_job: true })
            }
            (Some(Helper { parent, .. }), Record::Changed { .. }) => parent.record(record.clone()),
            _ => Ok(()),
        };
        let mut conversation = lock(&self.conversation);
        let stored = if self.helper().is_some() { stored } else { self.log.append(&record) };
        conversation.apply(record);
        stored
    }
}
