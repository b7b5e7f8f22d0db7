//! Images and PDFs, read or attached. `server/media/tests` looks at their pixels and text.

use std::process::Command;

use serde_json::{Value, json};
use tandem_harness::{Project, Reply, Request, Setup, eventually};

use crate::scenario::*;

pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../media/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn project_of(fixtures: &[&str]) -> Project {
    let project = project();
    fixtures.iter().for_each(|name| project.write(name, fixture(name)));
    project
}

pub fn images(request: &Request) -> Vec<Value> {
    let blocks = request.messages().iter().filter_map(|message| message["content"].as_array());
    blocks.flatten().filter(|block| block["type"] == "image").map(|b| b["source"].clone()).collect()
}

fn pages(pages: &str) -> Reply {
    Reply::call("Read", json!({"file_path": "reportlab.pdf", "pages": pages}))
}

/// The PDF reader, once the agent has started it.
fn reader_of(agent: u32) -> u32 {
    eventually("the PDF reader", || {
        let found = Command::new("pgrep").args(["-P", &agent.to_string(), "-f", " pdf "]).output();
        String::from_utf8(found.unwrap().stdout).ok()?.trim().parse().ok()
    })
}

#[test]
fn an_image_is_known_by_its_bytes_and_scaled() {
    let project = project_of(&["bomb.png"]);
    project.write("wide.jpg", fixture("wide.png"));
    project.write("pointer.png", "version https://git-lfs.github.com/spec/v1\n");
    let [wide, bomb, pointer] =
        calls(&project, ["wide.jpg", "bomb.png", "pointer.png"].map(Reply::read));
    assert_has(wide.ok(), &["PNG, 5000x20", "sent as PNG, 2000x8"]);
    assert_has(bomb.error(), &["bomb.png", "too many pixels"]);
    assert_has(pointer.ok(), &["1\tversion"]);
    assert_eq!(column(&images(&project.model.last_request()), "media_type"), ["image/png"]);
}

#[test]
fn a_model_without_vision_is_told_so() {
    let project = project_of(&["sheet.png"]);
    project.settings(json!({"models": {"anthropic/blind": {"images": false}}}));
    let request =
        play(&project, &["Go.", "--model", "anthropic/blind"], [Reply::read("sheet.png")]);
    assert!(request.mentions("PNG, 40x60") && request.mentions("this model cannot see"));
    assert!(images(&request).is_empty());
}

#[test]
fn a_read_a_mention_and_a_paste_send_the_same_image() {
    let project = project_of(&["wide.png"]);
    let encoded =
        project.start(project.command("sh").args(["-c", "base64 < wide.png"]), "").finish();
    let pasted = json!({"mediaType": "image/png", "data": encoded.stdout.replace('\n', "")});
    let editor = Setup::plugin().start(&project);
    project.model.script([Reply::read("wide.png"), done()]);
    editor.prompt_with("See @wide.png", json!({"images": [pasted]}));
    let images = images(&finish(&project, &editor));
    assert_eq!(images, vec![images[0].clone(); 3]);
    assert_ne!(images[0]["data"], pasted["data"]);
}

#[test]
fn an_mcp_servers_image_is_scaled_and_a_damaged_one_is_not_sent() {
    let project = project_of(&["wide.png"]);
    project.write("cut.png", &fixture("wide.png")[..60]);
    let tools = format!("{}/../../.tools/mcp", env!("CARGO_MANIFEST_DIR"));
    let args = [&format!("{tools}/node_modules/.bin/mcp-server-filesystem"), "."];
    project
        .settings(json!({"mcpServers": {"s": {"command": format!("{tools}/node"), "args": args}}}));
    let read = |name| Reply::call("mcp__s__read_media_file", json!({"path": project.path(name)}));
    let [wide, cut] = calls(&project, ["wide.png", "cut.png"].map(read));
    assert_has(wide.ok(), &["sent as PNG, 2000x8"]);
    assert_has(cut.ok(), &["damaged"]);
    assert_eq!(images(&project.model.last_request()).len(), 1);
}

#[test]
fn a_pdf_comes_by_pages_with_the_way_to_read_on() {
    let project = project_of(&["reportlab.pdf"]);
    let [all, some, past, odd] =
        calls(&project, [Reply::read("reportlab.pdf"), pages("19-30"), pages("21"), pages("x")]);
    assert_has(all.ok(), &["20 pages", "Café number 1.", "你好", "Read on with pages 12-20"]);
    assert_has(some.ok(), &["Page 19", "Café number 20."]);
    assert_lacks(some.ok(), &["number 18.", "Read on"]);
    assert_has(past.error(), &["ends at page 20"]);
    assert_has(odd.error(), &["3-7"]);
}

#[test]
fn a_locked_damaged_or_scanned_pdf_says_what_it_is() {
    let project = project_of(&["locked.pdf", "scan.pdf"]);
    project.write("cut.pdf", &fixture("typst.pdf")[..300]);
    let [locked, cut, scan] =
        calls(&project, ["locked.pdf", "cut.pdf", "scan.pdf"].map(Reply::read));
    assert_has(locked.error(), &["password"]);
    assert_has(cut.error(), &["damaged"]);
    assert_has(scan.ok(), &["is a scan"]);
    assert_eq!(images(&project.model.last_request()).len(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_pdf_is_read_after_an_update_has_replaced_the_binary() {
    let project = project_of(&["typst.pdf"]);
    let installed = project.path("../tandem");
    // A copy made here could still be open for writing in another test's new child.
    assert!(
        project.command("cp").arg(project.binary()).arg(&installed).status().unwrap().success()
    );
    let gate = project.model.gate();
    project.model.script([
        Reply::empty().and_wait(&gate).and(Reply::read("typst.pdf")),
        Reply::text("Done."),
    ]);
    let agent = project.start(project.command(&installed).args(["run", "Go."]), "");
    gate.reached();
    std::fs::remove_file(&installed).unwrap();
    gate.open();
    agent.finish();
    assert_has(project.model.request(1).result().ok(), &["Déjà vu"]);
}

#[test]
fn a_mention_takes_pages_of_a_pdf() {
    let request = play(&project_of(&["reportlab.pdf"]), &["See @reportlab.pdf:3"], []);
    assert!(request.mentions("Café number 3.") && !request.mentions("Café number 4."));
}

#[test]
fn a_pdf_reader_that_dies_costs_one_call_and_one_that_hangs_ends_with_the_agent() {
    let project = project_of(&["endless.pdf", "typst.pdf"]);
    project.model.script(["endless.pdf", "typst.pdf", "endless.pdf"].map(Reply::read));
    let agent = project.spawn(&["Go."]);
    let reader = reader_of(agent.id()).to_string();
    assert!(Command::new("sh").args(["-c", "kill -9 $0", &reader]).status().unwrap().success());
    assert_has(project.model.request(1).result().error(), &["crashed"]);
    assert_has(project.model.request(2).result().ok(), &["Déjà vu"]);
    let reader = reader_of(agent.id());
    agent.signal(tandem_harness::Signal::KILL);
    wait_for_death(reader);
}
