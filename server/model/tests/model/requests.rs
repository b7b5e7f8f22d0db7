//! What is sent: a history from any model, effort, and each dialect's quirks.

use serde_json::{Value, json};
use tandem_model::wire::Protocol::{self, *};
use tandem_model::wire::{Dialect, Target};
use tandem_model::*;

use crate::serve::*;

const ALL: [Protocol; 5] = [Anthropic, Responses, Chat, Gemini, Ollama];

fn sent(target: &Target, request: Request<'_>) -> Value {
    serde_json::from_slice(&target.encode(request)).unwrap()
}

fn replayed(target: &Target, blocks: &[Block]) -> Value {
    let messages = [Message { role: Role::Assistant, blocks: blocks.to_vec() }];
    sent(target, Request { messages: &messages, ..Request::default() })
}

fn call(id: &str) -> Block {
    Block::Call(ToolCall {
        id: id.into(),
        name: "A".into(),
        arguments: "{}".into(),
        ..Default::default()
    })
}

fn speaking(dialect: Dialect, id: &str) -> Target {
    Target { dialect, id: id.into(), ..target(Chat) }
}

#[tokio::test]
async fn thinking_goes_back_verbatim_and_only_to_its_own_model() {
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
    let blocks = events(Anthropic, &stream).await.reply.unwrap().blocks;
    let thinking = json!({"type": "thinking", "thinking": "hé ", "signature": "sig"});
    let done = json!({"type": "text", "text": "Done."});
    let content = |target| replayed(&target, &blocks)["messages"][0]["content"].clone();
    assert_eq!(content(target(Anthropic)), json!([thinking, redacted, done]));
    assert_eq!(content(Target { name: "test/other".into(), ..target(Anthropic) }), json!([done]));
    assert_eq!(
        replayed(&target(Chat), &blocks)["messages"][1],
        json!({"role": "assistant", "content": "Done."})
    );
}

#[tokio::test]
async fn openrouters_reasoning_goes_back_whole() {
    let chunk = |piece| json!({"choices": [{"delta": {"reasoning_details": [piece]}, "finish_reason": "stop"}]});
    let encrypted = json!({"type": "reasoning.encrypted", "data": "a", "index": 0});
    let pieces = [
        json!({"type": "reasoning.text", "text": "One ", "signature": null, "index": 0}),
        json!({"type": "reasoning.text", "text": "two.", "index": 0}),
        json!({"type": "reasoning.text", "signature": "sig", "index": 0}),
        encrypted.clone(),
        encrypted.clone(),
    ];
    let mut blocks = events(Chat, &pieces.map(chunk)).await.reply.unwrap().blocks;
    blocks.push(text("Done."));
    let whole =
        json!({"type": "reasoning.text", "text": "One two.", "signature": "sig", "index": 0});
    let body = replayed(&speaking(Dialect::OpenRouter, "anthropic/x"), &blocks);
    assert_eq!(body["messages"][1]["reasoning_details"], json!([whole, encrypted, encrypted]));
    assert!(body["cache_control"].is_object());
}

#[tokio::test]
async fn gemini_behind_chat_completions_gets_a_signature_and_no_one_else_does() {
    let signature = json!({"google": {"thought_signature": "sig"}});
    let wire = json!({"id": "c", "function": {"name": "A", "arguments": "{}"}, "extra_content": signature});
    let chunk = json!({"choices": [{"delta": {"tool_calls": [wire]}, "finish_reason": "stop"}]});
    let own = events(Chat, &[chunk]).await.reply.unwrap().blocks;
    let extra = |target: &Target, blocks: &[Block]| {
        replayed(target, blocks)["messages"][1]["tool_calls"][0]["extra_content"].clone()
    };
    let gemini = speaking(Dialect::Plain, "gemini-4");
    assert_eq!(extra(&gemini, &own), signature);
    assert_eq!(
        extra(&gemini, &[call("c")])["google"]["thought_signature"],
        "skip_thought_signature_validator"
    );
    assert_eq!(extra(&Target { name: "test/other".into(), ..target(Chat) }, &own), Value::Null);
}

#[test]
fn deepseek_gets_a_reasoning_field_on_every_reply() {
    let field = |dialect| {
        replayed(&speaking(dialect, "x"), &[call("c")])["messages"][1]["reasoning_content"].clone()
    };
    assert_eq!([field(Dialect::DeepSeek), field(Dialect::Plain)], [json!(""), Value::Null]);
}

#[test]
fn an_id_that_is_too_long_for_openai_is_shortened_in_the_call_and_its_result() {
    let id = "x".repeat(60);
    let result = Block::Result(ToolResult { id: id.clone(), content: "ok".into(), ok: true });
    let messages = [
        Message { role: Role::Assistant, blocks: vec![call(&id)] },
        Message { role: Role::User, blocks: vec![result] },
    ];
    let body = sent(
        &speaking(Dialect::OpenAi, "x"),
        Request { messages: &messages, ..Request::default() },
    );
    let short = body["messages"][1]["tool_calls"][0]["id"].as_str().unwrap();
    assert!(short.len() <= 40 && body["messages"][2]["tool_call_id"] == short);
}

#[test]
fn a_model_is_told_of_the_images_and_calls_that_it_cannot_take() {
    let image = Block::Image(Image { media_type: "image/png".into(), data: "PIXELS".into() });
    let result = Block::Result(ToolResult { id: "ID".into(), content: "OUTCOME".into(), ok: true });
    let messages = [
        Message { role: Role::User, blocks: vec![image] },
        Message { role: Role::Assistant, blocks: vec![call("ID")] },
        Message { role: Role::User, blocks: vec![result] },
    ];
    let tools = [ToolSpec { name: "A".into(), description: "DECLARED".into(), schema: json!({}) }];
    let request = Request { messages: &messages, tools: &tools, ..Request::default() };
    for protocol in ALL {
        let mut target = target(protocol);
        let has = |target: &Target| {
            let body = sent(target, request).to_string();
            ["PIXELS", "DECLARED", "OUTCOME", "cannot see", "[Called A {}]"]
                .map(|it| body.contains(it))
        };
        assert_eq!(has(&target), [true, true, true, false, false], "{protocol:?}");
        (target.profile.sees_images, target.profile.calls_tools) = (false, false);
        assert_eq!(has(&target), [false, false, true, true, true], "{protocol:?}");
    }
}

#[test]
fn effort_becomes_the_nearest_level_in_each_protocols_words() {
    let cases = [
        (target(Anthropic), "/output_config/effort", "high"),
        (target(Responses), "/reasoning/effort", "high"),
        (target(Chat), "/reasoning_effort", "high"),
        (speaking(Dialect::OpenRouter, "x"), "/reasoning/effort", "high"),
        (speaking(Dialect::LlamaCpp, "x"), "/chat_template_kwargs/reasoning_effort", "high"),
        (target(Gemini), "/generationConfig/thinkingConfig/thinkingLevel", "HIGH"),
        (target(Ollama), "/think", "high"),
    ];
    let hardest = Request { effort: Some(Effort::Max), ..Request::default() };
    for (mut target, pointer, level) in cases {
        assert_eq!(sent(&target, hardest).pointer(pointer), Some(&json!(level)));
        assert_eq!(sent(&target, Request::default()).pointer(pointer), None);
        target.profile.efforts = Efforts::default();
        assert_eq!(sent(&target, hardest).pointer(pointer), None);
    }
}

#[test]
fn tools_that_are_off_stay_declared_where_they_can_be_forbidden() {
    let tools = [ToolSpec { name: "A".into(), description: String::new(), schema: json!({}) }];
    let request = Request { tools: &tools, tools_are_off: true, ..Request::default() };
    let cases = [
        (Anthropic, "/tool_choice/type", "none"),
        (Responses, "/tool_choice", "none"),
        (Chat, "/tool_choice", "none"),
        (Gemini, "/toolConfig/functionCallingConfig/mode", "NONE"),
    ];
    for (protocol, pointer, word) in cases {
        let body = sent(&target(protocol), request);
        assert!(
            body.pointer(pointer) == Some(&json!(word)) && body["tools"][0].is_object(),
            "{body}"
        );
    }
    assert_eq!(sent(&target(Ollama), request).get("tools"), None);
}

#[test]
fn a_memo_changes_no_request() {
    let mut targets = Vec::from(ALL.map(target));
    targets.push(speaking(Dialect::LlamaCpp, "smol"));
    let mut toolless = target(Anthropic);
    toolless.profile.calls_tools = false;
    targets.push(toolless);
    for seed in 0..100 {
        let (mut random, memo) = (fastrand::Rng::with_seed(seed), Memo::default());
        let (mut messages, mut target) =
            (Vec::<Message>::new(), &targets[seed as usize % targets.len()]);
        for step in 0..30 {
            let id = format!("c{step}");
            let result =
                Block::Result(ToolResult { id: id.clone(), content: "[".into(), ok: true });
            let mut say = |role, blocks| messages.push(Message { role, blocks });
            match random.u8(..8) {
                0 => say(Role::User, vec![text(&id)]),
                1 => say(Role::Assistant, vec![text(&id)]),
                2 => say(Role::User, Vec::new()),
                3 => messages.last_mut().into_iter().for_each(|last| last.blocks.push(text(&id))),
                4 if seed % 2 == 0 => target = &targets[random.usize(..targets.len())],
                _ => {
                    say(Role::Assistant, vec![call(&id)]);
                    say(Role::User, vec![result]);
                }
            }
            let max_tokens = if random.u8(..10) == 0 { 999 } else { 100 };
            let plain = Request { messages: &messages, max_tokens, ..Request::default() };
            let body = target.encode(Request { memo: Some(&memo), ..plain });
            assert_eq!(body, target.encode(plain), "seed {seed}, step {step}");
            assert!(serde_json::from_slice::<Value>(&body).is_ok());
        }
    }
}

#[test]
fn damaged_reasoning_is_left_out() {
    for protocol in ALL {
        for block in [json!("text"), json!([1]), json!(1)] {
            let blocks = [Block::Opaque { protocol, model: String::new(), block }, call("a")];
            let target = target(protocol);
            assert_eq!(replayed(&target, &blocks), replayed(&target, &blocks[1..]));
        }
    }
}
