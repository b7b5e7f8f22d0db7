//! Rules about hosts, and the guard on private ones. Nothing here touches a network.

use serde_json::json;
use tandem_policy::Verdict::{self, Allow, Ask, Deny};
use tandem_policy::{Call, Effect, Match, Mode, is_private_host};

use crate::scene::{Scene, call};

fn fetch(host: &str) -> Call {
    call("WebFetch", json!({}), vec![Effect::Reach(host.into())])
}

#[track_caller]
fn expect(scene: &Scene, verdict: Verdict, hosts: &str) {
    for host in hosts.split_whitespace() {
        assert_eq!(scene.policy.judge(&fetch(host), &scene.machine).verdict(), verdict, "{host}");
    }
}

#[test]
fn hosts_are_matched_by_domain_however_either_is_spelled() {
    let scene = Scene::new()
        .allow(&["WebFetch(domain:*.example.com)", "WebFetch(domain:Docs.rs)"])
        .deny(&["WebFetch(domain:bad.example.com)", "WebFetch(domain:*.bücher.example)"])
        .deny(&["WebFetch(domain:port.example.com:8080)", "WebFetch(domain:203.0.113.9)"]);
    expect(&scene, Allow, "a.example.com docs.rs");
    expect(&scene, Ask, "example.com docs.rs.example.org");
    expect(&scene, Deny, "BAD.example.com. a.xn--bcher-kva.example port.example.com");
    expect(&scene, Deny, "0xcb.0.113.9 [::ffff:203.0.113.9]");
}

#[test]
fn private_hosts_are_known_in_every_notation() {
    let private = "127.0.0.1 127.1 2130706433 0x7f.1 0177.0.0.1 127.0.0.1. １２７.0.0.1 0 0.0.0.0 \
        10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254 100.100.100.200 192.0.0.192 \
        168.63.129.16 224.0.0.1 255.255.255.255 [::1] ::1 [::] [::ffff:127.0.0.1] [::ffff:a00:1] \
        [::127.0.0.1] [fe80::1] [fd00:ec2::254] [fec0::1] [ff02::1] [64:ff9b::a9fe:a9fe] \
        [64:ff9b:1::1] [2002:7f00:1::] localhost LOCALHOST. app.localhost wiki printer.local \
        metadata.google.internal";
    let public = "example.com localhost.example.com 127.0.0.1.example.com 172.15.0.1 172.32.0.1 \
        100.128.0.1 203.0.113.9 198.18.0.1 [2001:db8::1] [::ffff:203.0.113.9] [64:ff9b::cb00:7109]";
    for (hosts, expected) in [(private, true), (public, false)] {
        for host in hosts.split_whitespace() {
            assert_eq!(is_private_host(host), expected, "{host}");
        }
    }
}

#[test]
fn only_a_rule_that_names_a_private_host_opens_it_in_any_mode() {
    for mode in Mode::ALL {
        let wide = ["WebFetch", "WebFetch(domain:*)", "WebFetch(domain:*.*)"];
        expect(&Scene::new().mode(mode).allow(&wide), Deny, "127.0.0.1 localhost [::1] a.internal");
        expect(&Scene::new().mode(mode).ask(&wide), Deny, "127.0.0.1 localhost");
        let named = Scene::new()
            .mode(mode)
            .allow(&["WebFetch(domain:127.0.0.1)", "WebFetch(domain:::1)", "WebFetch(domain:10.*)"])
            .ask(&["WebFetch(domain:localhost)"])
            .deny(&["WebFetch(domain:10.0.0.1)"]);
        expect(&named, Allow, "127.1 [::ffff:7f00:1] [::1] 10.0.0.2");
        expect(&named, Ask, "localhost");
        expect(&named, Deny, "127.0.0.2 10.0.0.1");
    }
}

#[test]
fn a_hooks_condition_does_not_match_a_host_for_being_private() {
    let scene = Scene::new();
    for (host, expected) in [("docs.rs", Match::No), ("localhost", Match::Yes)] {
        let rule = scene.rule(&format!("WebFetch(domain:{host})"), Deny).unwrap();
        assert_eq!(scene.policy.matches(&rule, &fetch("localhost"), &scene.machine), expected);
    }
}

#[test]
fn a_search_asks_until_it_is_allowed_in_plan_mode_too() {
    let (search, scene) =
        (call("WebSearch", json!({}), vec![Effect::Search]), Scene::new().mode(Mode::Plan));
    let judgement = scene.policy.judge(&search, &scene.machine);
    assert_eq!((judgement.verdict(), judgement.suggestions), (Ask, vec!["WebSearch".to_owned()]));
    let scene = scene.allow(&["WebSearch"]);
    assert_eq!(scene.policy.judge(&search, &scene.machine).verdict(), Allow);
}
