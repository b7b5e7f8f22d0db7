//! What a failure is taken for.

use std::time::Duration;

use serde_json::json;
use tandem_model::ErrorKind::*;
use tandem_model::retry::Backoff;
use tandem_model::wire::Protocol::*;
use tandem_model::*;

use crate::serve::*;

#[tokio::test]
async fn errors_say_whether_to_try_again() {
    let after = |ms| Overloaded(Some(Duration::from_millis(ms)));
    let limit =
        r#"{"error":{"message":"no","details":{"error_code":"enforced_spend_limit_reached"}}}"#;
    let cases = [
        ("529 Overloaded", "{}", Overloaded(None)),
        ("500 Oops", "{}", Passing(None)),
        ("429 Slow\r\nretry-after: 2", "{}", after(2000)),
        ("429 Slow\r\nretry-after: 2\r\nretry-after-ms: 30", "{}", after(30)),
        ("429 Slow\r\nretry-after: -1e99", "{}", Overloaded(None)),
        ("429 Slow", r#"{"error":{"details":[{},{"retryDelay":"3s"}]}}"#, after(3000)),
        ("429 Slow", limit, Rejected),
        ("500 Oops\r\nx-should-retry: false", "{}", Rejected),
        ("400 Bad\r\nx-should-retry: true", "{}", Passing(None)),
        ("307 Moved\r\nlocation: /elsewhere", "", Rejected),
        ("200 OK\r\ncontent-type: text/html", "<p>Sign in</p>", Rejected),
    ];
    for (head, body, kind) in cases {
        assert_eq!(answer(Anthropic, head, body).await.reply.unwrap_err().kind, kind, "{head}");
    }
}

#[tokio::test]
async fn each_providers_words_for_too_long_and_stale_are_known() {
    let cases = [
        ("prompt is too long: 1000001 tokens > 1000000 maximum", TooLong),
        ("Input is too long for requested model.", TooLong),
        ("Your input exceeds the context window of this model.", TooLong),
        ("This model's maximum context length is 131072 tokens.", TooLong),
        ("The input token count (2) exceeds the maximum number of tokens allowed (1).", TooLong),
        ("Invalid `signature` in `thinking` block", StaleThinking),
        ("Corrupted thought signature.", StaleThinking),
        (
            "Item 'rs_1' of type 'reasoning' was provided without its required following item.",
            StaleThinking,
        ),
        ("Unknown parameter: 'store'.", Rejected),
    ];
    for (message, kind) in cases {
        let body = json!([{"error": {"message": message}}]).to_string();
        let error = answer(Chat, "400 Bad", &body).await.reply.unwrap_err();
        assert_eq!(error, ModelError::new(kind, format!("HTTP 400: {message}")));
    }
}

#[tokio::test]
async fn errors_inside_a_stream_are_told_apart_too() {
    let failed = |code| json!({"type": "response.failed", "response": {"error": {"code": code, "message": "No."}}});
    let cases = [
        (
            Anthropic,
            json!({"type": "error", "error": {"type": "overloaded_error"}}),
            Overloaded(None),
        ),
        (Responses, failed("rate_limit_exceeded"), Overloaded(None)),
        (Responses, failed("server_error"), Passing(None)),
        (Responses, failed("invalid_prompt"), Rejected),
        (Responses, failed("invalid_encrypted_content"), StaleThinking),
        (Responses, json!({"type": "error", "code": "context_length_exceeded"}), TooLong),
        (Gemini, json!({"error": {"code": 503}}), Overloaded(None)),
        (
            Chat,
            json!({"choices": [{"finish_reason": "insufficient_system_resource"}]}),
            Overloaded(None),
        ),
        (Ollama, json!({"error": "the runner has stopped"}), Passing(None)),
    ];
    for (protocol, event, kind) in cases {
        let error = events(protocol, std::slice::from_ref(&event)).await.reply.unwrap_err();
        assert_eq!(error.kind, kind, "{event}");
    }
}

#[tokio::test]
async fn a_refused_key_is_named_but_not_repeated() {
    let outcome = answer(Chat, "401 No", r#"{"error":"bad key secret-key"}"#).await;
    assert_eq!(outcome.reply.unwrap_err().message, "HTTP 401: bad key [key] (check THE_KEY)");

    let across_the_cut = format!("{}secret-key", "x".repeat(584));
    let message = answer(Chat, "400 No", &across_the_cut).await.reply.unwrap_err().message;
    assert!(message.ends_with("x[key]"), "{message}");
}

#[tokio::test]
async fn a_prompt_that_was_cut_in_silence_is_an_error() {
    let messages = vec![Message { role: Role::User, blocks: vec![text(&"word ".repeat(2500))] }; 4];
    let memo = Memo::default();
    let request = Request { messages: &messages, memo: Some(&memo), ..Request::default() };
    let reading = async |protocol, window, read: u64| {
        let last = json!({"done": true, "prompt_eval_count": read, "usage": {"prompt_tokens": read}, "choices": [{"finish_reason": "stop"}]});
        let mut target = target(protocol);
        target.profile.context_window = window;
        answer_to(target, request, STREAM, &framed(protocol, &[last])).await.reply
    };
    for protocol in [Ollama, Chat] {
        let error = reading(protocol, 32_768, 4096).await.unwrap_err();
        assert!(error.message.contains("only 4096 tokens of a prompt of at least 9000"), "{error}");
        assert_eq!(error.kind, Rejected);
        assert_eq!(reading(protocol, 4096, 4096).await.unwrap_err().kind, TooLong);
        assert!(reading(protocol, 32_768, 16_384).await.is_ok());
    }
}

#[test]
fn backoff_grows_and_then_gives_up() {
    let (mut backoff, error) = (Backoff::default(), ModelError::new(Passing(None), ""));
    let waits: Vec<_> = std::iter::from_fn(|| backoff.after(&error)).map(|r| r.wait).collect();
    assert_eq!(waits.len(), 8);
    assert!(waits[..6].is_sorted() && waits[7] <= Duration::from_secs(30));
}
