//! What the model is sent. Any sequence of records gives a history that providers accept, so a
//! damaged log still opens.

use std::path::PathBuf;
use std::sync::Arc;

use tandem_model::{Block, Image, Memo, Message, Role, ToolResult};

use super::digest::without_middle;
use super::meter::{Meter, weight, weight_of_block};
use super::{Boundary, Notes, Prefix, Record};
use crate::Todo;
use crate::prompt::briefing::Briefing;

const NOTE_START: &str = "<note>\n";
const INTERRUPTED: &str = "Tandem was stopped before this call finished. It may or may not have \
    taken effect: check before you repeat it.";
const CLEARED: &str = "(Cleared to make room. Make the call again if you need this.)";
const IMAGE_CLEARED: &str = "<note>\nAn image was cleared here to make room.\n</note>";
/// A shorter result is not worth clearing.
const BULKY: usize = 400;
/// Beside the first one.
const REQUESTS_KEPT: usize = 40;

#[derive(Default, Clone)]
pub struct History {
    /// `None` until the next request makes one.
    pub prefix: Option<Arc<Prefix>>,
    /// Shared with the request in flight.
    pub messages: Arc<Vec<Message>>,
    /// Of `messages`. Any change to the past starts another.
    pub memo: Arc<Memo>,
    /// The person's own words, which outlive compactions.
    pub requests: Vec<Request>,
    pub notes: Option<Notes>,
    /// What the last compaction restored.
    pub restored_files: Vec<PathBuf>,
    pub restored_tools: Vec<String>,
    /// What notes have added to the prefix's briefing, each with the index of its message.
    pub briefings: Vec<(usize, Briefing)>,
    /// The name and the instructions of each skill used, the latest last. They outlive compactions.
    pub skills: Vec<(String, String)>,
    pub todos: Vec<Todo>,
    /// The names of the memories that have gone with a prompt.
    pub recalled: Vec<String>,
    /// While the model believes plan mode to be on: the prompts since it was last told so.
    pub planning: Option<u32>,
    pub meter: Meter,
    pub(super) is_in_turn: bool,
    /// The last message has not been sent yet, so it may still grow.
    is_last_open: bool,
    unanswered: Vec<String>,
    /// Of results. Nothing may stand between one result and the next.
    images: Vec<Image>,
}

#[derive(Clone)]
pub struct Request {
    pub text: String,
    /// Labels, such as `src/a.rs:10-20`.
    pub attached: Vec<String>,
    pub began_turn: bool,
    /// The index of its message. `None` once that has been compacted.
    pub message: Option<usize>,
}

pub fn is_note(text: &str) -> bool {
    text.starts_with(NOTE_START)
}

impl History {
    pub fn apply(&mut self, record: Record) {
        match record {
            Record::Prefix(prefix) => {
                self.prefix = Some(Arc::new(prefix));
                self.rewrite(|_, _| {});
            }
            Record::User { text, context, images, attached, .. } => {
                context.iter().for_each(|note| self.add_note(note));
                self.answer_the_rest();
                images.into_iter().for_each(|image| self.add_user_block(Block::Image(image)));
                self.add_request(text, attached);
            }
            // Only a start can be inherited. Elsewhere it would part calls from their results.
            Record::Inherited { messages, briefings } if self.messages.is_empty() => {
                let role = |is_reply| if is_reply { Role::Assistant } else { Role::User };
                let message = |(is_reply, blocks)| Message { role: role(is_reply), blocks };
                self.messages = Arc::new(messages.into_iter().map(message).collect());
                self.memo = Arc::default();
                self.meter.add(weight(&self.messages));
                self.briefings = briefings;
                self.briefings.retain(|(at, _)| *at < self.messages.len());
            }
            Record::Woken { text } => {
                self.is_in_turn = true;
                self.add_note(&text);
            }
            Record::Note { text } => self.add_note(&text),
            Record::Briefed { text, briefing } => {
                self.add_note(&text);
                self.briefings.push((self.messages.len() - 1, briefing));
            }
            Record::Skill { name, text } => {
                self.add_note(&text);
                self.skills.retain(|(own, _)| *own != name);
                self.skills.push((name, text));
            }
            Record::Reply { blocks } => self.add_reply(blocks),
            Record::Result { result, images, .. } => {
                if let Some(at) = self.unanswered.iter().position(|id| *id == result.id) {
                    self.unanswered.remove(at);
                    self.add_user_block(Block::Result(result));
                    self.images.extend(images);
                    if self.unanswered.is_empty() {
                        self.answer_the_rest();
                    }
                }
            }
            Record::Usage { usage, is_side_job: false, .. } => self.meter.report(usage),
            Record::ThinkingDropped => self.rewrite(|_, _| {}),
            Record::Trimmed { before, keep } => self.trim(before, keep),
            Record::Notes(notes) if notes.covers <= self.messages.len() => self.notes = Some(notes),
            Record::Compacted(boundary) => self.compact(boundary),
            Record::Recalled { names } => self.recalled.extend(names),
            Record::Todos { todos } => self.todos = todos,
            Record::Planning { is_on } => self.planning = is_on.then_some(0),
            Record::TurnEnded(_) => {
                self.answer_the_rest();
                (self.is_last_open, self.is_in_turn) = (false, false);
            }
            _ => {}
        }
    }

    /// Whether the history can start again at this message: no call is parted from its result.
    pub fn can_cut_at(&self, index: usize) -> bool {
        let is_result = |block: &Block| matches!(block, Block::Result(_));
        self.messages.get(index).is_none_or(|message| !message.blocks.iter().any(is_result))
    }

    pub fn has_lost_start(&self) -> bool {
        self.requests.first().is_some_and(|first| first.message.is_none())
    }

    fn trim(&mut self, before: usize, keep: usize) {
        self.rewrite(|index, block| match block {
            _ if index >= before => {}
            Block::Image(_) => *block = Block::Text { text: IMAGE_CLEARED.to_owned() },
            Block::Result(result) if keep > 0 => {
                result.content = without_middle(&result.content, keep)
            }
            Block::Result(result) if result.content.len() > BULKY => {
                result.content = CLEARED.into()
            }
            Block::Text { text } if keep > 0 && is_note(text) && index > 0 => {
                *text = without_middle(text, keep);
            }
            _ => {}
        });
        if keep > 0 {
            let cut = self.briefings.iter_mut().filter(|(at, _)| (1..before).contains(at));
            cut.for_each(|(_, briefing)| briefing.servers = None);
        }
    }

    fn compact(&mut self, Boundary { opening, tail_from, notes, files, tools }: Boundary) {
        self.answer_the_rest();
        let all = self.messages.len();
        let cut = (tail_from.min(all)..all).find(|at| self.can_cut_at(*at)).unwrap_or(all);
        let opening =
            Message { role: Role::User, blocks: vec![Block::Text { text: note(&opening) }] };
        self.messages =
            Arc::new([opening].into_iter().chain(self.messages[cut..].iter().cloned()).collect());
        let moved = |index: usize| Some(index.checked_sub(cut)? + 1);
        self.requests
            .iter_mut()
            .for_each(|request| request.message = request.message.and_then(moved));
        self.briefings.retain_mut(|(at, _)| moved(*at).map(|now| *at = now).is_some());
        let notes = notes.filter(|notes| notes.covers <= all);
        self.notes = notes.map(|notes| Notes { covers: moved(notes.covers).unwrap_or(1), ..notes });
        (self.prefix, self.planning, self.restored_files) = (None, None, files);
        self.restored_tools = tools;
        self.is_last_open &= cut < all;
        self.rewrite(|_, _| {});
    }

    /// Signatures cover all that came before them, so any change to the past ends all reasoning.
    fn rewrite(&mut self, change: impl Fn(usize, &mut Block)) {
        for (index, message) in Arc::make_mut(&mut self.messages).iter_mut().enumerate() {
            message.blocks.retain(|block| !matches!(block, Block::Opaque { .. }));
            message.blocks.iter_mut().for_each(|block| change(index, block));
        }
        self.memo = Arc::default();
        self.meter.reweigh(self.prefix.as_ref().map_or(0, |p| p.weight()) + weight(&self.messages));
    }

    fn add_request(&mut self, text: String, attached: Vec<String>) {
        let began_turn = !std::mem::replace(&mut self.is_in_turn, true);
        self.planning = self.planning.map(|prompts| prompts + u32::from(began_turn));
        self.add_user_block(Block::Text { text: text.clone() });
        if self.requests.len() > REQUESTS_KEPT {
            self.requests.remove(1);
        }
        self.requests.push(Request {
            text,
            attached,
            began_turn,
            message: Some(self.messages.len() - 1),
        });
    }

    fn add_reply(&mut self, blocks: Vec<Block>) {
        self.answer_the_rest();
        self.is_last_open = false;
        let says_something = blocks.iter().any(|block| !matches!(block, Block::Opaque { .. }));
        if says_something && !self.messages.is_empty() {
            self.unanswered = blocks.iter().filter_map(|b| Some(b.call()?.id.clone())).collect();
            self.meter.add_reply(blocks.iter().map(weight_of_block).sum());
            Arc::make_mut(&mut self.messages).push(Message { role: Role::Assistant, blocks });
        }
    }

    fn add_note(&mut self, text: &str) {
        self.answer_the_rest();
        self.add_user_block(Block::Text { text: note(text) });
    }

    fn answer_the_rest(&mut self) {
        for id in std::mem::take(&mut self.unanswered) {
            let result = ToolResult { id, content: INTERRUPTED.to_owned(), ok: false };
            self.add_user_block(Block::Result(result));
        }
        for image in std::mem::take(&mut self.images) {
            self.add_user_block(Block::Image(image));
        }
    }

    fn add_user_block(&mut self, block: Block) {
        self.meter.add(weight_of_block(&block));
        let messages = Arc::make_mut(&mut self.messages);
        match messages.last_mut() {
            Some(last) if self.is_last_open => last.blocks.push(block),
            _ => messages.push(Message { role: Role::User, blocks: vec![block] }),
        }
        self.is_last_open = true;
    }
}

fn note(text: &str) -> String {
    format!("{NOTE_START}{text}\n</note>")
}

#[cfg(test)]
mod tests {
    use tandem_model::ToolCall;

    use super::*;

    #[test]
    fn a_forks_start_that_a_damaged_log_repeats_parts_no_call_from_its_result() {
        let text = Block::Text { text: "Go".into() };
        let start = Record::Inherited { messages: vec![(false, vec![text])], briefings: vec![] };
        let call = Block::Call(ToolCall { id: "a".into(), ..ToolCall::default() });
        let reply = Record::Reply { blocks: vec![call.clone()] };
        let mut history = History::default();
        for record in [start.clone(), reply, start, Record::Woken { text: "Go on".into() }] {
            history.apply(record);
        }
        assert_eq!(history.messages[1].blocks, [call]);
        assert!(matches!(&history.messages[2].blocks[0], Block::Result(r) if r.id == "a"));
    }

    /// A compaction would drop the messages that such notes seem to stand for.
    #[test]
    fn nothing_in_a_damaged_log_refers_to_messages_that_are_not_there() {
        let messages = vec![(false, vec![Block::Text { text: "Go".into() }])];
        let briefings = vec![(usize::MAX, Briefing::default())];
        let notes = Some(Notes { text: "Went".into(), covers: 9 });
        let boundary =
            Boundary { opening: "So".into(), tail_from: 0, notes, files: vec![], tools: vec![] };
        let mut history = History::default();
        history.apply(Record::Inherited { messages, briefings });
        history.apply(Record::Compacted(boundary));
        assert_eq!((history.notes, history.briefings), (None, vec![]));
    }
}
