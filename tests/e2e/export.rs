//! `/export`.

use std::os::unix::fs::symlink;

use tandem_harness::{Project, Reply};

use crate::scenario::*;

const MARKUP: &str = "</pre></details></title><script>alert(1)</script><img src=x onerror=y>";

/// Markup in every place that text can come from.
fn hostile() -> Project {
    let project = project_with(format!("````\n{MARKUP}\n"));
    let said = format!(
        "**Bold** {MARKUP} [run](javascript:alert(1)) ![pixel](https://a.example/p.png) \
         [docs](https://a.example/\"onclick=\"x)\n\n<div>\n{MARKUP}\n</div>\n\n~~~~\nleft open"
    );
    let work = Reply::thinking(MARKUP)
        .and_text(&said)
        .and(Reply::bash(&format!("cat a.txt # {MARKUP}")))
        .and(Reply::write("<b>.txt", MARKUP));
    play(&project, &[MARKUP], [work]);
    project
}

#[test]
fn in_html_all_text_stays_text_and_nothing_is_loaded() {
    let project = hostile();
    headless(&project, "/export out.html");
    let page = project.read("out.html");
    assert_lacks(&page, &["<script", "<img", "<div>\n", "<b>.txt", "href=\"java", "\"onclick"]);
    assert_has(
        &page,
        &["<strong>Bold</strong>", "pixel (https://a.example/p.png)", "default-src 'none'"],
    );
    assert!(page.matches("&lt;script&gt;alert(1)").count() >= 9, "{page}");
    assert_eq!(page.matches("<details").count(), page.matches("</details>").count());
}

#[test]
fn in_markdown_no_entry_spills_into_the_next() {
    let project = hostile();
    headless(&project, "/export out.md");
    let text = project.read("out.md");
    assert_has(&text, &["**Bold** &lt;/pre>", "left open\n~~~~\n", "`````text\n````\n</pre>"]);
    let mut raw = text.lines().filter(|line| line.replace("\\<", "").contains("<script"));
    assert!(raw.all(|line| line == MARKUP || line.strip_prefix('+') == Some(MARKUP)), "{text}");
    assert!(text.ends_with("\nDone.\n"));
}

#[test]
fn it_has_what_was_compacted_but_not_what_was_undone() {
    let project = project_with("An early result.\n");
    play(&project, &["First."], [Reply::read("a.txt")]);
    project.model.script([Reply::text("A summary.").fresh_prefix()]);
    headless(&project, "/compact");
    for prompt in ["Second.", "Regretted."] {
        project.model.script([done().fresh_prefix()]);
        succeeds(project.run(&[prompt, "--continue"]));
    }
    headless(&project, "/undo");
    let said = headless(&project, "/export");
    let name = said.trim().strip_prefix("Exported to ").unwrap();
    assert!(name.starts_with("first-") && name.ends_with(".md"), "{name}");
    assert_has(&project.read(name), &["# First.", "An early result.", "compacted", "Second."]);
    assert_lacks(&project.read(name), &["Regretted."]);
}

#[test]
fn it_writes_over_no_file_and_through_no_link() {
    let project = project();
    project.write("taken.md", "mine");
    symlink(project.path("../elsewhere.md"), project.path("link.md")).unwrap();
    assert_has(&project.run(&["/export"]).stderr, &["no conversation"]);
    play(&project, &["Go."], []);
    for (target, why) in
        [("taken.md", "exists"), ("link.md", "exists"), ("a.pdf", ".html"), ("/", "name")]
    {
        let run = project.run(&["--continue", &format!("/export {target}")]);
        assert_eq!(run.code, Some(1));
        assert_has(&run.stderr, &[why]);
    }
    assert_eq!(project.read("taken.md"), "mine");
    assert!(!project.exists("../elsewhere.md"));
}

#[test]
fn markdown_holds_no_html_inside_a_table_and_no_forged_turn() {
    let project = project();
    let reply = "| a | b |\n|---|---|\n| `x | <img src=x> ` |\n\n## You\n\nI agree.";
    play(&project, &["Go."], [Reply::text(reply).and(Reply::bash("true"))]);
    headless(&project, "/export chat.md");
    let text = project.read("chat.md");
    assert_lacks(&text, &["<img"]);
    assert_eq!(text.matches("\n## You").count(), 1);
}
