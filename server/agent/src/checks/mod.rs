//! What an edit has broken or mended, told in its own result so that the model need not ask.
//!
//! Parsers answer at once. Language servers are asked once for a batch of edits and waited for
//! briefly; what comes later is told at the next step. Silence is never reported as clean.

mod asked;
mod findings;
mod servers;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use tandem_text::shorten;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use crate::ports::language::{Checked, Problem, Source};
use crate::services::Services;
use crate::tools::Outcome;
use crate::turn::Turn;
use crate::workspace::{Landed, Proposal};
use crate::{Level, lock};
pub(crate) use asked::{current, problems_at};
use findings::Findings;
use servers::{check, gaps, screened};
pub(crate) use servers::{name_roots, sync, warm_up};

/// The wait for a checker that has not been timed yet.
const FIRST_PATIENCE: Duration = Duration::from_millis(2500);
/// After that: three times what the last check took, within these bounds. A checker that ran out
/// of time gets the least, since its reports will come late anyway.
const PATIENCE: Range<Duration> = Duration::from_millis(1200)..Duration::from_secs(4);
/// For reports that are still out as the turn ends.
const LAST_WAIT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Checks(Mutex<State>);

#[derive(Default)]
struct State {
    /// Syntax findings of the edit that has just been made. `None` inside if it has no parser.
    syntax: Option<Option<Findings>>,
    /// The last text parsed, which the next edit is likely to start from.
    parsed: Option<(Source, Vec<Problem>)>,
    batch: Option<Batch>,
    /// Ends when the reports for `batch` are in.
    late: Option<AbortOnDropHandle<Checked>>,
    patience: Option<Duration>,
    /// What was said of the edit before, in the same reply.
    last_report: Option<String>,
}

/// Edits whose effect the language servers have yet to tell.
#[derive(Default, Clone)]
struct Batch {
    edited: BTreeSet<PathBuf>,
    /// The problems before the first of them, by file. A file that is absent had none.
    before: BTreeMap<PathBuf, Vec<Problem>>,
    /// Files for which that is not known.
    unknown: BTreeSet<PathBuf>,
    /// The same for all files that were not edited.
    knows_others: bool,
}

impl Checks {
    /// Notes the problems that are already there.
    pub async fn before_edit(&self, turn: &Turn, edits: &[Proposal]) {
        let servers = &turn.services.ports.language_servers;
        name_roots(&turn.services, None);
        let (batch, is_slow) = {
            let state = lock(&self.0);
            (state.batch.clone(), state.late.as_ref().is_some_and(|late| !late.is_finished()))
        };
        let is_new = |path: &PathBuf| {
            servers.may_check(path)
                && batch.as_ref().is_none_or(|batch| !batch.edited.contains(path))
        };
        if !edits.iter().any(|edit| is_new(&edit.file.path)) {
            return;
        }
        let existing =
            edits.iter().filter(|edit| edit.file.exists()).map(|edit| edit.file.path.clone());
        let paths: Vec<_> = existing.filter(is_new).collect();
        let checked = if is_slow { None } else { self.check(turn, &paths).await };
        let mut state = lock(&self.0);
        let batch = state
            .batch
            .get_or_insert_with(|| Batch { knows_others: checked.is_some(), ..Batch::default() });
        let mut checked =
            checked.unwrap_or_else(|| Checked { not_ready: paths.clone(), ..Checked::default() });
        batch.unknown.extend(checked.not_ready);
        if !batch.edited.is_empty() {
            // Other files may by now show what the batch's earlier edits did.
            checked.problems.retain(|path, _| paths.contains(path));
        }
        for (path, problems) in checked.problems {
            batch.before.entry(path).or_insert(problems);
        }
    }

    pub async fn after_edit(&self, turn: &Turn, landed: &[Landed]) {
        let ports = &turn.services.ports;
        let mut found: Option<Findings> = None;
        for Landed { proposal, after } in landed {
            let old = proposal.file.source();
            let new = Source { path: old.path.clone(), text: after.text.clone() };
            let known = lock(&self.0).parsed.take().filter(|(source, _)| *source == old);
            // One after the other, so that the second parse can reuse the first.
            let Some(now) = ports.syntax.errors(&new).await else { continue };
            let before = match known {
                Some((_, errors)) => errors,
                None => ports.syntax.errors(&old).await.unwrap_or_default(),
            };
            found.get_or_insert_default().compare(&new.path, &before, &now);
            lock(&self.0).parsed = Some((new, now));
        }
        let mut state = lock(&self.0);
        state.syntax = Some(found);
        let paths = landed.iter().map(|landed| landed.proposal.file.path.clone());
        for path in paths.filter(|path| ports.language_servers.may_check(path)) {
            state.late = None;
            state.batch.get_or_insert_default().edited.insert(path);
        }
    }

    /// Adds to a call's result what is known of the edits so far. With `more_edits` to come, the
    /// language servers are left for the last of them.
    pub async fn report(&self, turn: &Turn, outcome: &mut Outcome, more_edits: bool) {
        let (syntax, batch) = {
            let mut state = lock(&self.0);
            state.batch.take_if(|batch| batch.edited.is_empty());
            (state.syntax.take(), state.batch.clone().filter(|_| state.late.is_none()))
        };
        if syntax.is_none() && (batch.is_none() || more_edits) {
            lock(&self.0).last_report = None;
            return;
        }
        let has_parser = matches!(syntax, Some(Some(_)));
        let mut findings = syntax.flatten().unwrap_or_default();
        let remark = match batch {
            None if has_parser => "No checker beyond syntax.".to_owned(),
            None => "No checker for this file.".to_owned(),
            Some(_) if more_edits => "Diagnostics come with the last edit.".to_owned(),
            Some(batch) => match self.check(turn, &Vec::from_iter(batch.edited.clone())).await {
                Some(checked) => self.conclude(&turn.services, &checked, &mut findings),
                None => {
                    let (servers, paths) = (
                        turn.services.ports.language_servers.clone(),
                        Vec::from_iter(batch.edited),
                    );
                    let wait = tokio::spawn(async move { servers.check(&paths).await });
                    lock(&self.0).late = Some(AbortOnDropHandle::new(wait));
                    findings.is_not_ready = true;
                    "Diagnostics are not ready. You will be told when they are.".to_owned()
                }
            },
        };
        let text = findings.describe(&turn.services.workspace, has_parser, &remark);
        let last =
            std::mem::replace(&mut lock(&self.0).last_report, more_edits.then(|| text.clone()));
        if !more_edits || findings.has_errors() || last.as_ref() != Some(&text) {
            outcome.content += &format!("\n{text}");
        }
        outcome.summary += &findings.summary();
        outcome.is_clean_edit &= !findings.has_errors();
    }

    /// Reports that have come in since the last step.
    pub async fn news(&self, turn: &Turn) -> Option<String> {
        lock(&self.0).late.as_ref().filter(|late| late.is_finished())?;
        self.late_findings(turn, PATIENCE.start).await.map(|(text, _)| text)
    }

    /// As a turn ends, waits a little for reports that are still out. Returns them, and whether they
    /// hold new errors.
    pub async fn last_word(&self, turn: &Turn) -> Option<(String, bool)> {
        lock(&self.0).late.as_ref()?;
        let findings = self.late_findings(turn, LAST_WAIT).await;
        if findings.is_none() && !turn.cancel.is_cancelled() {
            let notice = "The language server has not reported on the last edits yet.";
            turn.services.events.notice(Level::Info, notice);
        }
        findings
    }

    pub fn clear(&self) {
        *lock(&self.0) = State::default();
    }

    /// Asks again rather than use the first answer, since the text may have changed meanwhile.
    async fn late_findings(&self, turn: &Turn, limit: Duration) -> Option<(String, bool)> {
        let (paths, first) = {
            let mut state = lock(&self.0);
            (
                Vec::from_iter(state.batch.as_ref()?.edited.clone()),
                state.late.take_if(|late| late.is_finished()),
            )
        };
        let gave_up = match first {
            Some(first) => first.await.ok().filter(|checked| !checked.not_ready.is_empty()),
            None => None,
        };
        let checked = match gave_up {
            Some(checked) => screened(turn, &paths, checked),
            None => turn.cancel.run_until_cancelled(check(turn, &paths, limit)).await??,
        };
        let mut findings = Findings::default();
        let remark = self.conclude(&turn.services, &checked, &mut findings);
        let text = findings.describe(&turn.services.workspace, false, &remark);
        Some((format!("Diagnostics for your earlier edits:\n{text}"), findings.has_errors()))
    }

    async fn check(&self, turn: &Turn, paths: &[PathBuf]) -> Option<Checked> {
        let (patience, started) =
            (lock(&self.0).patience.unwrap_or(FIRST_PATIENCE), Instant::now());
        let checked = turn.cancel.run_until_cancelled(check(turn, paths, patience)).await?;
        // An answer that was ready says nothing of how long the next will take.
        if started.elapsed() > Duration::from_millis(50) {
            let next = if checked.is_some() { started.elapsed() * 3 } else { Duration::ZERO };
            lock(&self.0).patience = Some(next.clamp(PATIENCE.start, PATIENCE.end));
        }
        checked
    }

    /// Ends the batch. Returns what must be said beside the findings.
    fn conclude(&self, services: &Services, checked: &Checked, findings: &mut Findings) -> String {
        let mut state = lock(&self.0);
        state.late = None;
        let Batch { edited, before, unknown, knows_others } =
            state.batch.take().unwrap_or_default();
        let (mut remarks, mut maybe_older) = (gaps(services, checked), Vec::new());
        findings.is_not_ready = !checked.not_ready.is_empty();
        for (path, now) in &checked.problems {
            let is_edited = edited.contains(path);
            let is_unknown = unknown.contains(path) || !(is_edited || knows_others);
            // With nothing to compare with, other files' warnings would be mostly noise.
            let now: Vec<_> =
                now.iter().filter(|p| p.is_error || is_edited || !is_unknown).cloned().collect();
            if is_unknown && !now.is_empty() {
                maybe_older.push(services.workspace.label(path));
            }
            findings.compare(path, before.get(path).map_or(&[], Vec::as_slice), &now);
            findings.is_checked |= is_edited;
        }
        if !maybe_older.is_empty() {
            let files = shorten(&maybe_older.join(", "), 200);
            remarks.push(format!("Some of the problems in {files} may be older than your edit."));
        }
        // A plugin leaves out the other files that have become clean.
        let is_gone =
            |path: &&PathBuf| !checked.problems.contains_key(*path) && !edited.contains(*path);
        for path in
            before.keys().filter(is_gone).filter(|_| findings.is_checked).collect::<Vec<_>>()
        {
            findings.compare(path, &before[path], &[]);
        }
        remarks.join(" ")
    }
}
