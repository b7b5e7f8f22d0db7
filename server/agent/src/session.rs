//! The state that the agent's parts share: [`Services`] for as long as it runs, and a [`Session`]
//! for each conversation.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use tandem_model::Model;
use tandem_policy::{Effect, Grant, Mode, Policy};

use crate::approvals::Approvals;
use crate::checks::Checks;
use crate::completion::FileList;
use crate::conversation::{Conversation, Record, view};
use crate::event::Events;
use crate::inbox::Inbox;
use crate::ports::{Log, Ports};
use crate::review::Review;
use crate::tasks::Tasks;
use crate::workspace::{Seen, Workspace};
use crate::{Event, Level, Limits, Reason, Settings, Setup, Status, count, lock};

pub(crate) struct Services {
    pub ports: Ports,
    pub settings: Settings,
    pub limits: Limits,
    pub events: Events,
    pub inbox: Inbox,
    pub approvals: Approvals,
    pub workspace: Workspace,
    pub review: Review,
    pub file_list: FileList,
    pub mode: Mutex<Mode>,
    /// The error says what to set.
    pub model: Mutex<Result<Arc<dyn Model>, String>>,
    session: Mutex<Option<Arc<Session>>>,
}

pub(crate) struct Session {
    pub log: Arc<dyn Log>,
    pub checks: Checks,
    pub conversation: Mutex<Conversation>,
    pub seen: Seen,
    pub tasks: Tasks,
    pub grants: Mutex<Vec<Grant>>,
    /// Where the last command ended, if it was not in the project's first folder.
    pub shell_folder: Mutex<Option<PathBuf>>,
    pub commands_run: AtomicUsize,
}

impl Services {
    pub fn new(Setup { ports, roots, settings, limits }: Setup, events: Events) -> Self {
        Self {
            inbox: Inbox::new(events.clone()),
            approvals: Approvals::new(events.clone()),
            workspace: Workspace::new(roots, &ports, events.clone()),
            review: Review::default(),
            file_list: FileList::default(),
            mode: Mutex::new(settings.mode),
            model: Mutex::new(ports.machine.model(settings.model.as_deref())),
            session: Mutex::default(),
            ports,
            settings,
            limits,
            events,
        }
    }

    pub fn session(&self) -> Option<Arc<Session>> {
        lock(&self.session).clone()
    }

    /// The open conversation, or a new one. Nothing is stored before the first prompt.
    pub fn session_or_new(&self) -> io::Result<Arc<Session>> {
        if let Some(session) = self.session() {
            return Ok(session);
        }
        let session = Session::new(self.ports.store.create()?, Conversation::default());
        Ok(lock(&self.session).insert(session).clone())
    }

    pub fn resume(&self, id: Option<&str>) -> Result<(), String> {
        let id = match id {
            Some(id) => id.to_owned(),
            None => {
                let listed = self.ports.store.list().map_err(|error| error.to_string())?;
                listed.into_iter().next().ok_or("This project has no conversation to continue.")?.id
            }
        };
        if self.session().is_some_and(|session| session.log.id() == id) {
            return Err(format!("Conversation {id} is already open."));
        }
        let load = |log: Arc<dyn Log>| Ok((view::load(log.as_ref(), &self.workspace)?, log));
        let opened = self.ports.store.open(&id).and_then(load);
        let (loaded, log) =
            opened.map_err(|error| format!("Cannot open conversation {id}: {error}"))?;
        let was_interrupted = loaded.conversation.is_in_turn();
        let (session, mut history) = (Session::new(log, loaded.conversation), loaded.history);
        if was_interrupted {
            let ending = Reason::Cancelled.because("Tandem was stopped during this turn.");
            session.record(Record::TurnEnded(ending.clone())).map_err(|error| error.to_string())?;
            history.push(Event::TurnEnded(ending));
        }
        self.events.send(Event::Conversation { id: Some(id), history });
        if loaded.damaged_records > 0 {
            let damaged = count(loaded.damaged_records, "damaged record");
            self.events.notice(Level::Warning, format!("Skipped {damaged} in the conversation."));
        }
        self.close_conversation();
        *lock(&self.session) = Some(session);
        self.send_status();
        Ok(())
    }

    /// Ends the conversation's background commands and lets go of its log.
    pub fn close_conversation(&self) {
        if let Some(session) = lock(&self.session).take() {
            session.tasks.clear();
        }
    }

    pub fn policy(&self, session: &Session) -> Policy {
        let (mode, grants) = (*lock(&self.mode), lock(&session.grants).clone());
        Policy { mode, roots: self.workspace.roots(), grants }
    }

    /// Stops asking about effects like these.
    pub fn always_allow(&self, session: &Session, effects: &[Effect]) {
        let mut policy = self.policy(session);
        for effect in effects {
            policy.grant(policy.suggest(effect));
        }
        (*lock(&self.mode), *lock(&session.grants)) = (policy.mode, policy.grants);
        self.send_status();
    }

    pub fn send_status(&self) {
        let model = lock(&self.model).clone().ok();
        let session = self.session();
        let totals = session.as_ref().map(|s| lock(&s.conversation).totals).unwrap_or_default();
        let mode = *lock(&self.mode);
        self.events.send(Event::Status(Status {
            mode,
            model: model.as_ref().map(|model| model.name().to_owned()),
            conversation: session.map(|session| session.log.id().to_owned()),
            context_tokens: totals.context_tokens,
            context_window: model.map_or(0, |model| model.profile().context_window),
            usage: totals.usage,
            cost_usd: (!totals.has_unpriced).then_some(totals.cost_usd),
        }));
    }
}

impl Session {
    fn new(log: Arc<dyn Log>, conversation: Conversation) -> Arc<Self> {
        Arc::new(Self {
            grants: Mutex::new(vec![Grant::ReadUnder(log.output_folder())]),
            commands_run: AtomicUsize::new(conversation.calls_made()),
            conversation: Mutex::new(conversation),
            seen: Seen::default(),
            checks: Checks::default(),
            tasks: Tasks::default(),
            shell_folder: Mutex::default(),
            log,
        })
    }

    /// The conversation takes the record even if the log cannot, so that it stays valid.
    pub fn record(&self, record: Record) -> io::Result<()> {
        let mut conversation = lock(&self.conversation);
        let stored = self.log.append(&record);
        conversation.apply(record);
        stored
    }
}
