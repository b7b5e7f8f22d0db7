//! One turn's work on the goal: judging it, and pausing when it gets nowhere or costs too much.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use tandem_model::ToolCall;
use tandem_text::{first_line, shorten};
use tokio::time::{Instant, timeout};

use super::Goal;
use super::command::store;
use crate::conversation::digest::without_middle;
use crate::prompt::texts::fill;
use crate::side_job::Ruling;
use crate::turn::Turn;
use crate::{Ending, Level, Reason, hooks, lock, pipeline};

const IDLE_ROUNDS: u32 = 3;
/// For a model that never stops, and so is never judged.
const FAILED_STEPS: u32 = 12;
const JUDGE_LIMIT: Duration = Duration::from_secs(120);
const CHECK_LIMIT: Duration = Duration::from_secs(1800);
const LONGEST_REASON: usize = 4000;

pub struct Pursuit {
    /// Time is counted up to here.
    counted: Instant,
    /// Of the goal that the counts below are about.
    condition: Option<String>,
    /// Progress is a call that succeeds and has not been made before.
    calls_made: HashSet<u64>,
    has_progressed: bool,
    idle_rounds: u32,
    failed_steps: u32,
}

pub enum Verdict {
    /// There is no goal, or it is met.
    MayStop,
    /// With a note for the model.
    GoOn(String),
    Paused(Ending),
}

impl Pursuit {
    pub fn new() -> Self {
        Self {
            counted: Instant::now(),
            condition: None,
            calls_made: HashSet::new(),
            has_progressed: false,
            idle_rounds: 0,
            failed_steps: 0,
        }
    }

    /// Notes a step whose calls have run. An ending means that the goal is now paused.
    pub fn step(&mut self, turn: &Turn, succeeded: &[&ToolCall]) -> Option<Ending> {
        let goal = self.goal(turn)?;
        for call in succeeded {
            let mut hasher = DefaultHasher::new();
            (&call.name, &call.arguments).hash(&mut hasher);
            self.has_progressed |= self.calls_made.insert(hasher.finish());
        }
        self.failed_steps = if succeeded.is_empty() { self.failed_steps + 1 } else { 0 };
        let why = goal.limit_reached().map(at_limit).or_else(|| {
            let is_stuck = self.failed_steps >= FAILED_STEPS;
            is_stuck.then(|| format!("every call has failed for {FAILED_STEPS} steps"))
        });
        Some(pause(turn, goal, &why?))
    }

    /// The agent would stop.
    pub async fn judge(&mut self, turn: &Turn) -> Verdict {
        let Some(judged) = self.goal(turn) else { return Verdict::MayStop };
        let ruling = rule(turn, &judged).await;
        // The person may have cleared, paused or replaced it meanwhile.
        let now = self.goal(turn).filter(|goal| goal.condition == judged.condition);
        let Some(mut goal) = now.filter(|_| !turn.cancel.is_cancelled()) else {
            return Verdict::MayStop;
        };
        goal.used.turns += 1;
        let ruling = match ruling {
            Ok(ruling) => ruling,
            Err(cause) => {
                return Verdict::Paused(pause(
                    turn,
                    goal,
                    &format!("it cannot be judged: {cause}"),
                ));
            }
        };
        let reason = without_middle(ruling.reason(), LONGEST_REASON);
        if ruling.ok {
            let text = format!("Goal met after {}: {reason}", goal.effort());
            turn.services.events.notice(Level::Info, text);
            let _ = store(&turn.services, None);
            return Verdict::MayStop;
        }
        goal.reason = Some(reason.clone());
        let has_progressed = std::mem::take(&mut self.has_progressed);
        self.idle_rounds = if has_progressed { 0 } else { self.idle_rounds + 1 };
        let idle = (self.idle_rounds >= IDLE_ROUNDS)
            .then(|| format!("it has made no progress for {IDLE_ROUNDS} rounds"));
        if let Some(why) = goal.limit_reached().map(at_limit).or(idle) {
            return Verdict::Paused(pause(turn, goal, &why));
        }
        let notice = format!("The goal is not met yet: {}", first_line(&reason, 300));
        turn.services.events.notice(Level::Info, notice);
        let note = fill(
            turn.services.texts().goal_unmet,
            [("goal", &goal.condition), ("reason", &reason)],
        );
        // If the log has failed, storing the note reports it.
        let _ = store(&turn.services, Some(goal));
        Verdict::GoOn(note)
    }

    /// Stores the time that has been used.
    pub fn end(&mut self, turn: &Turn) {
        if let Some(goal) = self.goal(turn) {
            let _ = store(&turn.services, Some(goal));
        }
    }

    /// The active goal, with its time brought up to date.
    fn goal(&mut self, turn: &Turn) -> Option<Goal> {
        let passed = std::mem::replace(&mut self.counted, Instant::now()).elapsed();
        let mut conversation = lock(&turn.session.conversation);
        let is_active =
            |goal: &&mut Goal| !goal.is_paused && !turn.services.settings().are_hooks_off;
        let goal = conversation.goal.as_mut().filter(is_active)?;
        if self.condition.as_ref() != Some(&goal.condition) {
            *self = Self { condition: Some(goal.condition.clone()), ..Self::new() };
        }
        goal.used.seconds += passed.as_secs_f64();
        Some(goal.clone())
    }
}

async fn rule(turn: &Turn, goal: &Goal) -> Result<Ruling, String> {
    let Turn { services, session, cancel, .. } = turn;
    let Some(check) = &goal.check else {
        let (instruction, question) =
            (services.texts().goal_judge, format!("The goal: {}", goal.condition));
        let ask = hooks::ask_model(services, session, None, instruction, question, true);
        let answer = cancel.run_until_cancelled(timeout(JUDGE_LIMIT, ask)).await;
        return answer.and_then(Result::ok).ok_or("the model did not answer in time")?;
    };
    let run = timeout(CHECK_LIMIT, hooks::run_program(services, session, check, None, &[], ""));
    let finished = pipeline::tracked(turn, check, cancel.run_until_cancelled(run)).await.flatten();
    let finished = finished.and_then(Result::ok).ok_or("the check did not end in time")?;
    let finished = finished.map_err(|error| error.to_string())?;
    let (ok, check) = (finished.code == Some(0), shorten(check, 200));
    let reason = match finished.code {
        Some(0) => format!("`{check}` succeeded."),
        Some(code) => format!(
            "`{check}` ended with exit code {code}.\n{}{}",
            finished.stdout, finished.stderr
        ),
        None => format!("`{check}` was killed.\n{}{}", finished.stdout, finished.stderr),
    };
    Ok(Ruling { ok, reason: Some(reason) })
}

fn at_limit(limit: String) -> String {
    format!("it has reached its limit of {limit}")
}

fn pause(turn: &Turn, goal: Goal, why: &str) -> Ending {
    let last =
        goal.reason.as_ref().map(|reason| format!(" Last reason: {}", first_line(reason, 300)));
    let text =
        format!("The goal is paused, as {why}. /goal resume goes on.{}", last.unwrap_or_default());
    let reason = goal.reason.clone().or(Some(why.to_owned()));
    let _ = store(&turn.services, Some(Goal { is_paused: true, reason, ..goal }));
    Reason::Stopped.because(text)
}
