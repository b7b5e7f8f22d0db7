//! Writes a request's body. In every protocol it ends with the history, so a request is the one
//! before it with a new end.

use std::sync::{Mutex, PoisonError};

use bytes::Bytes;
use serde::Serialize;

use super::{Protocol, Target, anthropic, chat, gemini, ollama, responses};
use crate::{Message, Request};

const END: &[u8] = b"]}";

/// What the requests for one history have worked out. It holds for as long as the history only
/// grows, by new messages or in its last one.
#[derive(Debug, Default)]
pub struct Memo {
    body: Mutex<Option<Written>>,
    /// So many messages have so many words.
    pub(crate) words: Mutex<(usize, u64)>,
}

#[derive(Debug)]
struct Written {
    target: Target,
    body: Bytes,
    /// The length of what comes before the history.
    head: usize,
    /// So many messages will never be written differently, and they end at this offset.
    settled: (usize, usize),
}

/// A body up to the middle of its last list.
struct Unfinished(Vec<u8>);

impl Unfinished {
    fn of(body: impl Serialize) -> Self {
        let mut bytes = serde_json::to_vec(&body).expect("a request has only string keys");
        debug_assert!(bytes.ends_with(END));
        bytes.truncate(bytes.len() - END.len());
        Self(bytes)
    }

    fn extend(&mut self, items: impl IntoIterator<Item = impl Serialize>) {
        for item in items {
            self.0.extend((!self.0.ends_with(b"[")).then_some(b','));
            serde_json::to_writer(&mut self.0, &item).expect("a request has only string keys");
        }
    }
}

impl Target {
    pub fn encode(&self, request: Request<'_>) -> Bytes {
        let (Request { messages, .. }, unused) = (request, Memo::default());
        let memo = &request.memo.unwrap_or(&unused).body;
        let mut memo = memo.lock().unwrap_or_else(PoisonError::into_inner);
        let settled = match self.protocol {
            Protocol::Anthropic => anthropic::first_marked(self, messages),
            _ => messages.len().saturating_sub(1),
        };
        let (mut body, mut next) = (self.head(request), 0);
        let head = body.0.len();
        if let Some(last) = memo.take()
            && last.target == *self
            && last.body[..last.head] == body.0
            && last.settled.0 <= settled
        {
            // No copy is made, unless the last request is still being sent.
            (body.0, next) = (last.body.into(), last.settled.0);
            body.0.truncate(last.settled.1);
        }
        (next..settled).for_each(|at| self.write(&messages[..at], &messages[at], false, &mut body));
        let end = body.0.len();
        (settled..messages.len())
            .for_each(|at| self.write(&messages[..at], &messages[at], true, &mut body));
        body.0.extend_from_slice(END);
        let (target, body) = (self.clone(), Bytes::from(body.0));
        memo.insert(Written { target, body, head, settled: (settled, end) }).body.clone()
    }

    /// The request with no messages.
    fn head(&self, request: Request<'_>) -> Unfinished {
        match self.protocol {
            Protocol::Anthropic => Unfinished::of(anthropic::Head::new(self, request)),
            Protocol::Responses => Unfinished::of(responses::head(self, request)),
            Protocol::Chat => Unfinished::of(chat::Head::new(self, request)),
            Protocol::Gemini => Unfinished::of(gemini::head(self, request)),
            Protocol::Ollama => Unfinished::of(ollama::head(self, request)),
        }
    }

    fn write(&self, earlier: &[Message], message: &Message, is_late: bool, body: &mut Unfinished) {
        match self.protocol {
            Protocol::Anthropic => body.extend(anthropic::item(self, message, is_late)),
            Protocol::Responses => body.extend(responses::items(self, message)),
            Protocol::Chat => body.extend(chat::items(self, earlier, message)),
            Protocol::Gemini => body.extend(gemini::items(self, earlier, message)),
            Protocol::Ollama => body.extend(ollama::items(self, earlier, message)),
        }
    }
}
