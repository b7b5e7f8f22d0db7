//! What the real APIs reject, and the rule that a request extends the one before it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::request::{blocks, list, results_in, string};
use super::{Protocol, Request, gemini, ollama, responses, signature};

pub(super) type Verdict = Result<(), String>;

macro_rules! require {
    ($holds:expr, $($fault:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($fault)+));
        }
    };
}
pub(super) use require;

pub(super) fn check(request: &Request) -> Verdict {
    require!(has_key(request), "the key is missing or wrong");
    require!(header(request, "content-type") == "application/json", "the content type is wrong");
    require!(!request.model().is_empty(), "the model is missing");
    require!(request.view["stream"] == true, "only streaming is scripted");
    let last = request.messages().last().ok_or("there are no messages")?;
    require!(
        last["role"] != "assistant" || request.follows_pause,
        "the last message is the assistant's"
    );
    check_tools(request)?;
    check_pairs(request)?;
    match request.protocol {
        Protocol::Messages => check_messages(request),
        Protocol::Chat => check_chat(request),
        Protocol::Responses => check_chat(request).and(responses::check(request)),
        Protocol::Gemini => check_chat(request).and(gemini::check(request)),
        Protocol::Ollama => check_chat(request).and(ollama::check(request)),
    }
}

pub(super) fn check_extends(previous: &Request, request: &Request) -> Verdict {
    let mut now = request.prefix(usize::MAX).into_iter();
    for before in previous.prefix(usize::MAX) {
        let now = now.next().unwrap_or_default();
        require!(before == now, "it does not extend the last one.\nwas: {before}\nnow: {now}");
    }
    Ok(())
}

fn check_tools(request: &Request) -> Verdict {
    let mut seen = BTreeSet::new();
    for (name, tool) in request.tool_names().into_iter().zip(list(&request.view["tools"])) {
        require!(is_identifier(name) && name.len() <= 64, "the tool name {name:?} is ill-formed");
        require!(seen.insert(name), "the tool {name} is declared twice");
        let schema = match request.protocol {
            Protocol::Messages => &tool["input_schema"],
            _ => &tool["function"]["parameters"],
        };
        require!(schema["type"] == "object", "the schema of {name} is not an object");
    }
    Ok(())
}

/// Each call has a new id, and exactly one result before anything else is said.
fn check_pairs(request: &Request) -> Verdict {
    let mut seen = BTreeSet::new();
    let mut open = BTreeSet::new();
    for message in request.messages() {
        let content = blocks(&message["content"]);
        let results = results_in(message);
        let leading = content.iter().take_while(|block| block["type"] == "tool_result").count();
        let is_tool = message["role"] == "tool";
        require!(is_tool || leading == results.len(), "a tool result follows other content");
        for result in &results {
            require!(open.remove(&result.id), "the result {:?} answers no open call", result.id);
        }
        require!(is_tool || open.is_empty(), "the calls {open:?} have no result");
        let calls = content.iter().filter(|block| block["type"] == "tool_use");
        for call in calls.chain(list(&message["tool_calls"])) {
            let id = string(&call["id"]).to_owned();
            require!(!id.is_empty(), "a call has no id");
            require!(seen.insert(id.clone()), "the call id {id:?} is repeated");
            open.insert(id);
        }
    }
    require!(open.is_empty(), "the calls {open:?} have no result");
    Ok(())
}

fn check_messages(request: &Request) -> Verdict {
    let body = &request.body;
    require!(!header(request, "anthropic-version").is_empty(), "anthropic-version is missing");
    require!(body["max_tokens"].as_u64() > Some(0), "max_tokens is missing");
    for key in ["temperature", "top_p", "top_k"] {
        require!(body.get(key).is_none(), "{key} is not accepted");
    }
    let has_both =
        |tool: &Value| tool["allowed_domains"].is_array() && tool["blocked_domains"].is_array();
    require!(!list(&body["tools"]).iter().any(has_both), "domains are both allowed and blocked");
    require!(count_breakpoints(body) <= 4, "there are more than 4 cache breakpoints");
    require!(request.messages()[0]["role"] == "user", "the first message is not the user's");
    for block in blocks(&body["system"]) {
        check_block(request, 0, "system", &block)?;
    }
    for (index, message) in request.messages().iter().enumerate() {
        let content = blocks(&message["content"]);
        require!(!content.is_empty(), "message {index} is empty");
        for block in &content {
            check_block(request, index, string(&message["role"]), block)
                .map_err(|fault| format!("message {index}: {fault}"))?;
        }
    }
    Ok(())
}

fn check_block(request: &Request, message: usize, role: &str, block: &Value) -> Verdict {
    match (role, string(&block["type"])) {
        ("user" | "assistant" | "system", "text") => {
            require!(!string(&block["text"]).trim().is_empty(), "a text block is blank");
        }
        ("assistant", kind @ ("thinking" | "redacted_thinking")) => {
            require!(block.get("cache_control").is_none(), "thinking has a cache breakpoint");
            let signed = string(&block[if kind == "thinking" { "signature" } else { "data" }]);
            signature::verify(signed, &request.prefix(message), string(&block["thinking"]))?;
        }
        ("assistant", "tool_use") => {
            require!(is_identifier(string(&block["id"])), "the id {} is ill-formed", block["id"]);
            require!(!string(&block["name"]).is_empty(), "a call has no name");
            require!(block["input"].is_object(), "the input of a call is not an object");
        }
        ("user", "tool_result") => {
            let content = &block["content"];
            let empty = string(content).is_empty() && list(content).is_empty();
            require!(block["is_error"] != true || !empty, "an error result is empty");
            for inner in list(content) {
                check_block(request, message, role, inner)?;
            }
        }
        ("user", "image" | "document") => {}
        (role, kind) => return Err(format!("the role {role:?} cannot have a {kind:?} block")),
    }
    Ok(())
}

fn check_chat(request: &Request) -> Verdict {
    let is_routed_to_claude = request.model().starts_with("anthropic/");
    require!(
        is_routed_to_claude || count_breakpoints(&request.body) == 0,
        "cache_control is not accepted"
    );
    for (index, message) in request.messages().iter().enumerate() {
        let content = &message["content"];
        let has_content = !string(content).is_empty() || !list(content).is_empty();
        let calls = list(&message["tool_calls"]);
        let valid = match string(&message["role"]) {
            "system" | "developer" | "user" => has_content,
            "assistant" => has_content || !calls.is_empty(),
            "tool" => !content.is_null(),
            _ => false,
        };
        require!(valid, "message {index} is empty or has no known role: {message}");
        let empty_list = message["tool_calls"].is_array() && calls.is_empty();
        require!(!empty_list, "message {index} has an empty list of calls");
        for call in calls {
            let function = &call["function"];
            // llama.cpp and vLLM parse the arguments to fill in their chat templates.
            let parsed = serde_json::from_str::<Value>(string(&function["arguments"]));
            let named = call["type"] == "function" && !string(&function["name"]).is_empty();
            require!(named && parsed.is_ok(), "message {index} has an ill-formed call: {call}");
        }
    }
    Ok(())
}

fn header<'r>(request: &'r Request, name: &str) -> &'r str {
    request.headers.get(name).map_or("", String::as_str)
}

fn has_key(request: &Request) -> bool {
    let authorization = header(request, "authorization");
    let own_header = match request.protocol {
        Protocol::Messages => "x-api-key",
        Protocol::Gemini => "x-goog-api-key",
        Protocol::Chat | Protocol::Responses => "api-key",
        Protocol::Ollama => return true,
    };
    let key = request.protocol.key();
    header(request, own_header).starts_with(key)
        || authorization.starts_with(&format!("Bearer {key}"))
        || authorization.starts_with(&format!("AWS4-HMAC-SHA256 Credential={key}/"))
}

fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}

fn count_breakpoints(value: &Value) -> usize {
    match value {
        Value::Object(object) => {
            let inner: usize = object.values().map(count_breakpoints).sum();
            inner + usize::from(object.contains_key("cache_control"))
        }
        other => list(other).iter().map(count_breakpoints).sum(),
    }
}
