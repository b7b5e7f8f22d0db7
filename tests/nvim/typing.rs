//! The person and the agent in one buffer at the same time.

use serde_json::json;
use tandem_harness::{Project, Reply};

use crate::driver::{Nvim, assert_has, done, trusting};

/// Types `keys` in a.txt, lets one edit arrive, and leaves Neovim as that finds it.
fn edit_after<'p>(project: &'p Project, keys: &str, old: &str, new: &str) -> Nvim<'p> {
    let gate = project.model.gate();
    let nvim = Nvim::open(project, &["a.txt"]);
    nvim.begin([Reply::read("a.txt"), Reply::edit("a.txt", old, new).held(&gate)]);
    gate.reached();
    nvim.keys(keys);
    nvim.focus();
    gate.open();
    nvim.finish().result().ok();
    nvim
}

#[test]
fn an_edit_in_the_middle_of_typing_is_an_undo_step_of_its_own() {
    let project = trusting(&[("a.txt", "one\ntwo\n")]);
    let nvim = edit_after(&project, "jA before", "one", "ONE\nand a half");
    assert_eq!(nvim.focus(), "a.txt i 3:11");
    nvim.keys(" after<Esc>");
    let steps = [
        "ONE\nand a half\ntwo before after",
        "ONE\nand a half\ntwo before",
        "one\ntwo before",
        "one\ntwo",
    ];
    for step in steps {
        assert_eq!(nvim.text("a.txt"), step);
        nvim.keys("u");
    }
}

#[test]
fn an_edit_on_the_line_being_typed_keeps_the_cursor_with_its_text() {
    let project = trusting(&[("a.txt", "é😀 = old(x)\n")]);
    let nvim = edit_after(&project, "$i, y", "old", "much_newer");
    nvim.keys(", z<Esc>");
    assert_eq!(nvim.text("a.txt"), "é😀 = much_newer(x, y, z)");
    nvim.keys("uu");
    assert_eq!(nvim.text("a.txt"), "é😀 = old(x, y)");
}

#[test]
fn lines_added_around_the_cursor_leave_it_and_marks_on_their_line() {
    let project = trusting(&[("a.txt", "top\nmine\nend\n")]);
    let nvim = edit_after(&project, "jmaI", "top\nmine\n", "top\nmine too\nmine\nbelow\n");
    nvim.keys("typed <Esc>");
    assert_eq!(nvim.text("a.txt"), "top\nmine too\ntyped mine\nbelow\nend");
    assert_eq!(nvim.lua("vim.fn.line(\"'a\")"), 3);
}

/// An edit above the cursor arrives between `keys` and `more`. Returns the text after both.
fn interrupted(keys: &str, more: &str) -> String {
    let project = trusting(&[("a.txt", "one\nalpha alpine\nlast\n")]);
    let gate = project.model.gate();
    let nvim = Nvim::open(&project, &["a.txt"]);
    on_first_edit(&nvim, "Arrived = true");
    nvim.begin([Reply::read("a.txt"), Reply::edit("a.txt", "one", "ONE\nmore").held(&gate)]);
    gate.reached();
    nvim.keys(keys);
    nvim.focus();
    gate.open();
    nvim.until("Arrived", true);
    nvim.keys(more);
    nvim.finish().result().ok();
    nvim.text("a.txt")
}

#[test]
fn an_edit_does_not_derail_completion() {
    let text = interrupted("Goal<C-n>", "<C-n> x");
    assert_eq!(text, "ONE\nmore\nalpha alpine\nlast\nalpine x");
}

#[test]
fn an_edit_does_not_derail_an_operator() {
    assert_eq!(interrupted("jd", "w"), "ONE\nmore\nalpine\nlast");
}

#[test]
fn an_edit_does_not_derail_a_visual_selection() {
    assert_eq!(interrupted("jVj", "d"), "ONE\nmore");
    assert_eq!(interrupted("jwvll", "ld"), "ONE\nmore\nalpha ne\nlast");
}

#[test]
fn an_edit_does_not_derail_a_substitution_that_asks() {
    let text = interrupted(":%s/alp/ALP/gc<CR>", "yy");
    assert_eq!(text, "ONE\nmore\nALPha ALPine\nlast");
}

#[test]
fn typing_in_one_file_is_undisturbed_by_an_edit_and_a_save_of_another() {
    let project = trusting(&[("a.txt", "one\n"), ("b.txt", "mine\n")]);
    let nvim = edit_after(&project, ":edit b.txt<CR>A before", "one", "ONE");
    assert_eq!(nvim.focus(), "b.txt i 1:12");
    nvim.keys(" after<Esc>");
    assert_eq!(nvim.text("b.txt"), "mine before after");
    assert_eq!(project.read("a.txt"), "ONE\n");
}

#[test]
fn where_both_change_the_same_text_the_typing_wins() {
    let project = crate::driver::project(&[("a.txt", "n = old\n")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.begin([Reply::read("a.txt"), Reply::edit("a.txt", "old", "theirs")]);
    nvim.until_proposed("+n = theirs");
    nvim.keys("$ciwmine<Esc>:Agent accept<CR>");
    assert_has(nvim.finish().result().error(), "n = mine");
    assert_eq!(nvim.text("a.txt"), "n = mine");
}

/// Runs `code` in Neovim just as the first edit arrives, so that the edit is stale.
fn on_first_edit(nvim: &Nvim, code: &str) {
    nvim.server();
    nvim.lua(&format!(
        "Answers = {{}}
         local handlers = vim.lsp.get_clients()[1].handlers
         local apply = handlers['workspace/applyEdit']
         handlers['workspace/applyEdit'] = function(...)
           if #Answers == 0 then {code} end
           local answer = apply(...)
           table.insert(Answers, answer.applied)
           return answer
         end"
    ));
}

#[test]
fn a_stale_edit_is_refused_and_sent_again() {
    let project = trusting(&[("a.txt", "one\n")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    on_first_edit(&nvim, "vim.fn.append(0, 'typed')");
    nvim.turn([Reply::read("a.txt"), Reply::edit("a.txt", "one", "ONE")]).result().ok();
    assert_eq!(nvim.lua("Answers"), json!([false, true]));
    assert_eq!(nvim.text("a.txt"), "typed\nONE");
}

#[test]
fn an_edit_from_before_a_reload_is_stale() {
    let project = trusting(&[("a.txt", "one\n")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    on_first_edit(&nvim, "vim.fn.writefile({ 'new', 'one' }, 'a.txt') vim.cmd('silent edit!')");
    nvim.turn([Reply::read("a.txt"), Reply::edit("a.txt", "one", "ONE")]).result().ok();
    assert_eq!(nvim.lua("Answers"), json!([false, true]));
    assert_eq!(nvim.text("a.txt"), "new\nONE");
}

#[test]
fn an_edit_waits_for_a_formatter_that_is_at_work() {
    let project = trusting(&[("a.txt", "one\ntwo\n")]);
    let gate = project.model.gate();
    let config = "vim.api.nvim_create_autocmd('BufWritePre', { once = true, callback = function()
        local formatted = vim.list_extend({ 'header' }, vim.fn.getline(1, '$'))
        Formatting = true
        vim.wait(20000, function() return Arrived end)
        vim.api.nvim_buf_set_lines(0, 0, -1, true, formatted)
    end })";
    let nvim = Nvim::configured(&project, config, &["a.txt"]);
    on_first_edit(&nvim, "Arrived = true");
    nvim.begin([Reply::read("a.txt"), Reply::edit("a.txt", "two", "TWO").held(&gate)]);
    gate.reached();
    nvim.command("silent write");
    nvim.until("Formatting", true);
    gate.open();
    nvim.finish().result().ok();
    assert_eq!(nvim.text("a.txt"), "header\none\nTWO");
}

const EDITS: usize = 25;

/// A file whose last line is for the person, and whose others are for the agent.
pub fn contested_file() -> String {
    (0..EDITS).map(|number| format!("<{number}>\n")).collect::<String>() + "mine:\n"
}

/// Types at the end of a.txt for as long as the agent edits its other lines, and checks both.
pub fn race(project: &Project, nvim: &Nvim, start: impl FnOnce()) {
    let edit = |n| Reply::edit("a.txt", &format!("<{n}>"), &format!("é{n}\n😀"));
    let gate = project.model.gate();
    project.model.script([Reply::read("a.txt").held(&gate)]);
    project.model.script((0..EDITS).map(edit).chain([done()]));
    start();
    gate.reached();
    nvim.keys("GA");
    gate.open();

    let (mut typed, requests) = (String::new(), || project.model.requests().len());
    let last = EDITS + 1;
    for next in std::iter::repeat_with(requests).take_while(|next| *next <= last) {
        // Bursts, because an editor with no plugin takes an edit only in a pause.
        for word in [&format!("{next}ü "), "and ", "so ", "on\n"] {
            nvim.terminal.type_text(&word.replace('\n', "\r"));
            typed += word;
        }
        project.model.request(next);
    }
    nvim.terminal.type_text("END");
    let edited: String = (0..EDITS).map(|number| format!("é{number}\n😀\n")).collect();
    assert_eq!(nvim.until_text("a.txt", "END"), format!("{edited}mine:{typed}END"));
    for result in project.model.last_request().all_results() {
        result.ok();
    }
}

#[test]
fn no_keystroke_is_lost_or_moved_while_edits_arrive() {
    let project = trusting(&[("a.txt", &contested_file())]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    race(&project, &nvim, || nvim.command("Agent go"));
}

#[test]
fn text_stays_in_step_through_random_commands_and_edits() {
    let project = trusting(&[("a.txt", "one\ntwo\n")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.server();
    let fuzz = include_str!("fuzz.lua");
    for seed in 1..=8 {
        assert_eq!(nvim.lua(&format!("(function(...) {fuzz}\nend)({seed}, 1000)")), 1000);
    }
}
