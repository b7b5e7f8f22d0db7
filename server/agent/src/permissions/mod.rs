//! What the agent may do just now: the mode, the rules and the folder's trust.

pub mod auto;
pub mod command;
mod reload;
mod rules;
pub mod trust;

use std::sync::Arc;

use tandem_policy::{Call, Effect, Judgement, Mode, Policy, Screen, Surroundings};

use crate::lock;
use crate::services::Services;
use crate::session::Session;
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
        }
        policy
    }

    pub fn screen(&self) -> Screen {
        self.policy().screen()
    }

    pub async fn judge(&self, call: &Call) -> Judgement {
        self.consult(call, |policy, call, surroundings| policy.judge(call, surroundings)).await
    }

    /// With the skills that only a helper has in force.
    pub async fn judge_for(&self, session: &Session, call: &Call) -> Judgement {
        let mut own = Policy::default();
        let helpers = session.lineage().filter(|session| session.helper().is_some());
        helpers.for_each(|helper| helper.skills.add_to(&mut own));
        if own.rules.is_empty() && own.readable.is_empty() {
            return self.judge(call).await;
        }
        self.consult(call, move |shared, call, surroundings| {
            let mut policy = shared.clone();
            policy.rules.extend(own.rules);
            policy.readable.extend(own.readable);
            policy.judge(call, surroundings)
        })
        .await
    }

    /// A command may take a walk or a run of git to judge, so that happens off the async threads.
    pub async fn consult<T: Send + 'static>(
        &self,
        call: &Call,
        question: impl FnOnce(&Policy, &Call, &dyn Surroundings) -> T + Send + 'static,
    ) -> T {
        let (policy, surroundings) = (self.policy(), Arc::clone(&self.ports.surroundings));
        if !call.effects.iter().any(|effect| matches!(effect, Effect::Run(_))) {
            return question(&policy, call, surroundings.as_ref());
        }
        let call = call.clone();
        crate::off_thread(move || question(&policy, &call, surroundings.as_ref())).await
    }
}
