//! The recipe of `docs/mcp.md`: real Chromium, through Playwright's server.

use super::*;

#[test]
fn the_model_fills_in_a_form_and_sees_the_page() {
    let project = project();
    let page = Listening::start(&project, "page.js", &[], None);
    let (chromium, output) = (installed("chromium"), project.path("../output"));
    let flags = ["--headless", "--isolated", "--no-sandbox", "--executable-path", &chromium];
    let mut entry = local(
        "playwright-mcp",
        &[&flags[..], &["--output-dir", &output.to_string_lossy()]].concat(),
    );
    // Chromium's own requests stay on this machine too.
    let proxy = format!("--proxy-server=http://127.0.0.1:{}", page.port);
    entry["args"].as_array_mut().unwrap().push(proxy.into());
    project.settings(json!({"mcpServers": {"s": entry}}));
    let [opened, form, _, _, thanks, _] = calls(
        &project,
        [
            call("browser_navigate", json!({"url": format!("http://127.0.0.1:{}/", page.port)})),
            bare("browser_snapshot"),
            call("browser_type", json!({"target": "input", "text": "tea"})),
            call("browser_click", json!({"target": "button"})),
            bare("browser_snapshot"),
            call("browser_take_screenshot", json!({"scale": "css"})),
        ],
    );
    assert_has(opened.ok(), &["Shop"]);
    assert_has(form.ok(), &[r#"textbox "Item""#, r#"button "Order""#]);
    assert_has(thanks.ok(), &["Thank you"]);
    assert_eq!(heard(&project, "ordered"), ["ordered tea"]);
    assert_has(&project.model.last_request().body.to_string(), &["image/png", "iVBORw0KGg"]);
    // Chromium has a process group of its own, and ends when its pipe to the server closes.
    eventually("Chromium to end", || {
        let ps = project.start(project.command("ps").args(["-ww", "-eo", "args"]), "").finish();
        (!ps.stdout.contains(&*project.path("../tmp").to_string_lossy())).then_some(())
    });
}
