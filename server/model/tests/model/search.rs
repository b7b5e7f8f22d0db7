//! Who can search, and what is kept of a search.

use tandem_model::wire::Protocol::{Anthropic, Chat, Gemini, Responses};
use tandem_model::wire::Target;
use tandem_model::{Findings, Hit, HttpModel, Model, Server, WebQuery};

use crate::serve::target;

#[test]
fn speaking_a_makers_protocol_is_not_enough_to_search() {
    let other = "https://gateway.example";
    for (name, protocol, base, expected) in [
        ("anthropic/claude-sonnet-5-6", Anthropic, other, true),
        ("work/claude-sonnet-5-6", Anthropic, "https://api.anthropic.com", true),
        ("vertex/claude-sonnet-5-6", Anthropic, other, true),
        ("vertex/gemini-4-neon", Gemini, other, true),
        ("openai/gpt-6.2-sol", Responses, other, true),
        ("anthropic/smol", Anthropic, other, false),
        ("work/claude-sonnet-5-6", Anthropic, other, false),
        ("bedrock/anthropic.claude-opus-5", Anthropic, other, false),
        ("azure/gpt-6.2-sol", Responses, other, false),
        ("openai/gpt-oss-20b", Responses, other, false),
        ("chat/gpt-6.2-sol", Chat, "https://api.openai.com", false),
    ] {
        let id = name.split_once('/').unwrap().1.into();
        let target = Target { name: name.into(), id, ..target(protocol) };
        let model = HttpModel { target, server: Server::new(base.parse().unwrap()), small: None };
        assert_eq!(model.can_search(), expected, "{name} at {base}");
    }
}

#[test]
fn domains_narrow_the_hits_and_take_the_summary_along() {
    let allowed = ["https://Example.com/docs".to_owned(), "*.docs.rs".to_owned()];
    let search = WebQuery::new("q", &allowed, &["old.example.com".to_owned()]).unwrap();
    let operators = "q site:example.com OR site:docs.rs -site:old.example.com";
    assert_eq!(search.with_operators(), operators);
    let found = |hosts: &[&str], summary: &str| {
        let hit = |host| Hit { url: format!("https://{host}/"), ..Hit::default() };
        Findings { summary: summary.into(), hits: hosts.iter().map(hit).collect() }
    };
    let kept = ["example.com", "a.docs.rs"];
    assert_eq!(search.narrow(found(&[kept, kept].concat(), "So.")), found(&kept, "So."));
    let others = ["a.old.example.com", "notexample.com"];
    assert_eq!(search.narrow(found(&[others, kept].concat(), "So.")), found(&kept, ""));
    assert!(
        WebQuery::new(" ", &[], &[]).is_err() && WebQuery::new("q", &["a b".into()], &[]).is_err()
    );
}
