//! What the agent's parts share for as long as it runs.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock};

use tandem_model::{Effort, Model};
use tandem_policy::{Mode, Screen};
use tokio::sync::Notify;

use crate::approvals::Approvals;
use crate::completion::Symbols;
use crate::conversation::{self, Conversation, Record};
use crate::event::Events;
use crate::inbox::Inbox;
use crate::memory::Library;
use crate::permissions::{Modes, TrustQuestion};
use crate::ports::{Log, Ports, Scope};
use crate::prompt::Warned;
use crate::prompt::instructions::Scopes;
use crate::prompt::texts::Texts;
use crate::review::Review;
use crate::session::{Origin, Session};
use crate::workspace::Workspace;
use crate::{AnswerSchema, Event, Level, Limits, Reason, Settings, Setup, Status, count, lock};

pub(crate) struct Services {
    pub ports: Ports,
    pub limits: Limits,
    pub events: Events,
    pub inbox: Inbox,
    pub approvals: Approvals,
    pub workspace: Workspace,
    pub review: Review,
    pub symbols: Symbols,
    pub warned: Warned,
    pub scopes: Scopes,
    pub skills: crate::skills::library::Library,
    pub memory: Library,
    pub settings: Mutex<Arc<Settings>>,
    /// Held while the settings are read again, so that no call slips by on the old ones.
    pub reloading: Arc<tokio::sync::Mutex<()>>,
    pub trust_question: TrustQuestion,
    pub modes: Mutex<Modes>,
    /// The error says what to set.
    pub model: Mutex<Result<Arc<dyn Model>, String>>,
    pub effort: Mutex<Option<Effort>>,
    /// The Setup hooks are to run before the next prompt.
    pub wants_setup: AtomicBool,
    /// What every turn's last reply must fit.
    pub answer_schema: OnceLock<Arc<AnswerSchema>>,
    /// Names and texts, from the command line.
    pub given_agents: OnceLock<Vec<(String, String)>>,
    /// The person's choice of an agent to talk to, or of none, until the next turn takes it up.
    pub next_role: Mutex<Option<Option<String>>>,
    pub background_changed: Arc<Notify>,
    /// With none open, how the next conversation will have come about.
    session: Mutex<Result<Arc<Session>, Origin>>,
}

impl Services {
    pub fn new(Setup { ports, roots, loaded, limits }: Setup, events: Events) -> Self {
        let settings = loaded.settings;
        loaded.problems.into_iter().for_each(|(level, text)| events.notice(level, text));
        Self {
            inbox: Inbox::new(events.clone()),
            approvals: Approvals::new(events.clone()),
            workspace: Workspace::new(roots, &ports, events.clone()),
            review: Review::default(),
            symbols: Symbols::default(),
            warned: Warned::default(),
            scopes: Scopes::default(),
            skills: Default::default(),
            memory: Library::default(),
            modes: Mutex::new(Modes::new(settings.mode)),
            model: Mutex::new(ports.machine.model(settings.model.as_deref())),
            effort: Mutex::new(settings.effort),
            settings: Mutex::new(Arc::new(settings)),
            reloading: Default::default(),
            trust_question: TrustQuestion::default(),
            wants_setup: AtomicBool::default(),
            answer_schema: OnceLock::new(),
            given_agents: OnceLock::new(),
            next_role: Mutex::default(),
            background_changed: Arc::default(),
            session: Mutex::new(Err(Origin::Startup)),
            ports,
            limits,
            events,
        }
    }

    pub fn settings(&self) -> Arc<Settings> {
        lock(&self.settings).clone()
    }

    /// The additional directory that holds a file from beyond the project's own folders.
    pub fn additional_folder_of(&self, path: &Path) -> Option<PathBuf> {
        let settings = self.settings();
        let holder = settings.additional_folders.iter().find(|folder| path.starts_with(folder));
        holder.filter(|_| !self.workspace.is_in_project(path)).cloned()
    }

    pub fn counts_as_project(&self, path: &Path) -> bool {
        self.workspace.is_in_project(path) || self.additional_folder_of(path).is_some()
    }

    pub fn texts(&self) -> &'static Texts {
        Texts::of(self.settings().prompt.language)
    }

    /// What a search that no one was asked about may look at.
    pub fn scope(&self, screen: Screen, root: PathBuf, glob: Option<String>) -> Scope {
        Scope { root, glob, overlay: self.workspace.overlay(), screen }
    }

    pub fn session(&self) -> Option<Arc<Session>> {
        lock(&self.session).clone().ok()
    }

    /// The open conversation, or a new one. Nothing is stored before the first prompt.
    pub fn session_or_new(&self) -> io::Result<Arc<Session>> {
        let mut open = lock(&self.session);
        let session = match open.clone() {
            Ok(session) => session,
            Err(origin) => {
                Session::new(self, self.ports.store.create()?, Conversation::default(), origin)
            }
        };
        *open = Ok(session.clone());
        Ok(session)
    }

    pub fn resume(self: &Arc<Self>, id: Option<&str>) -> Result<(), String> {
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
        let load =
            |log: Arc<dyn Log>| Ok((conversation::load(log.as_ref(), &self.workspace)?, log));
        let opened = self.ports.store.open(&id).and_then(load);
        let (loaded, log) =
            opened.map_err(|error| format!("Cannot open conversation {id}: {error}"))?;
        let was_interrupted = loaded.conversation.is_in_turn();
        let was_rewinding = loaded.conversation.is_in_rewind();
        let was_planning = loaded.conversation.is_planning;
        let session = Session::new(self, log, loaded.conversation, Origin::Resume);
        let mut history = loaded.history;
        if was_interrupted {
            let ending = Reason::Cancelled.because("Tandem was stopped during this turn.");
            session.record(Record::TurnEnded(ending.clone())).map_err(|error| error.to_string())?;
            history.push(Event::TurnEnded(ending));
        }
        self.events.send(Event::Conversation { id: Some(id), history });
        if was_rewinding {
            let advice = "The last undo or redo was cut short. Running it again finishes it.";
            self.events.notice(Level::Warning, advice);
        }
        if loaded.damaged_records > 0 {
            let damaged = count(loaded.damaged_records, "damaged record");
            self.events.notice(Level::Warning, format!("Skipped {damaged} in the conversation."));
        }
        self.close_conversation();
        *lock(&self.session) = Ok(session.clone());
        crate::crew::hire::restore(self, &session);
        crate::background::announce_again(self);
        if was_planning {
            lock(&self.modes).enter(Mode::Plan);
        }
        self.send_status();
        Ok(())
    }

    /// Ends the conversation's background work and lets go of its log.
    pub fn close_conversation(&self) {
        if let Ok(session) = std::mem::replace(&mut *lock(&self.session), Err(Origin::Clear)) {
            session.crew.close();
            self.inbox.drop_mail();
            session.tasks.clear();
            session.schedule.clear();
            session.hooks.end();
            session.note_taker.stop();
        }
    }

    pub fn send_status(&self) {
        let model = lock(&self.model).clone().ok();
        let session = self.session();
        let state = |session: &Arc<Session>| {
            let conversation = lock(&session.conversation);
            (
                conversation.totals.all,
                conversation.history.meter.tokens(),
                conversation.goal.clone(),
            )
        };
        let (totals, context_tokens, goal) = session.as_ref().map(state).unwrap_or_default();
        self.events.send(Event::Status(Status {
            mode: self.mode(),
            model: model.as_ref().map(|model| model.name().to_owned()),
            conversation: session.map(|session| session.log.id().to_owned()),
            context_tokens,
            effort: *lock(&self.effort),
            context_window: model.map_or(0, |model| model.profile().context_window),
            usage: totals.usage,
            cost_usd: (!totals.has_unpriced).then_some(totals.cost_usd),
            goal: goal.map(|goal| goal.state()),
        }));
    }
}
