//! What a page becomes.

use std::process::Command;

use serde_json::json;
use tandem_harness::{Project, Reply, ToolResult};

use super::site::*;
use crate::scenario::*;

fn project_on_loopback() -> Project {
    let project = project();
    allow(&project, &["127.0.0.1"]);
    project
}

fn fetched<const N: usize>(site: &Site, paths: [&str; N]) -> [ToolResult; N] {
    calls_in("default", &project_on_loopback(), paths.map(|path| fetch(&site.url(path))))
}

fn part(site: &Site, path: &str, offset: usize) -> Reply {
    Reply::call("WebFetch", json!({"url": site.url(path), "offset": offset}))
}

#[test]
fn html_becomes_markdown_after_a_redirect_and_nothing_tells_who_asks() {
    let site = Site::start(|target| match target {
        "/old" => redirect("/docs/new"),
        _ => typed("text/html", "<script>go()</script><h1>Título</h1><a href=next>Next</a>"),
    });
    let call = Reply::call("WebFetch", json!({"url": site.url("/old"), "prompt": "Sum it up."}));
    let [page] = calls_in("plan", &project_on_loopback(), [call]);
    let (moved, next) = (site.url("/docs/new"), site.url("/docs/next"));
    assert_has(page.ok(), &[&format!("[Now at {moved}]\n# Título\n\n[Next]({next})")]);
    assert_lacks(page.ok(), &["go()"]);
    assert_has(&site.heads()[1], &["user-agent: Tandem/"]);
    assert_lacks(&site.heads().concat(), &["cookie", "authorization", "referer", "scripted"]);
    assert_eq!(site.heads().len(), 2);
}

#[test]
fn text_stays_as_it_is_in_any_charset() {
    let site = Site::start(|target| match target {
        "/json" => typed("application/json", r#"{"a": "<b>_é_</b>"}"#),
        "/gbk" => typed("text/plain; charset=\"GBK\"", b"\xd6\xd0\xce\xc4"),
        "/meta" => typed("text/html;", b"<meta charset=latin1><p>Un caf\xe9 tr\xe8s serr\xe9"),
        "/bom" => typed("text/plain; charset=latin1", "\u{feff}é"),
        _ => answer("200 OK", "#!/bin/sh"),
    });
    let pages = fetched(&site, ["/json", "/gbk", "/meta", "/bom", "/untyped"]);
    let expected = [r#"{"a": "<b>_é_</b>"}"#, "中文", "Un café très serré", "é", "#!/bin/sh"];
    assert_eq!(pages.each_ref().map(ToolResult::ok), expected);
}

#[test]
fn each_failure_names_its_cause() {
    let site = Site::start(|target| match target {
        "/gone" => answer("404 Not Found\ncontent-type: text/html", "<p>No such crate</p>"),
        "/pdf" => typed("application/pdf", "%PDF"),
        "/zip" => typed("application/zip; charset=utf-8", b"PK\0\0"),
        "/loop" => redirect("/loop"),
        "/file" => redirect("file:///a.txt"),
        "/torn" => answer("200 OK\ncontent-length: 9", "half"),
        _ => answer("200 OK\ncontent-encoding: gzip", "this is not gzip"),
    });
    let results = fetched(&site, ["/gone", "/pdf", "/zip", "/loop", "/file", "/torn", "/gzip"]);
    let causes = [
        "404 Not Found (No such crate)",
        "binary (application/pdf)",
        "binary (application/zip)",
        "10 redirects",
        "only http:// and https://",
        "end of file",
        "does not unpack",
    ];
    results.iter().zip(causes).for_each(|(result, cause)| assert_has(result.error(), &[cause]));

    let before = site.heads().len();
    let urls = ["docs/a.html", "file:///a.txt", &site.url("/").replace("//", "//me:secret@")];
    let results = calls(&project_on_loopback(), urls.map(fetch));
    let causes = ["is not a URL", "only http", "no credentials"];
    results.iter().zip(causes).for_each(|(result, cause)| assert_has(result.error(), &[cause]));
    assert_eq!(site.heads().len(), before);
}

#[test]
fn the_parts_of_a_long_page_add_up_and_cost_one_request() {
    let text: String = (0..6_000).map(|n| format!("línea {n}\n")).collect();
    let served = text.clone();
    let site = Site::start(move |_| typed("text/plain", &served));
    let end = text[..40_000].rfind('\n').unwrap() + 1;
    let script = [0, end, 2, text.len()].map(|offset| part(&site, "/", offset));
    let [first, second, inside_a_letter, past] = calls(&project_on_loopback(), script);
    let note = format!("\n[Go on with offset {end} of {}.]", text.len());
    assert!(first.ok().strip_suffix(&note).unwrap().to_owned() + second.ok() == text);
    assert!(inside_a_letter.ok().starts_with("ínea 0\n"));
    assert_has(past.error(), &["past the page's end"]);
    assert_eq!(site.heads().len(), 1);
}

#[test]
fn an_endless_page_and_a_compressed_bomb_end_at_the_limit() {
    let pack = "yes | head -c 20000000 | gzip";
    let bomb = Command::new("sh").args(["-c", pack]).output().unwrap().stdout;
    let site = Site::start(move |target| match target {
        "/bomb" => answer("200 OK\ncontent-encoding: gzip", &bomb),
        _ => typed("text/plain", ""),
    });
    let script = ["/endless", "/bomb"].map(|path| part(&site, path, 4_999_996));
    let [endless, bomb] = calls(&project_on_loopback(), script);
    assert!(endless.ok().starts_with("xxxx\n\n[The page goes on"));
    assert!(bomb.ok().starts_with("y\ny\n\n\n[The page goes on"));
}
