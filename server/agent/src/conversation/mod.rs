//! A conversation is an append-only log of [`Record`]s. All else is derived from it, the same way
//! live and on resume.

pub(crate) mod digest;
mod record;
mod timeline;
pub(crate) mod view;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use tandem_model::{Block, Message, Role, ToolResult, Usage};

pub use record::{FORMAT, FileChange, Prefix, Record};
pub(crate) use timeline::Timeline;
use timeline::Undone;

use crate::goal::Goal;
use crate::permissions::Rules;

const LONGEST_NAME: usize = 64;
const NOTE_START: &str = "<note>\n";
const INTERRUPTED: &str = "Tandem was stopped before this call finished. It may or may not have \
    taken effect: check before you repeat it.";

#[derive(Default)]
pub(crate) struct Conversation {
    pub prefix: Option<Arc<Prefix>>,
    pub timeline: Timeline,
    /// What rewinds have set aside, the latest last.
    undone: Vec<Undone>,
    /// What a rewind under way, or cut short, has done to files.
    restoring: Vec<FileChange>,
    /// How many records there have been.
    pub records: usize,
    pub totals: Totals,
    pub rules: Vec<Rules>,
    pub plan_file: Option<PathBuf>,
    pub goal: Option<Goal>,
    /// The last message has not been sent yet, so it may still grow.
    is_last_open: bool,
    is_in_turn: bool,
    unanswered: Vec<String>,
    call_ids: HashSet<String>,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Totals {
    pub usage: Usage,
    pub context_tokens: u64,
    pub cost_usd: f64,
    pub has_unpriced: bool,
}

impl Conversation {
    /// Any sequence of records gives a history that providers accept, so a damaged log still opens.
    pub fn apply(&mut self, record: Record) {
        match record {
            Record::Prefix(prefix) => self.prefix = Some(Arc::new(prefix)),
            Record::User { text, context, images, .. } => {
                if !std::mem::replace(&mut self.is_in_turn, true) {
                    self.timeline.add_changes(std::mem::take(&mut self.restoring), Vec::new());
                    self.timeline.add_point(&text, self.is_last_open, self.records);
                    self.undone.iter_mut().for_each(|undone| undone.is_outdated = true);
                }
                context.into_iter().for_each(|note| self.add_note(&note));
                self.answer_the_rest();
                images.into_iter().for_each(|image| self.add_user_block(Block::Image(image)));
                self.add_text(text);
            }
            Record::Note { text } => self.add_note(&text),
            Record::Woken { text } => {
                self.is_in_turn = true;
                self.add_note(&text);
            }
            Record::Reply { blocks } => self.add_reply(blocks),
            Record::Result { result, .. } => {
                if let Some(at) = self.unanswered.iter().position(|id| *id == result.id) {
                    self.unanswered.remove(at);
                    self.add_user_block(Block::Result(result));
                }
            }
            Record::Usage { usage, cost_usd, is_side_job, .. } => {
                if let Some(goal) = self.goal.as_mut().filter(|goal| !goal.is_paused) {
                    goal.output_tokens += usage.output;
                    goal.used.cost_usd += cost_usd.unwrap_or_default();
                }
                self.totals.usage += usage;
                if !is_side_job {
                    self.totals.context_tokens = usage.prompt().saturating_add(usage.output);
                }
                self.totals.cost_usd += cost_usd.unwrap_or_default();
                self.totals.has_unpriced |= cost_usd.is_none();
            }
            Record::ThinkingDropped => {
                for message in Arc::make_mut(&mut self.timeline.messages) {
                    message.blocks.retain(|block| !matches!(block, Block::Opaque { .. }));
                }
            }
            Record::TurnEnded(_) => {
                self.answer_the_rest();
                (self.is_last_open, self.is_in_turn) = (false, false);
            }
            Record::Changed { files, uncovered } => self.timeline.add_changes(files, uncovered),
            Record::Restoring(change) => self.restoring.push(change),
            Record::Rewound { prompt, conversation, files } => {
                let restored = std::mem::take(&mut self.restoring);
                self.undone.push(Undone {
                    timeline: self.timeline.clone(),
                    restored,
                    is_outdated: false,
                });
                self.timeline.rewind(prompt, conversation, files, self.records);
                self.is_last_open = false;
            }
            Record::Redone => match (self.undone.pop(), std::mem::take(&mut self.restoring)) {
                (Some(undone), _) if !undone.is_outdated => {
                    (self.timeline, self.is_last_open) = (undone.timeline, false);
                }
                (_, restored) => self.timeline.add_changes(restored, Vec::new()),
            },
            Record::Rules(rules) => self.rules.push(rules),
            Record::PlanFile { path } => self.plan_file = Some(path),
            Record::Planning { is_on } => self.timeline.planning = is_on.then_some(0),
            Record::Goal { goal } => self.goal = goal,
            Record::Header { .. } | Record::Todos { .. } => {}
        }
        self.records += 1;
    }

    /// What the latest rewind did to the files, and whether prompts have followed it.
    pub fn last_rewind(&self) -> Option<(Vec<FileChange>, bool)> {
        self.undone.last().map(|undone| (undone.restored.clone(), undone.is_outdated))
    }

    pub fn is_in_turn(&self) -> bool {
        self.is_in_turn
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

    fn add_reply(&mut self, blocks: Vec<Block>) {
        self.answer_the_rest();
        self.is_last_open = false;
        let says_something = blocks.iter().any(|block| !matches!(block, Block::Opaque { .. }));
        if says_something && !self.timeline.messages.is_empty() {
            self.unanswered = blocks.iter().filter_map(|b| Some(b.call()?.id.clone())).collect();
            self.call_ids.extend(self.unanswered.iter().cloned());
            Arc::make_mut(&mut self.timeline.messages)
                .push(Message { role: Role::Assistant, blocks });
        }
    }

    fn add_note(&mut self, text: &str) {
        self.add_text(format!("{NOTE_START}{text}\n</note>"));
    }

    fn add_text(&mut self, text: String) {
        self.answer_the_rest();
        self.add_user_block(Block::Text { text });
    }

    fn answer_the_rest(&mut self) {
        for id in std::mem::take(&mut self.unanswered) {
            let result = ToolResult { id, content: INTERRUPTED.to_owned(), ok: false };
            self.add_user_block(Block::Result(result));
        }
    }

    fn add_user_block(&mut self, block: Block) {
        let messages = Arc::make_mut(&mut self.timeline.messages);
        match messages.last_mut() {
            Some(last) if self.is_last_open => last.blocks.push(block),
            _ => messages.push(Message { role: Role::User, blocks: vec![block] }),
        }
        self.is_last_open = true;
    }
}

fn is_note(text: &str) -> bool {
    text.starts_with(NOTE_START)
}
