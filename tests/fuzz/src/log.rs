//! A conversation's log, from the bytes on the disk to the history that the model is sent.

use tandem_agent::conversation::{Conversation, History, Record, live_records};
use tandem_agent::ports::{Log, Store};
use tandem_host::{FileStore, Places};
use tandem_model::wire::Protocol::*;
use tandem_model::{Block, Message, Role};

use crate::streams::request;

pub fn replay(bytes: &[u8]) {
    let scratch = tempfile::tempdir().unwrap();
    let top = || scratch.path().to_owned();
    let places = Places { home: top(), config: top(), data: top(), system: top() };
    let store = FileStore::new(&places, &top());
    let (id, path) = store.create().map(|log| (log.id().to_owned(), log.path())).unwrap();
    std::fs::write(&path, bytes).unwrap();
    let Ok(log) = store.open(&id) else {
        return assert_eq!(std::fs::read(path).unwrap(), bytes, "a refused log was changed");
    };
    let mut records = read(&*log);
    // However it ends, the conversation can go on.
    records.push(Record::Woken { text: "Go on".into() });
    log.append(records.last().unwrap()).unwrap();
    assert_eq!(read(&*log), records);

    let is_believable = records.iter().all(has_believable_blocks);
    let (mut conversation, mut history) = (Conversation::default(), History::default());
    records.into_iter().for_each(|record| conversation.apply(record));
    let protocol = [Anthropic, Responses, Chat, Gemini, Ollama][bytes.len() % 5];
    let mut apply = |record| {
        // A request is made just before each reply, and the next one builds on it.
        if matches!(record, Record::Reply { .. }) {
            request(protocol, &history.messages, Some(&history.memo));
        }
        history.apply(record);
    };
    live_records(&*log, &conversation, &mut apply).unwrap();
    for prompt in 0..conversation.timeline.points.len() {
        conversation.timeline.changes_since(prompt);
    }
    if is_believable {
        let messages = &history.messages;
        assert!(is_paired(messages), "{messages:?}");
        assert_eq!(messages.first().map(|first| first.role), Some(Role::User));
        assert_eq!(messages.last().map(|last| last.role), Some(Role::User));
        let mut requests = history.requests.iter().filter_map(|request| request.message);
        assert!(requests.all(|at| at < messages.len()));
        assert!(history.notes.is_none_or(|notes| notes.covers <= messages.len()));
        assert!(history.briefings.iter().all(|(at, _)| *at < messages.len()));
        let extended = request(protocol, messages, Some(&history.memo));
        assert_eq!(extended, request(protocol, messages, None));
    }
}

fn read(log: &dyn Log) -> Vec<Record> {
    let mut records = Vec::new();
    log.replay(&mut |record| records.push(record)).unwrap();
    records
}

/// Damage loses, repeats and garbles records. It does not write a result into a reply.
fn has_believable_blocks(record: &Record) -> bool {
    match record {
        Record::Reply { blocks } => !blocks.iter().any(|block| matches!(block, Block::Result(_))),
        Record::Inherited { messages, .. } => {
            let message = |(is_reply, blocks): &(bool, Vec<Block>)| Message {
                role: if *is_reply { Role::Assistant } else { Role::User },
                blocks: blocks.clone(),
            };
            messages.first().is_some_and(|(is_reply, _)| !is_reply)
                && is_paired(&Vec::from_iter(messages.iter().map(message)))
        }
        _ => true,
    }
}

/// Each call has one result, at the start of the next message, and there is no other result.
fn is_paired(messages: &[Message]) -> bool {
    let mut open: Vec<&str> = Vec::new();
    for message in messages {
        let mut calls = Vec::new();
        for block in &message.blocks {
            match (block, message.role) {
                (Block::Result(result), role) => {
                    match open.iter().position(|id| *id == result.id) {
                        Some(at) if role == Role::User => _ = open.remove(at),
                        _ => return false,
                    }
                }
                _ if !open.is_empty() => return false,
                (Block::Call(call), Role::Assistant) => calls.push(&*call.id),
                (Block::Call(_), Role::User) => return false,
                _ => {}
            }
        }
        if !std::mem::replace(&mut open, calls).is_empty() {
            return false;
        }
    }
    open.is_empty()
}
