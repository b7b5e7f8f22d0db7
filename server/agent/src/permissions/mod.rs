//! What the agent may do just now: the mode, the rules and the folder's trust.

pub mod auto;
pub mod command;
mod reload;
mod rules;
pub mod trust;

use std::sync::Arc;

use tandem_policy::{
    Call, Effect, Judgement, Mode, Policy, Rank, Rule, Screen, Source, Surroundings, Verdict,
};

use crate::crew::role;
use crate::mcp::aliases;
use crate::services::Services;
use crate::session::Session;
use crate::{lock, worktree};
pub use reload::{recheck_trust, refresh};
pub use rules::{Rules, offer_always, remember};
pub use trust::TrustQuestion;

#[derive(Clone, Copy)]
pub struct Modes {
    now: Mode,
    /// What an approved plan goes back to.
    pub before_plan: Mode,
}

impl Modes {
    pub fn new(now: Mode) -> Self {
        Self { now, before_plan: Mode::Default }
    }

    pub fn enter(&mut self, mode: Mode) {
        if mode == Mode::Plan && self.now != Mode::Plan {
            self.before_plan = self.now;
        }
        self.now = mode;
    }
}

impl Services {
    pub fn mode(&self) -> Mode {
        let mode = lock(&self.modes).now;
        let is_forbidden = mode == Mode::BypassPermissions && self.settings().forbids_bypass;
        if is_forbidden { Mode::Default } else { mode }
    }

    pub fn set_mode(&self, mode: Mode) -> Result<(), String> {
        if mode == Mode::BypassPermissions && self.settings().forbids_bypass {
            return Err(format!("{mode} is switched off by disableBypassPermissionsMode."));
        }
        lock(&self.modes).enter(mode);
        self.send_status();
        Ok(())
    }

    pub fn policy(&self) -> Policy {
        let settings = self.settings();
        let mut policy = Policy {
            mode: self.mode(),
            roots: [self.workspace.roots(), settings.additional_folders.clone()].concat(),
            home: self.ports.machine.home(),
            rules: settings.rules.clone(),
            protected: settings.own_files.clone(),
            secrets: settings.secret_files.clone(),
            sandboxes_all: settings.sandbox.is_enabled,
            sandbox_writable: settings.sandbox.writable.clone(),
            ..Policy::default()
        };
        policy.memory = crate::memory::folder(self);
        policy.readable.extend(policy.memory.clone());
        if let Some(session) = self.session() {
            let own = lock(&session.rules);
            policy.rules.extend(own.iter().filter(|rule| rules::counts(rule, &settings)).cloned());
            policy.readable.push(session.log.output_folder());
            session.skills.add_to(&mut policy);
            policy.plan_file = lock(&session.conversation).plan_file.clone();
            for tree in worktree::all(&session) {
                policy.readable.push(tree.path.clone());
                policy.copies.push((tree.path, tree.original));
            }
        }
        policy
    }

    pub fn screen(&self) -> Screen {
        self.policy().screen()
    }

    pub async fn judge(&self, call: &Call) -> Judgement {
        let aliases = aliases::of(self, self.session().as_deref(), call);
        self.consult(call, move |policy, call, at| aliases::judge(policy, call, &aliases, at)).await
    }

    /// What the roles above and in a conversation leave of the mode, for a call or in general.
    pub fn mode_for(&self, session: &Session, call: Option<&Call>) -> Mode {
        let looks =
            |effect: &Effect| matches!(effect, Effect::Read(_) | Effect::Reach(_) | Effect::Search);
        let only_looks = call.is_some_and(|call| call.effects.iter().all(looks));
        let limit = |session: &Session| match session.agent() {
            Some(member) if member.is_planning() => Some(Mode::Plan),
            _ => session.role()?.mode,
        };
        // An agent that may only read, reads as freely as its parent.
        let limits =
            session.lineage().filter_map(limit).filter(|mode| !(only_looks && *mode == Mode::Plan));
        limits.fold(self.mode(), |above, own| match (above, own) {
            // Each lets through something that the other would ask about.
            (Mode::Auto, Mode::AcceptEdits) => Mode::Default,
            _ => above.min(own),
        })
    }

    /// Whether a conversation may put anything to the person. The mode that is left does not tell,
    /// since `plan` is the stricter one and yet asks.
    pub fn may_ask(&self, session: &Session) -> bool {
        let mut modes = session.lineage().filter_map(|own| own.role()?.mode).chain([self.mode()]);
        !session.is_out_of_sight() && modes.all(|mode| mode != Mode::DontAsk)
    }

    /// With what only a helper has in force.
    pub fn policy_for(&self, session: &Session) -> Policy {
        let mut policy = self.policy();
        for helper in session.lineage().filter(|session| session.helper().is_some()) {
            helper.skills.add_to(&mut policy);
            policy.plan_file = None;
        }
        if let Some(tree) = worktree::current(session) {
            let project = self.workspace.root();
            // The project stays a root, so that its rules and secrets hold as before.
            policy.roots.insert(0, tree.counterpart(&project));
            policy.off_limits = Some(project);
        }
        if let Some(anchor) = role::scratch(self, session) {
            let source = Source { rank: Rank::Conversation, file: None, anchor };
            policy.rules.extend(Rule::parse("Edit(/**)", Verdict::Allow, source));
        }
        policy
    }

    pub async fn judge_for(&self, session: &Session, call: &Call) -> Judgement {
        let policy =
            Policy { mode: self.mode_for(session, Some(call)), ..self.policy_for(session) };
        let aliases = aliases::of(self, Some(session), call);
        self.ask(policy, call, move |policy, call, at| aliases::judge(policy, call, &aliases, at))
            .await
    }

    pub async fn consult<T: Send + 'static>(
        &self,
        call: &Call,
        question: impl FnOnce(&Policy, &Call, &dyn Surroundings) -> T + Send + 'static,
    ) -> T {
        self.ask(self.policy(), call, question).await
    }

    /// A command may take a walk or a run of git to judge, so that happens off the async threads.
    async fn ask<T: Send + 'static>(
        &self,
        policy: Policy,
        call: &Call,
        question: impl FnOnce(&Policy, &Call, &dyn Surroundings) -> T + Send + 'static,
    ) -> T {
        let surroundings = Arc::clone(&self.ports.surroundings);
        if !call.effects.iter().any(|effect| matches!(effect, Effect::Run(_))) {
            return question(&policy, call, surroundings.as_ref());
        }
        let call = call.clone();
        crate::off_thread(move || question(&policy, &call, surroundings.as_ref())).await
    }
}
