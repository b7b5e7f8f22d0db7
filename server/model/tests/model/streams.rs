//! Recorded and odd streams, served over loopback HTTP to the real client.

use serde_json::json;
use tandem_model::wire::Protocol::{self, *};
use tandem_model::*;

use crate::serve::*;

fn recorded(protocol: Protocol, name: &str) -> String {
    let name = match protocol {
        Anthropic => format!("messages-{name}"),
        Ollama => format!("ollama-{}", name.replace(".sse", ".jsonl")),
        other => format!("{other:?}-{name}").to_lowercase(),
    };
    std::fs::read_to_string(format!("{}/tests/recorded/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

fn calls(reply: &Reply) -> Vec<(&str, &str)> {
    let calls = reply.blocks.iter().filter_map(Block::call);
    calls.map(|call| (call.name.as_str(), call.arguments.as_str())).collect()
}

#[tokio::test]
async fn a_recorded_call_is_announced_and_counted() {
    for protocol in [Anthropic, Chat, Responses] {
        let outcome = stream(protocol, &recorded(protocol, "tool-call.sse")).await;
        let reply = outcome.reply.unwrap();
        assert_eq!(calls(&reply), [("read_file", r#"{"path": "add.py"}"#)]);
        assert_eq!(outcome.deltas, [Delta::Call(reply.blocks[0].call().unwrap().clone())]);
        assert_eq!(reply.stop, Stop::Finished);
        assert_eq!(
            reply.usage,
            Usage { input: 1, output: 33, cache_read: 332, ..Usage::default() }
        );
    }
}

#[tokio::test]
async fn recorded_replies_that_hit_the_limit_are_cut() {
    for protocol in [Anthropic, Chat] {
        let call = stream(protocol, &recorded(protocol, "tool-call-truncated.sse")).await;
        assert_eq!(call.reply.unwrap().stop, Stop::Cut);
    }
    for protocol in [Anthropic, Chat, Ollama] {
        let outcome = stream(protocol, &recorded(protocol, "text-length.sse")).await;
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
    for protocol in [Anthropic, Chat, Responses, Ollama] {
        let outcome = answer(protocol, "400 Bad", &recorded(protocol, "overflow.json")).await;
        let error = outcome.reply.unwrap_err();
        assert_eq!(error.kind, ErrorKind::TooLong);
        assert!(error.message.contains("exceeds the"), "{error}");
    }
}

#[tokio::test]
async fn a_stream_that_stops_short_is_retried() {
    for protocol in [Anthropic, Chat, Responses] {
        let whole = recorded(protocol, "tool-call.sse");
        let error = stream(protocol, &whole[..whole.len() / 2]).await.reply.unwrap_err();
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
    let reply = events(Chat, &chunks).await.reply.unwrap();
    assert_eq!(calls(&reply), [("A", "{\"n\":1}"), ("B", "{\"n\":2}"), ("C", "{}"), ("D", "{}")]);
}

#[tokio::test]
async fn a_response_that_fills_its_limit_is_cut_whatever_it_says() {
    let body = recorded(Responses, "text-length.sse");
    let tokens = stream(Responses, &body).await.reply.unwrap().usage.output;
    let request = Request { max_tokens: tokens as u32, ..Request::default() };
    let outcome = answer_to(target(Responses), request, STREAM, &body).await;
    assert_eq!(outcome.reply.unwrap().stop, Stop::Cut);
}

#[tokio::test]
async fn each_protocol_counts_cached_tokens_apart() {
    let details = json!({"cached_tokens": 60, "cache_write_tokens": 30});
    let chat = |usage| json!({"choices": [{"finish_reason": "stop"}], "usage": usage});
    let responses =
        json!({"input_tokens": 100, "output_tokens": 7, "input_tokens_details": details});
    let gemini = json!({"promptTokenCount": 100, "cachedContentTokenCount": 60, "candidatesTokenCount": 3, "thoughtsTokenCount": 4});
    let cases = [
        (Responses, json!({"type": "response.completed", "response": {"usage": responses}}), 30),
        (
            Chat,
            chat(
                json!({"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": details}),
            ),
            30,
        ),
        (
            Chat,
            chat(
                json!({"prompt_tokens": 100, "completion_tokens": 7, "prompt_cache_hit_tokens": 60}),
            ),
            0,
        ),
        (Gemini, json!({"candidates": [{"finishReason": "STOP"}], "usageMetadata": gemini}), 0),
    ];
    for (protocol, event, cache_write) in cases {
        let usage = events(protocol, &[event]).await.reply.unwrap().usage;
        assert_eq!(
            usage,
            Usage { input: 40 - cache_write, output: 7, cache_read: 60, cache_write, fee: 0 }
        );
    }
}

#[tokio::test]
async fn a_response_keeps_text_that_was_cut_and_items_that_were_not_streamed() {
    let delta = json!({"type": "response.output_text.delta", "delta": "Half"});
    let cut = json!({"type": "response.incomplete", "response": {"incomplete_details": {"reason": "max_output_tokens"}}});
    let reply = events(Responses, &[delta, cut]).await.reply.unwrap();
    assert_eq!((reply.stop, reply.blocks), (Stop::Cut, vec![text("Half")]));

    let call = json!({"type": "function_call", "call_id": "c", "name": "A", "arguments": "{}"});
    let whole = json!({"type": "response.completed", "response": {"output": [call]}});
    assert_eq!(calls(&events(Responses, &[whole]).await.reply.unwrap()), [("A", "{}")]);
}

#[tokio::test]
async fn gemini_says_why_it_stopped() {
    let ending = async |reason| {
        events(Gemini, &[json!({"candidates": [{"finishReason": reason}]})]).await.reply
    };
    assert_eq!(ending("MAX_TOKENS").await.unwrap().stop, Stop::Cut);
    assert_eq!(ending("MALFORMED_FUNCTION_CALL").await.unwrap_err().kind, ErrorKind::Passing(None));
    assert_eq!(
        ending("MISSING_THOUGHT_SIGNATURE").await.unwrap_err().kind,
        ErrorKind::StaleThinking
    );
    let blocked = events(Gemini, &[json!({"promptFeedback": {"blockReason": "SAFETY"}})]).await;
    assert!(
        matches!(blocked.reply.unwrap().stop, Stop::Refused(Some(why)) if why.contains("SAFETY"))
    );
}

#[tokio::test]
async fn a_chat_call_is_announced_when_it_is_whole_whatever_its_strings_hold() {
    let arguments = json!({"a": "}\"}", "b": {"c": "{\\"}, "d": "\\\"{"}).to_string();
    let chunk = |function| json!({"choices": [{"delta": {"tool_calls": [{"index": 0, "function": function}]}}]});
    let pieces = arguments.chars().map(|piece| chunk(json!({"arguments": piece})));
    let stream: Vec<_> = [chunk(json!({"name": "A"}))].into_iter().chain(pieces).collect();
    let call = ToolCall { name: "A".into(), arguments, ..ToolCall::default() };
    assert_eq!(events(Chat, &stream).await.deltas, [Delta::Call(call)]);
}
