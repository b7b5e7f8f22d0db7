//! Rule syntax, and rules about whole tools, hosts, agents and skills.

use serde_json::json;
use tandem_policy::Verdict::{Allow, Ask, Deny};
use tandem_policy::{Effect, Mode};

use crate::scene::{Scene, call};

#[test]
fn a_malformed_rule_is_an_error_and_an_unfamiliar_one_is_not() {
    let scene = Scene::new();
    for text in [
        "",
        "Bash(ls",
        "Bash()",
        "(ls)",
        "git status",
        "Bash(ls) x",
        "WebFetch(https://a.com)",
        "WebFetch(domain:localhost:3000)",
        "*",
        "mcp__*",
        "Grep.",
        "Ｇｒｅｐ",
        "Bash(rm\u{a0}*)",
    ] {
        assert!(scene.rule(text, Allow).is_err(), "{text}");
    }
    let scene = scene.deny(&["PowerShell(rm *)", "MultiEdit", "Other(a.txt)"]);
    for name in ["議事録\u{3000}最終.txt", "9.00\u{202f}AM.png"] {
        assert!(scene.rule(&format!("Bash(rm {name})"), Deny).is_ok(), "{name}");
    }
    scene.expect(Allow, "ls\nRead a.txt");
    assert_eq!(scene.rule(" Bash(ls:*) ", Deny).unwrap().to_string(), "Bash(ls:*)");
}

#[test]
fn a_tools_name_counts_in_any_case() {
    let scene = Scene::new().allow(&["bash(make *)"]);
    let scene = scene.deny(&["bash(rm *)", "READ(a.txt)", "websearch", "mcp__DB"]);
    scene.expect(Deny, "rm x\nRead a.txt").expect(Allow, "make all");
    assert!(!scene.policy.offers("WebSearch") && !scene.policy.offers("mcp__db__query"));

    let scene = Scene::new().allow(&["mcp__DB"]);
    let call = call("mcp__db__query", json!({}), vec![Effect::Unknown]);
    assert_eq!(scene.policy.judge(&call, &scene.machine).verdict(), Ask);
}

#[test]
fn outside_tools_are_matched_by_server_and_name() {
    let scene = Scene::new()
        .allow(&["mcp__db", "mcp__git__*", "mcp__web__get"])
        .ask(&["mcp__db__query(table:user*)"])
        .deny(&["mcp__*__drop*"]);
    let cases = [
        ("mcp__db__query", "orders", Allow),
        ("mcp__db__query", "users", Ask),
        ("mcp__db__drop_all", "", Deny),
        ("mcp__dbx__query", "", Ask),
        ("mcp__git__log", "", Allow),
        ("mcp__web__get", "", Allow),
        ("mcp__web__get_all", "", Ask),
    ];
    let verdict = |scene: &Scene, tool, table| {
        let call = call(tool, json!({ "table": table }), vec![Effect::Unknown]);
        scene.policy.judge(&call, &scene.machine).verdict()
    };
    for (tool, table, expected) in cases {
        assert_eq!(verdict(&scene, tool, table), expected, "{tool} {table}");
    }
    assert_eq!(verdict(&scene.mode(Mode::Plan), "mcp__git__log", ""), Deny);
}

#[test]
fn a_call_with_no_effects_runs_unless_a_rule_names_it() {
    let scene = Scene::new().ask(&["TodoWrite", "Agent(model:opus)", "Bash(timeout:*)"]).deny(&[
        "Task(Explore)",
        "Skill(deploy *)",
        "Bash(run_in_background:true)",
    ]);
    let cases = [
        ("TodoWrite", json!({}), Ask),
        ("Agent", json!({ "subagent_type": "Explore" }), Deny),
        ("Agent", json!({ "subagent_type": "Plan" }), Allow),
        ("Agent", json!({ "model": "opus" }), Ask),
        ("Skill", json!({ "skill": "deploy", "args": "now" }), Deny),
        ("Skill", json!({ "skill": "deploy-docs" }), Allow),
        ("Bash", json!({ "run_in_background": true }), Deny),
        ("Bash", json!({ "timeout": 5 }), Allow),
    ];
    for (tool, input, expected) in cases {
        let call = call(tool, input, Vec::new());
        assert_eq!(scene.policy.judge(&call, &scene.machine).verdict(), expected, "{call:?}");
    }
}

#[test]
fn a_tool_that_is_denied_outright_is_not_offered() {
    let scene =
        Scene::new().ask(&["Read"]).deny(&["Bash(*)", "Edit", "mcp__db", "Agent(Explore)", "Grep"]);
    for tool in ["Bash", "Edit", "Write", "mcp__db__query", "Grep"] {
        assert!(!scene.policy.offers(tool), "{tool}");
    }
    for tool in ["Read", "Glob", "Agent", "mcp__dbx__query"] {
        assert!(scene.policy.offers(tool), "{tool}");
    }
}

#[test]
fn a_hooks_condition_matches_any_part() {
    let scene = Scene::new();
    let cases = [
        ("Bash(git push *)", "ls && A=1 git push", true),
        ("Bash(git push *)", "git status", false),
        ("Bash(git push *)", "echo 'unclosed", true),
        ("Edit(*.rs)", "Write src/main.rs", true),
        ("Edit(*.rs)", "Write .env", false),
        ("Write(*.rs)", "Write src/main.rs", true),
        ("Read(*.rs)", "Edit src/main.rs", false),
    ];
    for (rule, line, expected) in cases {
        let rule = scene.rule(rule, Allow).unwrap();
        assert_eq!(
            scene.policy.matches(&rule, &scene.call(line), &scene.machine)
                != tandem_policy::Match::No,
            expected,
            "{rule} {line}"
        );
    }
}

#[test]
fn a_finding_names_the_rule_and_its_source() {
    let judgement = Scene::new().deny(&["Bash(rm *)"]).judge("ls; rm x");
    let findings: Vec<_> = judgement.findings.iter().map(ToString::to_string).collect();
    assert_eq!(findings, ["ls: only reads", "rm x: matches the deny rule Bash(rm *) (project)"]);
}
