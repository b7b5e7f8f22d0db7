//! Signing in, against a loopback authorisation server that checks PKCE and rotates its tokens.

use std::os::unix::fs::PermissionsExt;

use tandem_harness::Setup;

use super::*;

/// Its browser first calls back with a wrong state, and then follows the page's redirect.
pub fn with_browser() -> Project {
    let mut project = project();
    let visit = "const page = new URL(process.argv[1]); \
        fetch(page.searchParams.get(`redirect_uri`) + `?code=x&state=y`).then(() => fetch(page))";
    project.write(
        "../browser",
        format!("#!/bin/sh\nexec '{}' -e '{visit}' \"$1\"", installed("node")),
    );
    fs::set_permissions(project.path("../browser"), fs::Permissions::from_mode(0o700)).unwrap();
    project.set_env("BROWSER", project.path("../browser"));
    project
}

fn tokens(project: &Project) -> std::path::PathBuf {
    let folder = fs::read_dir(project.data().join("mcp")).unwrap().next().unwrap().unwrap();
    folder.path().join("credentials.json")
}

#[test]
fn tokens_are_private_and_are_refreshed_until_they_are_revoked() {
    for (kind, greet) in [("http", echo as fn() -> Reply), ("sse", || say("Hi."))] {
        let project = with_browser();
        let _server = Listening::serve(&project, "guarded.js", &[], kind);
        let attempt = || calls(&project, [greet().fresh_prefix()])[0].clone();
        assert_has(&manage(&project, &["list"]).stdout, &["s: needs sign-in"]);
        assert_has(attempt().error(), &["/mcp login s"]);

        assert_has(&succeeds(manage(&project, &["login", "s"])).stdout, &["s: connected"]);
        assert_eq!(fs::metadata(tokens(&project)).unwrap().permissions().mode() & 0o777, 0o600);
        attempt().ok();
        project.write("../expired", "");
        attempt().ok();
        let mut stored: Value =
            serde_json::from_slice(&fs::read(tokens(&project)).unwrap()).unwrap();
        stored["credentials"]["token_received_at"] = 1.into();
        fs::write(tokens(&project), stored.to_string()).unwrap();
        attempt().ok();
        assert_eq!(project.read("../grants"), "authorization_code\nrefresh_token\nrefresh_token\n");

        let [read] = calls_in(
            "dontAsk",
            &project,
            [Reply::read(&tokens(&project).to_string_lossy()).fresh_prefix()],
        );
        assert_has(read.error(), &["secret"]);
        let print = format!("cat '{}'", tokens(&project).display());
        let [_, printed] = calls(&project, [greet().fresh_prefix(), Reply::bash(&print)]);
        assert_eq!(printed.ok().matches("[hidden key]").count(), 3, "two tokens and the secret");
        project.write("../revoked", "");
        assert_has(attempt().error(), &["/mcp login s"]);
    }
}

#[test]
fn in_an_editor_a_refusal_is_reported_and_a_lost_sign_in_can_be_made_again() {
    let project = with_browser();
    let _server = Listening::serve(&project, "guarded.js", &[], "http");
    let editor = Setup::plugin().mode(BYPASS).start(&project);
    editor.wait_for_notice("needs a sign-in");
    project.write("../refusing", "");
    editor.prompt("/mcp login s");
    assert_has(&editor.wait_for_notice("Sign in to s at"), &["/authorize?", "code_challenge="]);
    editor.wait_for_notice("refused: access_denied");

    editor.prompt("/mcp login s");
    editor.wait_for_notice("s: connected");
    turn(&project, &editor, [echo()]).result().ok();
    project.write("../revoked", "");
    assert_has(turn(&project, &editor, [echo()]).result().error(), &["/mcp login s"]);
    succeeds(manage(&project, &["login", "s"]));
    turn(&project, &editor, [echo()]).result().ok();
}

#[test]
fn a_header_takes_the_place_of_a_sign_in_and_is_never_shown() {
    let mut project = project();
    let server = Listening::start(&project, "scripted.js", &["http", "keyed"], None);
    let url = server.url("http") + "?key=${KEY}";
    succeeds(manage(&project, &["add", "s", &url, "-H", "Authorization: Bearer ${KEY}"]));
    project.set_env("KEY", "barley");
    let refused = manage(&project, &["list"]);
    assert_has(&refused.stdout, &["refuses the Authorization header", "${KEY}"]);
    project.set_env("KEY", "sesame");
    assert_eq!(calls(&project, [say("In.")])[0].ok(), "In.");
    drop(server);
    assert_lacks(&format!("{refused:?} {:?}", manage(&project, &["list"])), &["barley", "sesame"]);
}
