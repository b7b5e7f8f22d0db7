//! A reply's stream, from bytes to blocks and on into the next request.

use std::convert::Infallible;

use serde_json::Value;
use tandem_model::wire::{Dialect, Protocol, Target};
use tandem_model::*;

pub fn assemble(protocol: Protocol, body: &[u8]) {
    let whole = read(protocol, body.chunks(body.len().max(1)));
    // After any line ending, inside any character, and wherever else the length happens to say.
    let awkward = body.split_inclusive(|byte| matches!(byte, b'\r' | b'\n' | 0x80..));
    assert_eq!(read(protocol, awkward), whole);
    assert_eq!(read(protocol, body.chunks(1 + body.len() % 61)), whole);

    let (Some(reply), _) = whole else { return };
    let results = reply.blocks.iter().filter_map(Block::call).map(|call| {
        Block::Result(ToolResult { id: call.id.clone(), content: "done".into(), ok: true })
    });
    let prompt = || Block::Text { text: "Go".into() };
    let answer = Message { role: Role::User, blocks: results.chain([prompt()]).collect() };
    let stored = serde_json::to_string(&reply.blocks).unwrap();
    let blocks = serde_json::from_str(&stored).expect("a reply can be read back from a log");
    let messages = [
        Message { role: Role::User, blocks: vec![prompt()] },
        Message { role: Role::Assistant, blocks },
        answer,
    ];
    request(protocol, &messages, None);
}

/// The body of a request, which must be JSON.
pub fn request(protocol: Protocol, messages: &[Message], memo: Option<&Memo>) -> Value {
    let (name, id, dialect, profile) =
        ("a/b".into(), "b".into(), Dialect::Plain, Profile::CAUTIOUS);
    let body = Target { name, id, protocol, dialect, profile }.encode(Request {
        messages,
        memo,
        max_tokens: 1000,
        ..Request::default()
    });
    serde_json::from_slice(&body).expect("a request is JSON")
}

/// The reply unless it fails, and what was shown meanwhile.
fn read<'a>(
    protocol: Protocol,
    chunks: impl Iterator<Item = &'a [u8]>,
) -> (Option<Reply>, Vec<Delta>) {
    let chunks: Vec<_> = chunks.map(|chunk| Ok::<_, Infallible>(chunk.to_vec())).collect();
    let response = http::Response::new(reqwest::Body::wrap_stream(futures::stream::iter(chunks)));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let mut deltas = Vec::new();
    let on_delta = &mut |delta| deltas.push(delta);
    let reply = runtime.block_on(read_reply(protocol, response.into(), 0, on_delta, |_| ()));
    (reply.ok(), deltas)
}
