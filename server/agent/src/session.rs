//! The state of one conversation.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use tandem_model::Model;
use tandem_policy::Rule;

use crate::checks::Checks;
use crate::compaction::NoteTaker;
use crate::conversation::{Conversation, Record};
use crate::cost::Tab;
use crate::event::Events;
use crate::hooks::Running;
use crate::lock;
use crate::ports::Log;
use crate::services::Services;
use crate::tasks::Tasks;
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
    pub hooks: Running,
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
    /// It works for another conversation, out of sight, and can ask no one.
    Helper(Arc<Helper>),
}

pub(crate) struct Helper {
    pub parent: Arc<Session>,
    pub model: Arc<dyn Model>,
    pub tools: &'static [&'static str],
    pub most_replies: u32,
}

impl Session {
    pub fn new(
        services: &Services,
        log: Arc<dyn Log>,
        conversation: Conversation,
        origin: Origin,
    ) -> Arc<Self> {
        let (events, commands_run) = match &origin {
            Origin::Helper(helper) => (Events::unheard(), helper.parent.commands_run.clone()),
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
            hooks: Running::default(),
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
