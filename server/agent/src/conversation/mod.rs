//! A conversation is an append-only log of [`Record`]s. All else is derived from it, the same way
//! live and on resume.

pub(crate) mod digest;
mod history;
mod load;
mod meter;
mod record;
mod restoring;
mod timeline;
mod totals;
pub(crate) mod view;

use std::collections::HashSet;
use std::path::PathBuf;

use tandem_model::Block;
use tandem_text::{printable, shorten};

pub use history::History;
pub(crate) use history::is_note;
pub use load::live_records;
pub(crate) use load::load;
pub(crate) use meter::{weight, weight_of_block};
pub use record::{Boundary, FileChange, Notes, Prefix, Record};
use restoring::Restoring;
pub(crate) use timeline::Timeline;
use timeline::Undone;
pub(crate) use totals::{Spent, Totals};

use crate::crew::Badge;
use crate::crew::board::Board;
use crate::goal::Goal;
use crate::permissions::Rules;
use crate::worktree::Worktree;

const LONGEST_NAME: usize = 64;
const LONGEST_TITLE: usize = 80;

/// Nothing here but `history` holds messages, so a long log takes little memory.
#[derive(Default)]
pub struct Conversation {
    /// After a rewind it must be read from the log again.
    pub history: History,
    pub timeline: Timeline,
    /// What rewinds have set aside, the latest last.
    undone: Vec<Undone>,
    pub restoring: Restoring,
    /// How many records there have been.
    pub records: usize,
    /// The first of the notes that will go with the next prompt.
    leading_note: Option<usize>,
    pub totals: Totals,
    /// The first prompt, until `/rename`.
    pub title: Option<String>,
    pub rules: Vec<Rules>,
    pub plan_file: Option<PathBuf>,
    /// Whether it was last in plan mode, whatever a compaction has made the model forget.
    pub is_planning: bool,
    pub goal: Option<Goal>,
    pub style: Option<String>,
    pub role: Option<String>,
    pub agents: Vec<Badge>,
    pub team: Option<String>,
    pub board: Board,
    pub worktrees: Vec<Worktree>,
    /// The name of the one that it works in.
    pub worktree: Option<String>,
    call_ids: HashSet<String>,
}

/// A prompt, or the words of `/rename`, as one short line.
pub fn title_of(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().take(LONGEST_TITLE).collect();
    shorten(&printable(&words.join(" ")), LONGEST_TITLE)
}

/// As in `20270104-0a1b2c3d`.
pub fn is_id(text: &str) -> bool {
    let is_part = |part: &str| part.len() == 8 && part.bytes().all(|b| b.is_ascii_hexdigit());
    text.split_once('-').is_some_and(|(date, number)| is_part(date) && is_part(number))
}

impl Conversation {
    pub fn apply(&mut self, record: Record) {
        match &record {
            Record::User { .. } | Record::Woken { .. } if !self.is_in_turn() => {
                let start = self.leading_note.take().unwrap_or(self.records);
                let attempted = self.restoring.take();
                if let Some(undone) = self.undone.last_mut() {
                    undone.restored.extend_from_slice(&attempted);
                }
                self.timeline.add_changes(attempted, Vec::new());
                if let Record::User { text, .. } = &record {
                    self.timeline.add_point(text, start);
                    self.title.get_or_insert_with(|| title_of(text));
                }
                self.move_on();
            }
            Record::Note { .. } if !self.is_in_turn() => {
                self.leading_note.get_or_insert(self.records);
            }
            Record::Compacted(_) | Record::Trimmed { .. } => self.move_on(),
            Record::Reply { blocks } => {
                self.call_ids.extend(blocks.iter().filter_map(|b| Some(b.call()?.id.clone())));
            }
            Record::Usage { usage, cost_usd, .. } => {
                if let Some(goal) = self.goal.as_mut().filter(|goal| !goal.is_paused) {
                    goal.output_tokens = goal.output_tokens.saturating_add(usage.output);
                    goal.used.cost_usd += cost_usd.unwrap_or_default();
                }
            }
            Record::Changed { files, uncovered } => {
                self.timeline.add_changes(files.clone(), uncovered.clone());
            }
            Record::Restoring(change) => self.restoring.add(change.clone()),
            Record::Rewound { prompt, conversation, files } => {
                let (timeline, restored) = (self.timeline.clone(), self.restoring.take());
                self.undone.push(Undone { timeline, restored, is_outdated: false });
                self.timeline.rewind(*prompt, *conversation, *files, self.records);
                self.leading_note = None;
            }
            Record::Redone => match (self.undone.pop(), self.restoring.take()) {
                (Some(undone), _) if !undone.is_outdated => {
                    self.timeline.redo(undone, self.records)
                }
                (_, restored) => self.timeline.add_changes(restored, Vec::new()),
            },
            Record::Rules(rules) => self.rules.push(rules.clone()),
            Record::PlanFile { path } => self.plan_file = Some(path.clone()),
            Record::Style { name } => self.style = Some(name.clone()),
            Record::Planning { is_on } => self.is_planning = *is_on,
            Record::Goal { goal } => self.goal.clone_from(goal),
            Record::Role { name } => self.role.clone_from(name),
            Record::Hired(badge) => self.agents.push(badge.clone()),
            Record::Inherited { messages, .. } => {
                let calls = messages.iter().flat_map(|(_, blocks)| blocks).filter_map(Block::call);
                self.call_ids.extend(calls.map(|call| call.id.clone()));
            }
            Record::Team { name: None } => (self.team, self.board) = Default::default(),
            Record::Team { name } => self.team.clone_from(name),
            Record::Task(task) => self.board.put(task.clone()),
            Record::Worktree(tree) => {
                self.worktrees.retain(|other| other.name != tree.name);
                self.worktrees.push(tree.clone());
            }
            Record::WorktreeRemoved { name } => self.worktrees.retain(|tree| tree.name != *name),
            Record::Moved { worktree } => self.worktree.clone_from(worktree),
            Record::Title { text } => self.title = Some(title_of(text)),
            _ => {}
        }
        self.totals.apply(&record);
        self.history.apply(record);
        self.records += 1;
    }

    /// What the latest rewind did to the files, and whether the history has gone on since.
    pub fn last_rewind(&self) -> Option<(Vec<FileChange>, bool)> {
        self.undone.last().map(|undone| (undone.restored.clone(), undone.is_outdated))
    }

    pub fn is_in_rewind(&self) -> bool {
        self.restoring.changes().next().is_some()
    }

    pub fn is_in_turn(&self) -> bool {
        self.history.is_in_turn
    }

    pub fn calls_made(&self) -> usize {
        self.call_ids.len()
    }

    /// Gives each call an id that is new to this conversation and that every provider accepts, and
    /// a name that they accept too.
    pub fn name_calls(&mut self, blocks: &mut [Block]) {
        for block in blocks {
            let Block::Call(call) = block else { continue };
            let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
            let mut usable =
                (1..=LONGEST_NAME).contains(&call.id.len()) && call.id.chars().all(is_plain);
            let mut number = self.call_ids.len();
            while !(usable && self.call_ids.insert(call.id.clone())) {
                number += 1;
                (call.id, usable) = (format!("call_{number}"), true);
            }
            call.name = call.name.replace(|c| !is_plain(c), "_");
            call.name.truncate(LONGEST_NAME);
            if call.name.is_empty() {
                "unnamed".clone_into(&mut call.name);
            }
        }
    }

    /// From here on, only the files of earlier rewinds can come back.
    fn move_on(&mut self) {
        self.leading_note = None;
        for undone in &mut self.undone {
            (undone.timeline, undone.is_outdated) = (Timeline::default(), true);
        }
    }
}
