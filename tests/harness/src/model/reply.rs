//! What the model is scripted to say, whatever the protocol.

use std::io;

use serde_json::{Value, json};

use super::http::Connection;
use super::{Gate, Protocol, Request, chat, gemini, messages, ollama, responses};

/// One answer to one request. Start with a constructor and add parts with the `and_*` methods.
#[derive(Clone, Default)]
#[must_use]
pub struct Reply {
    parts: Vec<Part>,
    pub(super) stop: Option<Stop>,
    usage: Option<(u64, u64)>,
    held: Option<Gate>,
    whole: Option<Whole>,
    headers: Vec<String>,
    pieces: Pieces,
    pub(super) fresh_prefix: bool,
}

/// Why a reply ends. The default is `ToolUse` if it has a call, else `EndTurn`.
#[derive(Clone, Copy, Debug)]
pub enum Stop {
    EndTurn,
    ToolUse,
    MaxTokens,
    Refusal,
    /// Any other reason, by its name on the wire.
    Other(&'static str),
}

#[derive(Clone)]
enum Part {
    Block(Block),
    Wait(Gate),
    /// An error event, which ends the stream.
    Error(String),
    /// The connection drops in the middle of the body.
    Cut,
    /// The body ends properly, but before the reply does.
    Eof,
}

#[derive(Clone)]
pub(super) enum Block {
    Text(String),
    Thinking(String),
    RedactedThinking,
    Call { id: Option<String>, name: String, arguments: String },
}

/// How content is split into deltas.
#[derive(Clone, Copy, Default)]
pub(super) enum Pieces {
    /// So that a client has to join them.
    #[default]
    Halves,
    Tokens,
}

/// An answer that is not assembled from parts.
#[derive(Clone)]
enum Whole {
    Status(u16, String),
    Stream(Vec<u8>),
}

/// Turns a reply into one protocol's server-sent events.
pub(super) trait Encoder {
    fn start(&mut self, input_tokens: u64) -> String;
    /// The events that open a block and carry its content, then those that close it.
    fn block(&mut self, block: &Block, pieces: Pieces) -> (String, String);
    fn error(&mut self, body: &str) -> String;
    fn end(&mut self, stop: Stop, usage: (u64, u64)) -> String;
}

impl Reply {
    /// A reply with no content.
    pub fn empty() -> Self {
        Self::default()
    }

    pub fn text(text: &str) -> Self {
        Self::empty().and_text(text)
    }

    /// Signed thinking in Messages, `reasoning_content` in Chat Completions.
    pub fn thinking(text: &str) -> Self {
        Self::empty().and_block(Block::Thinking(text.into()))
    }

    pub fn call(name: &str, input: Value) -> Self {
        Self::empty().and_call(name, input)
    }

    pub fn read(file: &str) -> Self {
        Self::call("Read", json!({"file_path": file}))
    }

    pub fn edit(file: &str, old: &str, new: &str) -> Self {
        Self::call("Edit", json!({"file_path": file, "old_string": old, "new_string": new}))
    }

    pub fn write(file: &str, content: &str) -> Self {
        Self::call("Write", json!({"file_path": file, "content": content}))
    }

    pub fn bash(command: &str) -> Self {
        Self::call("Bash", json!({"command": command}))
    }

    /// An HTTP error whose body has this error type and message.
    pub fn error(status: u16, kind: &str, message: &str) -> Self {
        Self::status(status, &error_body(kind, message))
    }

    /// Any status with any body.
    pub fn status(status: u16, body: &str) -> Self {
        Self { whole: Some(Whole::Status(status, body.into())), ..Self::empty() }
    }

    /// A 200 whose event stream is exactly these bytes.
    pub fn raw(bytes: impl Into<Vec<u8>>) -> Self {
        Self { whole: Some(Whole::Stream(bytes.into())), ..Self::empty() }
    }

    /// Appends the parts of another reply, as in `Reply::read("a").and(Reply::read("b"))`.
    pub fn and(mut self, more: Reply) -> Self {
        self.parts.extend(more.parts);
        self
    }

    pub fn and_text(self, text: &str) -> Self {
        self.and_block(Block::Text(text.into()))
    }

    pub fn and_redacted_thinking(self) -> Self {
        self.and_block(Block::RedactedThinking)
    }

    pub fn and_call(self, name: &str, input: Value) -> Self {
        self.and_raw_call(name, &input.to_string())
    }

    /// A call whose arguments need not be JSON.
    pub fn and_raw_call(self, name: &str, arguments: &str) -> Self {
        self.and_block(Block::Call { id: None, name: name.into(), arguments: arguments.into() })
    }

    /// Sets the id of the call just added. Otherwise each call gets a new one.
    pub fn with_id(mut self, new: &str) -> Self {
        let Some(Part::Block(Block::Call { id, .. })) = self.parts.last_mut() else {
            panic!("with_id must follow a call");
        };
        *id = Some(new.into());
        self
    }

    /// Pauses the stream here. A text block before it stays open, any other block is complete.
    pub fn and_wait(self, gate: &Gate) -> Self {
        self.and_part(Part::Wait(gate.clone()))
    }

    /// Ends the stream with an error event, after the 200.
    pub fn and_error(self, kind: &str, message: &str) -> Self {
        self.and_part(Part::Error(error_body(kind, message)))
    }

    /// Drops the connection here.
    pub fn and_cut(self) -> Self {
        self.and_part(Part::Cut)
    }

    /// Ends the HTTP body here, without the events that end a reply.
    pub fn and_eof(self) -> Self {
        self.and_part(Part::Eof)
    }

    pub fn stop(self, stop: Stop) -> Self {
        Self { stop: Some(stop), ..self }
    }

    /// The tokens to report. The default is 100 in and 10 out.
    pub fn usage(self, input: u64, output: u64) -> Self {
        Self { usage: Some((input, output)), ..self }
    }

    /// Sends each few bytes of content in an event of their own, as a real model does.
    pub fn in_tokens(self) -> Self {
        Self { pieces: Pieces::Tokens, ..self }
    }

    /// Adds a header to an HTTP error.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push(format!("{name}: {value}"));
        self
    }

    /// Sends nothing, not even the status, until the gate opens.
    pub fn held(self, gate: &Gate) -> Self {
        Self { held: Some(gate.clone()), ..self }
    }

    /// Says that the request for this reply need not extend the one before it, as in a new
    /// conversation or after a change of model.
    pub fn fresh_prefix(self) -> Self {
        Self { fresh_prefix: true, ..self }
    }

    fn and_block(self, block: Block) -> Self {
        self.and_part(Part::Block(block))
    }

    fn and_part(mut self, part: Part) -> Self {
        self.parts.push(part);
        self
    }

    pub(super) fn send(&self, request: &Request, connection: &mut Connection) -> io::Result<()> {
        if let Some(gate) = &self.held {
            gate.pass(connection)?;
        }
        match (&self.whole, request.protocol) {
            (Some(Whole::Status(status, body)), _) => {
                connection.respond(*status, &self.headers, body)
            }
            (Some(Whole::Stream(bytes)), _) => {
                connection.start_stream()?;
                // Small chunks split lines and characters, as a network may.
                bytes.chunks(7).try_for_each(|chunk| connection.chunk(chunk))?;
                connection.chunk(b"")
            }
            (None, Protocol::Messages) => self.stream(messages::Events::new(request), connection),
            (None, Protocol::Chat) => self.stream(chat::Chunks::new(request), connection),
            (None, Protocol::Responses) => self.stream(responses::Events::new(request), connection),
            (None, Protocol::Gemini) => self.stream(gemini::Chunks::new(request), connection),
            (None, Protocol::Ollama) => self.stream(ollama::Lines, connection),
        }
    }

    fn stream(&self, mut encoder: impl Encoder, connection: &mut Connection) -> io::Result<()> {
        let usage = self.usage.unwrap_or((100, 10));
        connection.start_stream()?;
        emit(connection, encoder.start(usage.0))?;
        let mut unclosed = String::new();
        for part in &self.parts {
            match part {
                Part::Block(block) => {
                    let (content, close) = encoder.block(block, self.pieces);
                    emit(connection, std::mem::replace(&mut unclosed, close) + &content)?;
                    if !matches!(block, Block::Text(_)) {
                        emit(connection, std::mem::take(&mut unclosed))?;
                    }
                }
                Part::Wait(gate) => gate.pass(connection)?,
                Part::Error(body) => {
                    emit(connection, encoder.error(body))?;
                    return connection.chunk(b"");
                }
                Part::Cut => return Ok(()),
                Part::Eof => return connection.chunk(b""),
            }
        }
        let calls = self.parts.iter().any(|part| matches!(part, Part::Block(Block::Call { .. })));
        let stop = self.stop.unwrap_or(if calls { Stop::ToolUse } else { Stop::EndTurn });
        emit(connection, unclosed + &encoder.end(stop, usage))?;
        connection.chunk(b"")
    }
}

fn emit(connection: &mut Connection, events: String) -> io::Result<()> {
    if events.is_empty() { Ok(()) } else { connection.chunk(events.as_bytes()) }
}

/// An error body that is valid in every protocol.
pub(super) fn error_body(kind: &str, message: &str) -> String {
    json!({"type": "error", "error": {"type": kind, "message": message}}).to_string()
}

impl Pieces {
    pub fn of(self, mut text: &str) -> impl Iterator<Item = &str> {
        let length = match self {
            Self::Halves => text.len().div_ceil(2),
            Self::Tokens => 4,
        };
        std::iter::from_fn(move || {
            let piece;
            (piece, text) = text.split_at(text.ceil_char_boundary(length));
            (!piece.is_empty()).then_some(piece)
        })
    }
}
