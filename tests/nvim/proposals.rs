//! Review before: a proposal in its real file, hunk by hunk, and changed by hand.

use serde_json::json;
use tandem_harness::{Project, Reply};

use crate::driver::{Nvim, assert_has, project};

const BEFORE: &str = "a\n1\n2\nb\n3\n4\nc\n";
const AFTER: &str = "a\nnew\nnewer\n1\n2\nB\n3\n4\n";
const ALL_HUNKS: &str = "+new +newer 4-b +B 7-c";

/// With three hunks in a.txt: one adds lines, one changes a line and one deletes a line.
fn proposing(project: &Project) -> Nvim<'_> {
    project.write("a.txt", BEFORE);
    let nvim = Nvim::open(project, &["a.txt"]);
    nvim.begin([Reply::read("a.txt"), Reply::edit("a.txt", BEFORE, AFTER)]);
    nvim.until_hunks("a.txt", "proposal", ALL_HUNKS);
    nvim
}

/// With `n = 1` proposed for a.txt, side by side.
fn reviewing<'p>(project: &'p Project, content: &str) -> Nvim<'p> {
    project.write("a.txt", content);
    let nvim = Nvim::open(project, &["a.txt"]);
    nvim.begin([Reply::read("a.txt"), Reply::edit("a.txt", "n = 0", "n = 1")]);
    nvim.until_proposed("+n = 1");
    nvim.code_action("Agent: Change the proposal by hand");
    nvim.until("vim.fn.getline('.')", "n = 1");
    nvim
}

#[test]
fn a_proposal_is_drawn_in_the_file_and_follows_typing() {
    let project = project(&[]);
    let nvim = proposing(&project);
    nvim.terminal.wait_for("newer");
    assert_eq!((nvim.window_count(), nvim.is_modified("a.txt")), (json!(2), false));
    nvim.keys("Otyped<Esc>");
    nvim.until_hunks("a.txt", "proposal", "+new +newer 5-b +B 8-c");
    nvim.command("Agent accept");
    nvim.finish().result().ok();
    assert_eq!(nvim.text("a.txt") + "\n", format!("typed\n{AFTER}"));
    nvim.until_hunks("a.txt", "proposal", "");
    nvim.until_hunks("a.txt", "changes", "");
}

#[test]
fn hunks_accepted_in_any_order_give_the_whole() {
    for order in [["a", "b", "c"], ["c", "a", "b"], ["b", "c", "a"]] {
        let project = project(&[]);
        let nvim = proposing(&project);
        for line in order {
            nvim.keys(&format!("/^{line}$<CR>:Agent accept hunk<CR>"));
        }
        nvim.finish().result().ok();
        assert_eq!(project.read("a.txt"), AFTER);
    }
}

#[test]
fn the_model_is_told_which_hunks_were_taken_and_why_not_the_rest() {
    let project = project(&[]);
    let nvim = proposing(&project);
    nvim.lua(
        "Asked = 0 vim.api.nvim_create_autocmd('User', { pattern = 'TandemApproval', \
         callback = function() Asked = Asked + 1 end })",
    );
    nvim.keys("3G:Agent accept hunk<CR>");
    nvim.terminal.wait_for("No proposed hunk is here");
    nvim.keys(":Agent next<CR>:Agent accept hunk<CR>");
    nvim.until_hunks("a.txt", "proposal", "+new +newer 7-c");
    nvim.keys(":Agent next<CR>:Agent reject hunk<CR>");
    nvim.until_hunks("a.txt", "proposal", "+new +newer");
    assert_eq!(nvim.chat().matches("? Edit a.txt").count(), 1);
    nvim.command("Agent reject: nothing new, please");
    let told = nvim.finish().told();
    assert_has(&told, "-b\n+B");
    assert_has(&told, "nothing new, please");
    assert!(!told.contains("+new") && !told.contains("-c"), "{told}");
    assert_eq!(project.read("a.txt"), BEFORE.replace('b', "B"));
    assert_eq!(nvim.lua("Asked"), 0);
}

#[test]
fn a_proposal_that_cannot_be_read_in_place_opens_its_diff() {
    let long = format!("one {}", "long ".repeat(20));
    for (content, new) in [("filler\n".repeat(60) + "one\n", "ONE"), ("one\n".into(), &long)] {
        let project = project(&[("a.txt", &content)]);
        let nvim = Nvim::open(&project, &["a.txt"]);
        nvim.begin([Reply::read("a.txt"), Reply::edit("a.txt", "one", new)]);
        nvim.until_diff(&format!("+{new}"));
        assert_eq!(nvim.focus(), "a.txt n 1:1");
        nvim.command("Agent accept");
        nvim.finish().result().ok();
    }
}

#[test]
fn a_change_by_hand_is_what_gets_applied() {
    let project = project(&[]);
    let nvim = reviewing(&project, "top\r\nn = 0\r\n");
    nvim.keys("$r2omore<Esc>:Agent accept<CR>");
    assert_has(nvim.finish().result().ok(), "+n = 2");
    assert_eq!(project.read("a.txt"), "top\r\nn = 2\r\nmore\r\n");
    assert_eq!(nvim.lua("{ vim.fn.tabpagenr('$'), #vim.api.nvim_list_bufs() }"), json!([1, 2]));
    assert_eq!(nvim.focus(), "a.txt n 1:1");
}

#[test]
fn saving_approves_nothing_and_a_code_action_takes_the_change() {
    let project = project(&[]);
    let nvim = reviewing(&project, "n = 0\n");
    nvim.command("autocmd TextChanged,TextChangedI * ++nested silent! wall");
    nvim.keys("$r2:wq<CR>");
    nvim.until_hunks("a.txt", "proposal", "1-n = 0 +n = 2");
    assert_eq!(nvim.lua("vim.fn.tabpagenr('$')"), 1);
    assert_eq!((project.read("a.txt"), project.model.requests().len()), ("n = 0\n".into(), 2));
    nvim.code_action("Agent: Allow");
    nvim.finish().result().ok();
    assert_eq!(project.read("a.txt"), "n = 2\n");
}

#[test]
fn leaving_an_untouched_proposal_rejects_it() {
    let project = project(&[]);
    let nvim = reviewing(&project, "n = 0\n");
    nvim.command("q");
    nvim.finish().result().error();
    assert_eq!((nvim.window_count(), nvim.text("a.txt")), (json!(2), "n = 0".into()));
}

#[test]
fn a_hunk_can_be_changed_and_then_accepted_alone() {
    let project = project(&[]);
    let nvim = proposing(&project);
    nvim.keys("Otyped<Esc>:Agent review<CR>");
    nvim.keys(":Agent next<CR>A by hand<Esc>:Agent accept hunk<CR>");
    nvim.until_text("a.txt", "B by hand");
    nvim.until_text("tandem://before", "B by hand");
    nvim.command("Agent reject");
    nvim.finish().result().ok();
    assert_eq!(nvim.text("a.txt"), "typed\na\n1\n2\nB by hand\n3\n4\nc");
}

#[test]
fn a_new_file_can_be_changed_before_it_exists() {
    let project = project(&[]);
    let nvim = Nvim::open(&project, &[]);
    nvim.begin([Reply::write("n.txt", "theirs\n")]);
    nvim.until_diff("+theirs");
    nvim.keys(":Agent next<CR>omine<Esc>");
    assert!(!project.exists("n.txt"));
    nvim.command("Agent accept");
    nvim.finish().result().ok();
    assert_eq!(project.read("n.txt"), "theirs\nmine\n");
}
