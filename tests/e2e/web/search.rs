//! The provider's search, in the shapes that the makers' SDKs declare, and the configured ones.

use serde_json::{Value, json};
use tandem_harness::{Project, Protocol, Reply, Setup};

use super::site::*;
use crate::scenario::*;

const URL: &str = "https://docs.example/tokio";

fn search() -> Reply {
    let (allowed, blocked) = (["docs.example"], ["old.docs.example"]);
    let input =
        json!({"query": "tokio & más", "allowed_domains": allowed, "blocked_domains": blocked});
    Reply::call("WebSearch", input)
}

fn provider_answers(project: &Project, events: Value) {
    let events = events.as_array().unwrap().iter();
    let stream: String = events.map(|event| format!("data: {event}\n\n")).collect();
    project.model.aside(move |_| Reply::raw(stream.clone()));
}

fn anthropic(found: Value) -> Value {
    let start = |index, block| json!({"type": "content_block_start", "index": index, "content_block": block});
    json!([
        {"type": "message_start", "message": {"usage": {"input_tokens": 10}}},
        start(0, json!({"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}})),
        start(1, json!({"type": "web_search_tool_result", "tool_use_id": "s", "content": found})),
        start(2, json!({"type": "text", "text": "It is 2.0."})),
        {"type": "message_stop"},
    ])
}

fn searxng() -> Site {
    let results = json!({"results": [
        {"url": URL, "title": "Tokio", "content": "A\n runtime"},
        {"url": "https://old.docs.example/", "title": "Blocked"},
        {"url": "https://other.example/", "title": "Not allowed"},
        {"title": "No URL"},
    ]});
    Site::start(move |_| typed("application/json", results.to_string()))
}

#[test]
fn each_provider_searches_beside_the_conversation_and_is_paid_for() {
    let item = |item| json!({"type": "response.output_item.done", "item": item});
    let cited = json!([{"type": "url_citation", "url": URL, "title": "Tokio"}]);
    let responses = json!([
        item(json!({"type": "web_search_call", "status": "completed",
            "action": {"type": "search", "sources": [{"type": "url", "url": URL}]}})),
        item(json!({"type": "message",
            "content": [{"type": "output_text", "text": "It is 2.0.", "annotations": cited}]})),
        {"type": "response.completed", "response": {"usage": {"input_tokens": 10}}},
    ]);
    let gemini = json!([{"usageMetadata": {"promptTokenCount": 10}, "candidates": [{
        "content": {"parts": [{"text": "It is 2.0."}]},
        "finishReason": "STOP",
        "groundingMetadata": {
            "webSearchQueries": ["a", "b"],
            "groundingChunks": [{"web": {"uri": "https://via.example/1", "title": "docs.example"}}],
        },
    }]}]);
    let found = json!([{"type": "web_search_result", "url": URL, "title": "Tokio"}]);
    let tokio = &*format!("Tokio\n{URL}");
    for (protocol, events, tool, hit, fee) in [
        (Protocol::Messages, anthropic(found), "web_search_20250305", tokio, 0.01),
        (Protocol::Responses, responses, r#"{"allowed_domains":["docs.example"]}"#, tokio, 0.01),
        (Protocol::Gemini, gemini, "googleSearch", "docs.example\nhttps://via.example/1", 0.028),
    ] {
        let project = speaking(protocol);
        provider_answers(&project, events);
        let run = succeeds(stream(&project, [search().usage(1, 1), done().usage(1, 1)]));
        assert_eq!(project.model.last_request().result().ok(), format!("It is 2.0.\n\n{hit}"));
        assert_has(&project.model.request(0).body["tools"].to_string(), &["WebSearch"]);
        let [asked] = &project.model.side_requests()[..] else { panic!("expected one search") };
        assert_has(&asked.body["tools"].to_string(), &[tool]);
        assert_eq!(asked.user_text(), "tokio & más site:docs.example -site:old.docs.example");
        assert_ne!(asked.model(), project.model.request(0).model());
        let cost = run.result()["costUsd"].as_f64().unwrap();
        assert!((fee..fee + 0.001).contains(&cost), "{protocol:?} cost {cost}");
    }
}

#[test]
fn an_answer_with_no_search_behind_it_is_an_error() {
    let (ignored, refused) = (project(), project());
    ignored.model.aside(|_| Reply::text("From memory."));
    assert_has(calls(&ignored, [search()])[0].error(), &["no search was run"]);
    provider_answers(&refused, anthropic(json!({"error_code": "too_many_requests"})));
    assert_has(calls(&refused, [search()])[0].error(), &["too_many_requests"]);
}

#[test]
fn searxng_serves_a_provider_that_has_no_search_or_refuses_it() {
    for protocol in [Protocol::Chat, Protocol::Messages] {
        let (site, project) = (searxng(), speaking(protocol));
        project.model.aside(|_| Reply::error(400, "invalid_request_error", "Not enabled."));
        project.settings(json!({"webSearch": {"service": "searxng", "url": site.url("/sx/")}}));
        assert_eq!(calls(&project, [search()])[0].ok(), format!("Tokio\n{URL}\nA runtime"));
        assert_has(&site.heads()[0], &["GET /sx/search?q=tokio+%26+m%C3%A1s+site", "format=json"]);
        assert_eq!(project.model.side_requests().is_empty(), protocol == Protocol::Chat);
    }
}

#[test]
fn braves_key_goes_to_brave_and_nowhere_else() {
    let (key, elsewhere) = ("the-search-key", searxng());
    let result = json!({"url": URL, "title": "Tokio", "description": "It&#x27;s fast"});
    let mut answers = [
        typed("application/json", json!({"web": {"results": [result]}}).to_string()),
        answer("422 Unprocessable Entity", key),
        redirect(&elsewhere.url("/")),
    ]
    .into_iter();
    let site = Site::start(move |_| answers.next().unwrap());
    let mut project = speaking(Protocol::Chat);
    project.set_env("BRAVE_API_KEY", key);
    project.set_env("TANDEM_LOG", "trace");
    project.settings(json!({"webSearch": {"service": "brave", "url": site.url("/web")}}));
    let run = stream(&project, [search(), search(), search(), Reply::bash("env"), done()]);
    let results = project.model.last_request().all_results();
    assert_eq!(results[0].text, format!("Tokio\n{URL}\nIt's fast"));
    assert_has(&site.heads()[0], &["GET /web/search?", &format!("x-subscription-token: {key}")]);
    assert_has(&results[1].text, &["answers 422"]);
    assert_has(&results[3].text, &["TANDEM_LOG"]);
    assert!(elsewhere.heads().is_empty());
    let log = std::fs::read_to_string(&project.logs()[0]).unwrap();
    assert_lacks(&[log, run.stdout, run.stderr].concat(), &[key]);
}

#[test]
fn with_no_way_to_search_it_is_not_offered_and_a_project_cannot_name_one() {
    let (site, project) = (searxng(), speaking(Protocol::Chat));
    let settings = json!({"webSearch": {"service": "searxng", "url": site.url("")}});
    project.write(".tandem/settings.json", settings.to_string());
    let lookup = Reply::call("ToolSearch", json!({"query": "web"}));
    let request = play(&project, &["Go.", "--trust"], [lookup, search()]);
    for offer in [request.body["tools"].to_string(), request.all_results()[0].text.clone()] {
        assert_has(&offer, &["WebFetch"]);
        assert_lacks(&offer, &["WebSearch"]);
    }
    assert_has(&request.result().text, &["no web search"]);
    assert!(site.heads().is_empty());
}

#[test]
fn a_search_waits_for_an_approval_that_can_be_kept() {
    let (site, project) = (searxng(), speaking(Protocol::Chat));
    project.settings(json!({"webSearch": {"service": "searxng", "url": site.url("")}}));
    let editor = Setup::plugin().start(&project);
    begin(&project, &editor, [search(), search()]);
    let approval = editor.next_event("approval");
    assert!(site.heads().is_empty());
    editor.approve(&approval, "always");
    finish(&project, &editor);
    assert_eq!(site.heads().len(), 2);
}
