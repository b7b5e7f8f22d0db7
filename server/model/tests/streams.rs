//! Recorded and odd streams, served over loopback HTTP to the real client.

use std::time::Duration;

use serde_json::{Value, json};
use tandem_model::retry::Backoff;
use tandem_model::*;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

struct Outcome {
    reply: Result<Reply, ModelError>,
    deltas: Vec<Delta>,
}

/// Serves `body` a few bytes at a time, so that events and characters are split.
async fn answer(provider: &str, head: &str, body: &str) -> Outcome {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let response = format!("HTTP/1.1 {head}\r\nconnection: close\r\n\r\n{body}");
    tokio::spawn(async move {
        let (mut socket, _) = listener.accept().await.unwrap();
        assert!(socket.read(&mut [0; 1]).await.unwrap() > 0);
        for piece in response.as_bytes().chunks(7) {
            let _ = socket.write_all(piece).await;
            tokio::task::yield_now().await;
        }
        let _ = socket.shutdown().await;
        let _ = socket.read_to_end(&mut Vec::new()).await;
    });
    let variable =
        |name: &str| Some(if name.ends_with("URL") { url.clone() } else { "secret-key".into() });
    let model = connect(Some(&format!("{provider}/smol")), &variable).unwrap();
    let request = Request { max_tokens: 10, ..Request::default() };
    let mut deltas = Vec::new();
    let reply = model.reply(request, &mut |delta| deltas.push(delta)).await;
    Outcome { reply, deltas }
}

async fn stream(provider: &str, body: &str) -> Outcome {
    answer(provider, "200 OK\r\ncontent-type: text/event-stream", body).await
}

async fn events(provider: &str, events: &[Value]) -> Outcome {
    stream(provider, &events.iter().map(|e| format!("data: {e}\n\n")).collect::<String>()).await
}

fn recorded(provider: &str, name: &str) -> String {
    let protocol = if provider == "chat" { "chat" } else { "messages" };
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recorded");
    std::fs::read_to_string(format!("{folder}/{protocol}-{name}")).unwrap()
}

fn calls(reply: &Reply) -> Vec<(&str, &str)> {
    let calls = reply.blocks.iter().filter_map(Block::call);
    calls.map(|call| (call.name.as_str(), call.arguments.as_str())).collect()
}

const BOTH: [&str; 2] = ["anthropic", "chat"];

#[tokio::test]
async fn a_recorded_call_is_announced_and_counted() {
    for provider in BOTH {
        let outcome = stream(provider, &recorded(provider, "tool-call.sse")).await;
        let reply = outcome.reply.unwrap();
        assert_eq!(calls(&reply), [("read_file", r#"{"path": "add.py"}"#)]);
        assert_eq!(outcome.deltas, [Delta::Call(reply.blocks[0].call().unwrap().clone())]);
        assert_eq!(reply.stop, Stop::Finished);
        assert_eq!(reply.usage, Usage { input: 1, output: 33, cache_read: 332, cache_write: 0 });
    }
}

#[tokio::test]
async fn recorded_replies_that_hit_the_limit_are_cut() {
    for provider in BOTH {
        let call = stream(provider, &recorded(provider, "tool-call-truncated.sse")).await;
        assert_eq!(call.reply.unwrap().stop, Stop::Cut);

        let outcome = stream(provider, &recorded(provider, "text-length.sse")).await;
        let reply = outcome.reply.unwrap();
        let pieces = outcome.deltas.iter().map(|delta| match delta {
            Delta::Text(piece) => piece.as_str(),
            other => panic!("{other:?}"),
        });
        assert_eq!(reply.stop, Stop::Cut);
        assert_eq!(reply.blocks, [Block::Text { text: pieces.collect() }]);
    }
}

#[tokio::test]
async fn a_recorded_overflow_is_too_long() {
    for provider in BOTH {
        let outcome = answer(provider, "400 Bad", &recorded(provider, "overflow.json")).await;
        let error = outcome.reply.unwrap_err();
        assert_eq!(error.kind, ErrorKind::TooLong);
        assert!(error.message.contains("exceeds the available context size"), "{error}");
    }
}

#[tokio::test]
async fn a_stream_that_stops_short_is_retried() {
    for provider in BOTH {
        let whole = recorded(provider, "tool-call.sse");
        let error = stream(provider, &whole[..whole.len() / 2]).await.reply.unwrap_err();
        assert_eq!(error.kind, ErrorKind::Passing(None));
    }
}

#[tokio::test]
async fn sloppy_chat_chunks_are_usable() {
    let call = |call| json!({"choices": [{"delta": {"tool_calls": [call]}}], "usage": {}});
    let chunks = [
        json!({"choices": [], "usage": {"prompt_tokens": null}}),
        call(json!({"function": {"name": "A", "arguments": "{\"n\":"}})),
        call(json!({"function": {"arguments": "1}"}})),
        call(json!({"function": {"name": "B", "arguments": {"n": 2}}})),
        call(json!({"index": 0, "id": "x", "function": {"name": "C", "arguments": null}})),
        call(json!({"index": 1, "id": "y", "function": {"name": "D", "arguments": "{"}})),
        call(json!({"index": 0, "function": {"arguments": "{}"}})),
        call(json!({"index": 1, "function": {"arguments": "}"}})),
        json!({"choices": [{"delta": null, "finish_reason": "stop"}]}),
    ];
    let reply = events("chat", &chunks).await.reply.unwrap();
    assert_eq!(calls(&reply), [("A", "{\"n\":1}"), ("B", "{\"n\":2}"), ("C", "{}"), ("D", "{}")]);
}

#[tokio::test]
async fn thinking_goes_back_verbatim_and_only_to_its_own_protocol() {
    let start = |index, block| json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta = |delta| json!({"type": "content_block_delta", "index": 0, "delta": delta});
    let redacted = json!({"type": "redacted_thinking", "data": "opaque"});
    let stream = [
        start(0, json!({"type": "thinking", "thinking": "", "signature": ""})),
        delta(json!({"type": "thinking_delta", "thinking": "hé "})),
        json!({"type": "not_yet_invented"}),
        delta(json!({"type": "signature_delta", "signature": "sig"})),
        start(1, redacted.clone()),
        start(2, json!({"type": "text", "text": "Done."})),
        json!({"type": "message_stop"}),
    ];
    let blocks = events("anthropic", &stream).await.reply.unwrap().blocks;
    let messages = [Message { role: Role::Assistant, blocks }];
    let request = Request { messages: &messages, max_tokens: 10, ..Request::default() };
    let target = wire::Target { id: "m".into(), profile: Profile::CAUTIOUS, is_openai: false };
    let sent = |protocol: wire::Protocol| {
        serde_json::from_slice::<Value>(&protocol.encode(&target, request)).unwrap()
    };
    let thinking = json!({"type": "thinking", "thinking": "hé ", "signature": "sig"});
    assert_eq!(
        sent(wire::Protocol::Anthropic)["messages"][0]["content"],
        json!([thinking, redacted, {"type": "text", "text": "Done."}])
    );
    assert_eq!(
        sent(wire::Protocol::Chat)["messages"][1],
        json!({"role": "assistant", "content": "Done."})
    );
}

#[tokio::test]
async fn errors_say_whether_to_try_again() {
    let after = |ms| ErrorKind::Overloaded(Some(Duration::from_millis(ms)));
    let limit =
        r#"{"error":{"message":"no","details":{"error_code":"enforced_spend_limit_reached"}}}"#;
    let cases = [
        ("529 Overloaded", "{}", ErrorKind::Overloaded(None)),
        ("429 Slow\r\nretry-after: 2", "{}", after(2000)),
        ("429 Slow\r\nretry-after: 2\r\nretry-after-ms: 30", "{}", after(30)),
        ("429 Slow\r\nretry-after: -1e99", "{}", ErrorKind::Overloaded(None)),
        ("429 Slow", limit, ErrorKind::Rejected),
        ("500 Oops\r\nx-should-retry: false", "{}", ErrorKind::Rejected),
        ("400 Bad\r\nx-should-retry: true", "{}", ErrorKind::Passing(None)),
        ("400 Bad", r#"[{"error":{"message":"prompt is too long"}}]"#, ErrorKind::TooLong),
        ("307 Moved\r\nlocation: /elsewhere", "", ErrorKind::Rejected),
        ("200 OK\r\ncontent-type: text/html", "<p>Sign in</p>", ErrorKind::Rejected),
    ];
    for (head, body, kind) in cases {
        assert_eq!(answer("anthropic", head, body).await.reply.unwrap_err().kind, kind, "{head}");
    }
}

#[tokio::test]
async fn a_refused_key_is_named_but_not_repeated() {
    let outcome = answer("chat", "401 No", r#"{"error":"bad key secret-key"}"#).await;
    assert_eq!(
        outcome.reply.unwrap_err().message,
        "HTTP 401: bad key [key] (check OPENAI_API_KEY)"
    );
}

#[test]
fn backoff_grows_and_then_gives_up() {
    let (mut backoff, error) = (Backoff::default(), ModelError::new(ErrorKind::Passing(None), ""));
    let waits: Vec<_> = std::iter::from_fn(|| backoff.after(&error)).map(|r| r.wait).collect();
    assert_eq!(waits.len(), 8);
    assert!(waits[..6].is_sorted() && waits[7] <= Duration::from_secs(30));
}

#[test]
fn the_keys_in_the_environment_choose_the_default_model() {
    let with = |key: &'static str| connect(None, &|name| (name == key).then(|| "k".to_owned()));
    assert_eq!(with("ANTHROPIC_API_KEY").unwrap().name(), "anthropic/claude-sonnet-5-6");
    assert_eq!(with("OPENAI_API_KEY").unwrap().name(), "chat/gpt-6-sol");
    assert!(with("OTHER").err().unwrap().contains("Set ANTHROPIC_API_KEY or OPENAI_API_KEY"));
}
