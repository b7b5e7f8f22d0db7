//! What skills have done to one conversation.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use tandem_model::{Block, Effort, Model};
use tandem_policy::{Policy, Rule, Verdict};

use super::definition::Skill;
use super::folders;
use super::powers::{Powers, SkillHook};
use crate::conversation::Record;
use crate::hooks::Hook;
use crate::session::Origin;
use crate::turn::Turn;
use crate::{lock, tools};

#[derive(Default)]
pub struct State {
    turn: Mutex<ForTurn>,
    /// The files that the model has read or edited, before compactions too.
    touched: Mutex<BTreeSet<PathBuf>>,
    /// The folders of skills in use, whose instructions outlive the turn and refer to files there.
    readable: Mutex<BTreeSet<PathBuf>>,
}

#[derive(Default)]
struct ForTurn {
    rules: Vec<Rule>,
    hooks: Vec<SkillHook>,
    model: Option<Arc<dyn Model>>,
    effort: Option<Effort>,
    /// Instructions that wait for the results of their reply's calls.
    called: Vec<Record>,
    has_looked: bool,
    /// Those whose `paths` no touched file has matched.
    waiting: Vec<Arc<Skill>>,
}

impl State {
    pub fn enforce(&self, powers: Powers, model: Option<Arc<dyn Model>>) {
        let turn = &mut *lock(&self.turn);
        turn.rules.extend(powers.allow.into_iter().chain(powers.deny));
        turn.hooks.extend(powers.hooks);
        turn.model = model.or(turn.model.take());
        turn.effort = powers.effort.or(turn.effort);
    }

    pub(super) fn open_folder(&self, folder: PathBuf) {
        lock(&self.readable).insert(folder);
    }

    pub fn end_turn(&self) {
        *lock(&self.turn) = ForTurn::default();
    }

    pub fn add_to(&self, policy: &mut Policy) {
        policy.rules.extend(lock(&self.turn).rules.iter().cloned());
        policy.readable.extend(lock(&self.readable).iter().cloned());
    }

    /// What an agent that is started now must keep to, also when this turn is over.
    pub fn restrictions(&self) -> Powers {
        let turn = lock(&self.turn);
        let deny =
            turn.rules.iter().filter(|rule| rule.verdict() == Verdict::Deny).cloned().collect();
        Powers { deny, hooks: turn.hooks.clone(), ..Powers::default() }
    }

    pub fn model(&self) -> Option<Arc<dyn Model>> {
        lock(&self.turn).model.clone()
    }

    pub fn effort(&self) -> Option<Effort> {
        lock(&self.turn).effort
    }

    pub fn hooks(&self) -> Vec<Hook> {
        lock(&self.turn).hooks.iter().map(|own| own.hook.clone()).collect()
    }

    /// These hooks are about to run.
    pub fn spend(&self, due: &[Hook]) {
        let is_due =
            |own: &Hook| due.iter().any(|h| h.event == own.event && h.config == own.config);
        lock(&self.turn).hooks.retain(|own| !(own.runs_once && is_due(&own.hook)));
    }

    pub(super) fn note_called(&self, instructions: Record) {
        lock(&self.turn).called.push(instructions);
    }

    pub(super) fn take_called(&self) -> Vec<Record> {
        std::mem::take(&mut lock(&self.turn).called)
    }

    pub(super) fn touched(&self) -> BTreeSet<PathBuf> {
        lock(&self.touched).clone()
    }

    pub(super) fn note_waiting(&self, skills: Vec<Arc<Skill>>) {
        lock(&self.turn).waiting = skills;
    }

    /// Whether there may be new skills: at a turn's start, and when one of `files` leads to some.
    pub(super) fn look_around(&self, turn: &Turn, mut files: Vec<PathBuf>) -> bool {
        let is_first = !std::mem::replace(&mut lock(&self.turn).has_looked, true);
        if is_first && matches!(turn.session.origin, Origin::Resume) {
            files.extend(named_in_history(turn));
        }
        files.retain(|file| lock(&self.touched).insert(file.clone()));
        let roots = turn.services.workspace.roots();
        is_first
            || lock(&self.turn).waiting.iter().any(|skill| skill.is_relevant(&roots, &files))
            || folders::are_near(&turn.services, &files)
    }
}

fn named_in_history(turn: &Turn) -> BTreeSet<PathBuf> {
    let messages = lock(&turn.session.conversation).history.messages.clone();
    let calls = messages.iter().flat_map(|message| &message.blocks).filter_map(Block::call);
    let named = calls.filter_map(|call| {
        let arguments = tools::arguments(call).ok()?;
        turn.services.workspace.resolve(arguments.get("file_path")?.as_str()?).ok()
    });
    named.collect()
}
