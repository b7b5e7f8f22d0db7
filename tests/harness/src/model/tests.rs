//! The model's checks can fail: each case breaks one thing in a request that is accepted.

use serde_json::{Value, json};

use super::http::Received;
use super::{Protocol, Request, rules, signature};

fn request(protocol: Protocol, body: &Value) -> Request {
    let path = if protocol == Protocol::Chat { "chat/completions" } else { "messages" };
    let headers = [
        ("content-type", "application/json".to_owned()),
        ("anthropic-version", "2026-10-21".to_owned()),
        ("authorization", format!("Bearer {}", protocol.key())),
    ];
    let headers = headers.map(|(name, value)| (name.to_owned(), value)).into();
    let received =
        Received { target: format!("POST /v1/{path}"), headers, body: body.to_string().into() };
    Request::parse(received).unwrap()
}

fn messages() -> Value {
    let mut body = json!({
        "model": "m", "stream": true, "max_tokens": 9, "system": "Rules.",
        "tools": [{"name": "Read", "input_schema": {"type": "object"}}],
        "messages": [{"role": "user", "content": "Go."}],
    });
    let signature = signature::sign(&request(Protocol::Messages, &body).prefix(1), "Hmm.");
    let call = |id| json!({"type": "tool_use", "id": id, "name": "Read", "input": {}});
    let result = |id| json!({"type": "tool_result", "tool_use_id": id, "content": "Text."});
    let thought = json!({"type": "thinking", "thinking": "Hmm.", "signature": signature});
    body["messages"].as_array_mut().unwrap().extend([
        json!({"role": "assistant", "content": [thought, call("a"), call("b")]}),
        json!({"role": "user", "content": [result("a"), result("b")]}),
        json!({"role": "user", "content": "More."}),
    ]);
    body
}

fn chat() -> Value {
    let call =
        json!({"id": "a", "type": "function", "function": {"name": "Read", "arguments": "{}"}});
    json!({"model": "m", "stream": true, "messages": [
        {"role": "user", "content": "Go."},
        {"role": "assistant", "content": null, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "Text."},
    ]})
}

fn with(mut body: Value, pointer: &str, value: Value) -> Value {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    let parent = body.pointer_mut(parent).unwrap();
    match key.parse::<usize>() {
        Ok(index) => parent[index] = value,
        Err(_) => parent[key] = value,
    }
    body
}

#[track_caller]
fn assert_rejects(protocol: Protocol, valid: &Value, cases: Value) {
    assert_eq!(rules::check(&request(protocol, valid)), Ok(()));
    for case in cases.as_array().unwrap() {
        let broken = with(valid.clone(), case[0].as_str().unwrap(), case[1].clone());
        let fault = rules::check(&request(protocol, &broken)).expect_err(&case.to_string());
        assert!(fault.contains(case[2].as_str().unwrap()), "{case}: {fault}");
    }
}

#[test]
fn messages_requests_are_checked() {
    let marked = json!({"type": "text", "text": "x", "cache_control": {"type": "ephemeral"}});
    assert_rejects(
        Protocol::Messages,
        &messages(),
        json!([
            ["/temperature", 0, "temperature"],
            ["/max_tokens", null, "max_tokens"],
            ["/system", "Other rules.", "different conversation"],
            ["/tools/0/name", "Write", "different conversation"],
            ["/messages/0/content", "Stop.", "different conversation"],
            ["/messages/1/content/0/thinking", "Hmm", "altered"],
            ["/messages/1/content/1/input", "text", "not an object"],
            ["/messages/1/content/2/id", "a", "repeated"],
            ["/messages/2/content/0", marked, "follows other content"],
            ["/messages/2/content/1", marked, "no result"],
            ["/messages/2/content/1/tool_use_id", "a", "no open call"],
            ["/messages/3/content", " ", "blank"],
            ["/messages/3/content", [], "empty"],
            ["/messages/3/content", vec![&marked; 5], "breakpoints"],
            ["/messages/3/role", "assistant", "last message"],
        ]),
    );
    for header in ["authorization", "anthropic-version"] {
        let mut request = request(Protocol::Messages, &messages());
        request.headers.remove(header);
        assert!(rules::check(&request).is_err(), "{header}");
    }
}

#[test]
fn chat_requests_are_checked() {
    assert_rejects(
        Protocol::Chat,
        &chat(),
        json!([
            ["/messages/0/content", "", "empty"],
            ["/messages/1/tool_calls/0/function/arguments", "{", "ill-formed"],
            ["/messages/2/tool_call_id", "b", "no open call"],
            ["/messages/2/role", "user", "no result"],
        ]),
    );
}

#[test]
fn a_request_may_grow_and_move_its_breakpoints_but_not_change() {
    let before = request(Protocol::Messages, &messages());
    let extends = |pointer, value| {
        let after = request(Protocol::Messages, &with(messages(), pointer, value));
        rules::check_extends(&before, &after).is_ok()
    };
    let text = |text| json!({"type": "text", "text": text});
    assert!(extends("/messages/3/content", json!([text("More."), text("And more.")])));
    assert!(extends("/messages/2/content/0/cache_control", json!({"type": "ephemeral"})));
    assert!(!extends("/messages/2/content/0/content", json!("Pruned.")));
    assert!(!extends("/messages/3/content", json!([{"text": "More.", "type": "text"}])));
    assert!(!extends("/messages/3/content", json!([])));
}
