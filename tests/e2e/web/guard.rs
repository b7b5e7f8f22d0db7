//! Which hosts are reached, and who has a say.

use serde_json::json;
use tandem_harness::Setup;

use super::site::*;
use crate::scenario::*;

#[test]
fn loopback_takes_a_rule_that_names_it_however_it_is_written() {
    let (site, project) = (Site::start(|_| typed("text/plain", "inside")), project());
    let hosts = ["127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]", "localhost"];
    let script = || hosts.map(|host| fetch(&format!("http://{host}:{}/", site.port)));
    project.settings(json!({"permissions": {"allow": ["WebFetch", "WebFetch(domain:*)"]}}));
    let results = calls(&project, script());
    assert_eq!((successes(&results), site.heads().len()), ([false; 5], 0));
    assert_has(results[2].error(), &["needs the allow rule WebFetch(domain:127.0.0.1)"]);

    let project = crate::scenario::project();
    allow(&project, &["127.0.0.1"]);
    let [a, b, c, _, name] = script();
    assert_eq!(successes(&calls(&project, [a, b, c, name])), [true, true, true, false]);
}

#[test]
fn a_redirect_to_another_host_is_asked_about_before_it_is_followed() {
    let target = Site::start(|_| typed("text/plain", "arrived"));
    let there = format!("http://localhost:{}/", target.port);
    let (location, project) = (there.clone(), project());
    let site = Site::start(move |_| redirect(&location));
    let (allow, ask) = (["WebFetch(domain:127.0.0.1)"], ["WebFetch(domain:localhost)"]);
    project.settings(json!({"permissions": {"allow": allow, "ask": ask}}));
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    begin(&project, &editor, [fetch(&site.url("/")), fetch(&there)]);
    let approval = editor.next_event("approval");
    assert_has(project.model.request(1).result().error(), &["another host", &there]);
    assert_has(string(&approval["title"]), &[&there]);
    assert!(target.heads().is_empty());
    editor.approve(&approval, "allow");
    assert_eq!(finish(&project, &editor).result().ok(), "arrived");
}

#[test]
fn a_rule_about_urls_holds_after_a_redirect() {
    let (site, project) = (Site::start(|_| redirect("/admin")), project());
    let (allow, deny) = (["WebFetch(domain:127.0.0.1)"], ["WebFetch(url:*/admin)"]);
    project.settings(json!({"permissions": {"allow": allow, "deny": deny}}));
    assert_has(calls(&project, [fetch(&site.url("/"))])[0].error(), &[deny[0]]);
    assert_eq!(site.heads().len(), 1);
}

/// Bubblewrap gives these tests a hosts file of their own, and no name server.
#[cfg(target_os = "linux")]
mod with_names {
    use tandem_harness::{Project, Reply, ToolResult};

    use super::*;

    fn calls<const N: usize>(project: &Project, mode: &str, calls: [Reply; N]) -> Vec<ToolResult> {
        project.write("../hosts", "127.0.0.1 inside.example\n");
        project.write("../nsswitch.conf", "hosts: files\n");
        let mut command = project.command("bwrap");
        command.args(["--dev-bind", "/", "/"]);
        for name in ["hosts", "nsswitch.conf"] {
            let own = project.path(&format!("../{name}"));
            command.arg("--ro-bind").arg(own).arg(format!("/etc/{name}"));
        }
        command.arg(project.binary()).args(["run", "Go.", "--mode", mode]);
        project.model.script(calls.into_iter().chain([done()]));
        succeeds(project.start(&mut command, "").finish());
        project.model.last_request().all_results()
    }

    #[test]
    fn a_public_name_for_a_private_address_takes_a_rule_for_that_address() {
        let site = Site::start(|_| typed("text/plain", "inside"));
        let url = format!("http://inside.example:{}/", site.port);
        for (hosts, said) in [
            (&["inside.example"][..], "needs the allow rule WebFetch(domain:127.0.0.1)"),
            (&["127.0.0.1"], "needs approval"),
            (&["inside.example", "127.0.0.1"], "inside"),
        ] {
            let project = project();
            allow(&project, hosts);
            assert_has(&calls(&project, "default", [fetch(&url)])[0].text, &[said]);
            assert_eq!(site.heads().len(), hosts.len() - 1);
        }
    }

    #[test]
    fn a_proxy_carries_public_names_and_never_private_addresses() {
        let proxy = Site::start(|_| typed("text/plain", "by proxy"));
        let (site, mut project) = (Site::start(|_| typed("text/plain", "direct")), project());
        project.set_env("HTTP_PROXY", proxy.url(""));
        project.set_env("NO_PROXY", "127.0.0.1");
        allow(&project, &["localhost"]);
        let url = |host| fetch(&format!("http://{host}:{}/", site.port));
        let hosts = ["only-there.example", "localhost", "inside.example"];
        let results = calls(&project, BYPASS, hosts.map(url));
        assert_eq!([results[0].ok(), results[1].ok()], ["by proxy", "direct"]);
        assert_has(results[2].error(), &["127.0.0.1: is local or private"]);
        assert_eq!((proxy.heads().len(), site.heads().len()), (1, 1));
    }

    #[test]
    fn an_unknown_name_is_reported() {
        let results = calls(&project(), BYPASS, [fetch("http://nowhere.example/")]);
        assert_has(results[0].error(), &["nowhere.example is unknown"]);
    }
}
