//! Every wire protocol, and a conversation that moves between them.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;
use tandem_harness::{Protocol, Reply, Setup, Stop};

use crate::scenario::*;

fn echo(word: &str) -> Reply {
    Reply::bash(&format!("echo {word}"))
}

#[test]
fn each_protocol_streams_thinks_calls_and_resumes() {
    for protocol in Protocol::ALL {
        let project = speaking(protocol);
        let first =
            Reply::thinking("Hmm é.").and_text("Two at once.").and(echo("one")).and(echo("two"));
        let run = succeeds(stream(&project, [first, done().usage(500, 20)]));
        assert_eq!(column(&run.events("thinking"), "delta").concat(), "Hmm é.");
        assert_eq!(column(&run.events("text"), "delta").concat(), "Two at once.Done.");
        assert_eq!(run.result()["usage"]["input"], 600);

        let request = play(&project, &["Go on.", "--continue"], []);
        let results: Vec<_> =
            request.all_results().iter().map(|it| it.text.trim().to_owned()).collect();
        assert_eq!((request.protocol, results), (protocol, vec!["one".into(), "two".into()]));
        assert_eq!(request.assistant_text(), "Two at once.\nDone.");
    }
}

#[test]
fn each_protocol_recovers_from_a_broken_stream_an_error_in_it_and_the_output_limit() {
    for protocol in Protocol::ALL {
        let project = speaking(protocol);
        let script = [
            echo("early >> count").and_eof(),
            Reply::text("Half").and_error("overloaded_error", "Busy."),
            Reply::text("Cut").stop(Stop::MaxTokens),
            done(),
        ];
        succeeds(stream(&project, script));
        assert!(!project.exists("count"), "{protocol:?}");
        assert!(project.model.request(3).max_tokens() > project.model.request(2).max_tokens());
    }
}

/// The model checks that each signature is its own, that Gemini's calls all have one, and that
/// calls and results still pair.
#[test]
fn any_protocol_goes_on_from_any_other() {
    let project = speaking(Protocol::Gemini);
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    let others = ["anthropic/claude-opus-5-6", "openai/gpt-6-luna", "gemini/gemini-4-hydrogen"];
    let models = Protocol::ALL.map(Protocol::model_name).into_iter().chain(others);
    for (step, model) in models.clone().chain(models).enumerate() {
        assert_has(&slash(&editor, &format!("/model {model}")), &[model]);
        let reply = Reply::thinking("Hmm.").and(echo("a").with_id("Bash:0")).and(echo("b"));
        let request = turn(&project, &editor, [reply.fresh_prefix()]);
        assert!(model.ends_with(request.model()));
        assert_eq!(request.all_results().len(), 2 * (step + 1), "{model}");
    }
}

#[test]
fn responses_get_their_reasoning_and_phase_back() {
    let project = speaking(Protocol::Responses);
    calls(&project, [Reply::thinking("Hmm.").and_text("Looking.").and(echo("a"))]);
    let body = project.model.last_request().body;
    let input = body["input"].as_array().unwrap();
    assert_eq!(
        column(&input[1..], "type"),
        ["reasoning", "message", "function_call", "function_call_output"]
    );
    assert_eq!(
        (&input[2]["phase"], &body["reasoning"]["effort"]),
        (&json!("commentary"), &json!("medium"))
    );
}

#[test]
fn a_signature_that_gemini_refuses_gives_way_to_the_placeholder() {
    let project = speaking(Protocol::Gemini);
    let stale = Reply::error(400, "INVALID_ARGUMENT", "Corrupted thought signature.");
    succeeds(stream(&project, [echo("a"), stale, done().fresh_prefix()]));
    let has_placeholder = |index| project.model.request(index).mentions("skip_thought_signature");
    assert_eq!([has_placeholder(1), has_placeholder(2)], [false, true]);
}

#[test]
fn ollama_is_given_a_window_that_the_model_has() {
    for (trained, parameters, window) in
        [(262_144, "", 32_768), (20_000, "", 20_000), (262_144, "num_ctx   50000", 50_000)]
    {
        let project = speaking(Protocol::Ollama);
        let facts = json!({"general.architecture": "a", "a.context_length": trained});
        let shown = json!({"model_info": facts, "parameters": parameters}).to_string();
        project.model.serve("POST /api/show", move |_| (200, shown.clone()));
        assert_eq!(play(&project, &["Go."], []).body["options"]["num_ctx"], window);
    }
}

#[test]
fn ollama_fetches_a_model_that_it_lacks_or_says_why_not() {
    static IS_PULLED: AtomicBool = AtomicBool::new(false);
    let project = speaking(Protocol::Ollama);
    project.model.serve("POST /api/show", |_| match IS_PULLED.load(Ordering::SeqCst) {
        true => (200, "{}"),
        false => (404, r#"{"error":"model 'scripted' not found"}"#),
    });
    project.model.serve("POST /api/pull", |_| {
        (200, "{\"status\":\"pulling\"}\n{\"error\":\"file does not exist\"}\n")
    });
    assert_has(&project.run(&["Go."]).stderr, &["Ollama has no scripted", "file does not exist"]);

    project.model.serve("POST /api/pull", |_| {
        IS_PULLED.store(true, Ordering::SeqCst);
        (200, "{\"total\":4000000000,\"completed\":1000000000}\n{\"status\":\"success\"}\n")
    });
    let run = succeeds(stream(&project, [done()]));
    assert_has(&json!(run.events("activity")).to_string(), &["scripted: 25% of 4.0 GB"]);
}
