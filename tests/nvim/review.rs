//! Review after: unreviewed changes, their marks, the review tab and line comments.

use serde_json::json;
use tandem_harness::{Project, Reply, eventually};

use crate::driver::{Nvim, accepting, assert_has, done};

const A: &str = "one\n-\n-\ntwo\n-\n-\nthree\n";
const A_HUNKS: &str = "-one 1+ONE -two 4+TWO 5+more -three";

fn files() -> Project {
    accepting(&[("a.txt", A), ("b.txt", "left\n-\n-\nend\n")])
}

/// After a turn with three hunks in a.txt, which is open, and one in b.txt, which is closed.
fn edited(project: &Project) -> Nvim<'_> {
    let nvim = Nvim::open(project, &["a.txt"]);
    nvim.turn([
        Reply::read("a.txt").and(Reply::read("b.txt")),
        Reply::write("a.txt", "ONE\n-\n-\nTWO\nmore\n-\n-\n")
            .and(Reply::edit("b.txt", "left", "right")),
    ]);
    nvim.until_hunks("a.txt", "changes", A_HUNKS);
    nvim.until_unreviewed(4);
    nvim
}

#[test]
fn hunks_are_shown_in_place_and_follow_typing() {
    let project = files();
    let nvim = edited(&project);
    let screen = nvim.terminal.wait_for("4 changes to review in 2 files");
    assert!(screen.lines().next().unwrap().trim_start().starts_with("one"), "{screen}");
    nvim.keys("jotyped<Esc>");
    nvim.until_hunks("a.txt", "changes", "-one 1+ONE -two 5+TWO 6+more -three");
    assert_eq!(nvim.lua("#vim.diagnostic.get()"), 0);
}

#[test]
fn next_and_previous_go_round_all_files() {
    let project = files();
    let nvim = edited(&project);
    for (command, place) in [
        ("next", "a.txt n 4:1"),
        ("next", "a.txt n 7:1"),
        ("next", "b.txt n 1:1"),
        ("next", "a.txt n 1:1"),
        ("prev", "b.txt n 1:1"),
        ("prev", "a.txt n 7:1"),
        ("prev", "a.txt n 4:1"),
    ] {
        nvim.command(&format!("Agent {command}"));
        assert_eq!(nvim.focus(), place);
    }
    nvim.until_hunks("b.txt", "changes", "-left 1+right");
    nvim.terminal.wait_for("2 of 4, for: go");
}

#[test]
fn keep_and_revert_by_hunk_file_and_all_spare_the_typing() {
    let project = files();
    let nvim = edited(&project);
    nvim.command("Agent keep");
    nvim.until_hunks("a.txt", "changes", "-two 4+TWO 5+more -three");
    nvim.keys("4Gomine<Esc>G:Agent revert<CR>");
    nvim.until_text("a.txt", "three");
    nvim.command("Agent revert file");
    nvim.until_unreviewed(1);
    assert_eq!(nvim.text("a.txt"), "ONE\n-\n-\ntwo\nmine\n-\n-\nthree");
    nvim.until_hunks("a.txt", "changes", "");
    nvim.command("Agent keep all");
    nvim.until_unreviewed(0);
    assert_eq!(project.read("b.txt"), "right\n-\n-\nend\n");
    assert!(!nvim.chat().contains("to review"));
}

#[test]
fn a_turn_is_reviewed_and_reverted_apart_from_the_others() {
    let project = files();
    let nvim = edited(&project);
    project.model.script([Reply::edit("b.txt", "end", "later"), done()]);
    nvim.command("Agent again");
    nvim.until_unreviewed(5);
    nvim.until_idle();
    nvim.keys("2G:Agent review turn<CR>");
    assert_eq!(
        (nvim.text("tandem://before"), nvim.focus()),
        ("right\n-\n-\nend".into(), "b.txt n 4:1".into())
    );
    nvim.command("q");
    nvim.until("vim.fn.tabpagenr('$')", 1);
    nvim.keys("gg:Agent revert turn<CR>");
    nvim.until_unreviewed(1);
    assert_eq!(nvim.text("a.txt"), A.trim_end());
    assert_eq!(nvim.text("b.txt"), "left\n-\n-\nlater");
}

#[test]
fn marks_outlast_neovim_and_code_actions_decide_them() {
    let project = files();
    edited(&project).exit(":qa");
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.until_unreviewed(4);
    nvim.until_hunks("a.txt", "changes", A_HUNKS);
    assert_eq!(nvim.window_count(), 1);
    nvim.code_action("Agent: Revert this change");
    nvim.until_hunks("a.txt", "changes", "-two 4+TWO 5+more -three");
    nvim.terminal.wait_for("Reverted a change in a.txt");
}

#[test]
fn the_review_tab_goes_from_file_to_file_and_then_closes() {
    let project = files();
    let nvim = edited(&project);
    nvim.command("Agent review");
    assert_eq!(nvim.text("tandem://before"), A.trim_end());
    assert_eq!(nvim.lua("{ vim.fn.tabpagenr(), vim.wo.diff }"), json!([2, true]));
    nvim.until_hunks("a.txt", "changes", "");
    nvim.command("Agent keep");
    nvim.until_text("tandem://before", "ONE");
    nvim.command("Agent revert file");
    nvim.until("vim.fn.expand('%:t')", "b.txt");
    assert_eq!(nvim.text("tandem://before"), "left\n-\n-\nend");
    nvim.keys("<C-w>h:Agent keep<CR>");
    nvim.until("vim.fn.tabpagenr('$')", 1);
    assert_eq!(project.read("a.txt"), A.replace("one", "ONE"));
    nvim.command("edit b.txt");
    assert_eq!(nvim.lua("{ vim.wo.diff, vim.wo.winbar, vim.wo.wrap }"), json!([false, "", true]));
}

#[test]
fn the_quickfix_list_follows_the_review() {
    let project = files();
    let nvim = edited(&project);
    let list = "vim.tbl_map(function(item) \
        return vim.fn.expand('#' .. item.bufnr .. ':t') .. ' ' .. item.text end, vim.fn.getqflist())";
    nvim.command("Agent quickfix");
    assert_eq!(nvim.lua(list)[1], "a.txt +2 -1  TWO");
    nvim.keys("j<CR>");
    assert_eq!(nvim.focus(), "a.txt n 4:1");
    nvim.command("Agent keep file");
    nvim.until(list, json!(["b.txt +1 -1  right"]));
}

#[test]
fn line_comments_go_back_as_one_message() {
    let project = files();
    let nvim = edited(&project);
    nvim.keys("4GVj:Agent comment: too loud<CR>");
    nvim.keys("2G:Agent comment: never mind<CR>");
    nvim.terminal.wait_for("« never mind");
    nvim.keys(":Agent uncomment<CR>Otyped<Esc>:hide edit b.txt<CR>");
    nvim.keys(":Agent comment<CR>why this?<CR>");
    project.model.script([Reply::text("Noted.")]);
    nvim.command("Agent send");
    let told = project.model.request(3).user_text();
    assert_has(&told, "a.txt:5-6: too loud");
    assert_has(&told, "b.txt:1: why this?");
    assert!(!told.contains("never mind"), "{told}");
    nvim.until_chat("Noted.");
    eventually("the comments to go", || (!nvim.terminal.screen().contains('«')).then_some(()));
}

#[test]
fn a_file_opened_through_a_link_has_its_hunks() {
    let project = files();
    std::os::unix::fs::symlink("b.txt", project.path("link.txt")).unwrap();
    let nvim = Nvim::open(&project, &["link.txt"]);
    nvim.turn([Reply::read("b.txt"), Reply::edit("b.txt", "left", "right")]);
    nvim.until_hunks("link.txt", "changes", "-left 1+right");
    nvim.command("Agent revert");
    nvim.until_text("link.txt", "left");
}

const SLOTS: usize = 30;

/// A small generator, so that a seed names one run.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }
}

/// The person types digits, spaces and line breaks after marks that lie among the agent's lines, on
/// the same lines as its words. The agent writes only letters, so each one's text can be told apart.
#[test]
fn no_keystroke_is_lost_or_moved_among_edits_keeps_and_reverts() {
    let name = |slot: usize| [slot / 26, slot % 26].map(|n| char::from(b'a' + n as u8));
    let word = |slot| String::from_iter(['x', name(slot)[0], name(slot)[1], 'x']);
    for seed in [1, 2] {
        let lines: Vec<_> = (0..SLOTS).map(|slot| format!("{} #{slot}:;\n", word(slot))).collect();
        let project = accepting(&[("a.txt", &lines.concat())]);
        let gates: Vec<_> = (0..SLOTS).map(|_| project.model.gate()).collect();
        let edit = |(slot, gate)| {
            let new = ["CHANGED", "added\nlines\nhere", ""][slot % 3];
            Reply::edit("a.txt", &word(slot), new).held(gate)
        };
        let nvim = Nvim::configured(&project, "vim.o.autoindent = false", &["a.txt"]);
        nvim.begin([Reply::read("a.txt")].into_iter().chain(gates.iter().enumerate().map(edit)));
        nvim.command("inoremap <F2> <Cmd>Agent keep turn<CR>");
        nvim.command("inoremap <F3> <Cmd>Agent revert file<CR>");
        nvim.command("nnoremap <F4> <Cmd>Agent next<CR><Cmd>Agent keep<CR>");
        nvim.command("nnoremap <F5> <Cmd>Agent prev<CR><Cmd>Agent revert<CR>");

        let (mut random, mut typed) = (Random(seed), vec![String::new(); SLOTS]);
        for (step, gate) in gates.iter().enumerate() {
            let slot = [step, random.below(SLOTS)][random.below(2)];
            nvim.keys(&format!("<Esc><F{}>", 4 + random.below(2)));
            nvim.keys(&format!("<Cmd>call search('#{slot}:\\_[^;]*\\zs;', 'cw')<CR>i"));
            nvim.focus();
            gate.reached();
            let (release, verdict) = (random.below(8), random.below(32));
            for burst in 0..8 {
                if burst == release {
                    gate.open();
                }
                if burst == verdict {
                    nvim.terminal.press(&[["F2", "F3"][random.below(2)]]);
                }
                let keys = ["0", "1", "2", "3", "4", "5", " ", "€", "😀", "\n"];
                let keys: String = (0..4).map(|_| keys[random.below(keys.len())]).collect();
                nvim.terminal.type_text(&keys.replace('\n', "\r"));
                typed[slot] += &keys;
            }
            nvim.terminal.type_text(&format!("<{step}>"));
            typed[slot] += &format!("<{step}>");
            nvim.until_text("a.txt", &format!("<{step}>"));
        }
        nvim.keys("<Esc>");
        let results = nvim.finish().all_results();
        results.iter().for_each(|result| _ = result.ok());
        let chat = nvim.chat();
        assert!(chat.contains("Kept") && chat.contains("Reverted"), "seed {seed}: {chat}");

        nvim.command("Agent revert all");
        nvim.until_unreviewed(0);
        let text = nvim.text("a.txt");
        for (slot, typed) in typed.iter().enumerate() {
            assert!(text.contains(&format!("#{slot}:{typed};")), "seed {seed}, {slot}:\n{text}");
        }
    }
}
