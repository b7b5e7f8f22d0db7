//! The order in which a reply's calls run: reads side by side, everything else one at a time.

use std::collections::VecDeque;
use std::io;
use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use tandem_model::{ToolCall, ToolResult};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::Turn;
use crate::conversation::{Record, view};
use crate::tools::{self, Outcome};
use crate::{checks, hooks, pipeline};

/// Reads that run at once. More would only wait for the disk.
const PARALLEL: usize = 16;

const CRASHED: &str = "The tool crashed. This is a bug in Tandem. It may have done some of its work, \
    so look before you try again.";

type Running = AbortOnDropHandle<Outcome>;

/// The reads at the start of a reply, begun while the rest still streams. If the reply fails they
/// are dropped, and nothing knows that they ran.
#[derive(Default)]
pub(super) struct EarlyCalls {
    running: VecDeque<(ToolCall, Running)>,
    /// A call has come that must wait, so later ones must too: they may depend on it.
    is_blocked: bool,
    reply_is_kept: watch::Sender<bool>,
}

impl EarlyCalls {
    pub fn start(&mut self, turn: &Turn, call: ToolCall) {
        // Hooks must not see a call that may be dropped, or one whose id may yet change.
        self.is_blocked |= !tools::is_read_only(&call)
            || self.running.len() == PARALLEL
            || hooks::exist(&turn.services, &turn.session, &hooks::tool::EVENTS);
        if !self.is_blocked {
            let running = self.spawn(turn, &call);
            self.running.push_back((call, running));
        }
    }

    fn take_or_spawn(&mut self, turn: &Turn, call: &ToolCall) -> Running {
        match self.running.pop_front() {
            Some((early, running))
                if (&early.name, &early.arguments) == (&call.name, &call.arguments) =>
            {
                running
            }
            _ => {
                self.running.clear();
                self.spawn(turn, call)
            }
        }
    }

    fn spawn(&self, turn: &Turn, call: &ToolCall) -> Running {
        let run = pipeline::run(turn.clone(), call.clone(), self.reply_is_kept.subscribe());
        AbortOnDropHandle::new(tokio::spawn(run))
    }
}

pub(super) struct Ran<'a> {
    pub succeeded: Vec<&'a ToolCall>,
    /// All were edits that went in as they were and brought no new problem.
    pub only_clean_edits: bool,
}

impl Turn {
    /// Every call gets one result, after a cancel too.
    pub(super) async fn run_calls<'a>(
        &self,
        calls: &'a [ToolCall],
        mut early: EarlyCalls,
    ) -> io::Result<Ran<'a>> {
        early.reply_is_kept.send_replace(true);
        let (mut ran, mut done) = (Ran { succeeded: Vec::new(), only_clean_edits: true }, 0);
        let reads = |call: &ToolCall| {
            // Agents work side by side, and their own calls keep to these rules.
            call.name == "Agent"
                || tools::is_read_only(call)
                || crate::mcp::claims_read_only(&self.services, &call.name)
        };
        let only_read = |a: &ToolCall, b: &ToolCall| reads(a) && reads(b);
        for batch in calls.chunk_by(only_read).flat_map(|reads| reads.chunks(PARALLEL)) {
            let start = |call| {
                self.session.events.send(view::started(call, &self.services.workspace));
                early.take_or_spawn(self, call)
            };
            let running: Vec<_> = batch.iter().map(start).collect();
            for (call, running) in batch.iter().zip(running) {
                let mut outcome = running.await.unwrap_or_else(|_| Outcome::failure(CRASHED));
                done += 1;
                let more_edits = calls.get(done).is_some_and(tools::is_edit);
                let report = self.session.checks.report(self, &mut outcome, more_edits);
                if AssertUnwindSafe(report).catch_unwind().await.is_err() {
                    self.session.checks.clear();
                    outcome.content += "\nIt was not checked: the checker crashed.";
                    outcome.is_clean_edit = false;
                }
                ran.only_clean_edits &= outcome.is_clean_edit;
                ran.succeeded.extend(outcome.ok.then_some(call));
                self.record_outcome(call, outcome)?;
            }
        }
        Ok(ran)
    }

    fn record_outcome(&self, call: &ToolCall, outcome: Outcome) -> io::Result<()> {
        let Outcome { content, ok, summary, diff, read, images, .. } = outcome;
        if let Some((path, version, page)) = read {
            self.session.seen.read(&path, &version, &page);
            checks::warm_up(self, &path, &version);
        }
        let result = ToolResult { id: call.id.clone(), content, ok };
        self.record(Record::Result { result, summary, diff, images })
    }
}
