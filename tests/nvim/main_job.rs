use tandem_harness::Reply;

use crate::driver::{Nvim, assert_has, done, project};

const SUM: &str = "add() {\n  echo $(($1 - $2))\n}\n";
const TEST: &str = ". ./sum.sh\n[ \"$(add 2 3)\" = 5 ] && echo \"1 passed\"\n";

#[test]
fn fixes_a_failing_test_in_a_buffer_with_unsaved_typing() {
    let project = project(&[("sum.sh", SUM), ("test.sh", TEST)]);
    let gate = project.model.gate();
    project.model.script([
        Reply::text("Let me look").and_wait(&gate).and_text(" at it.").and(Reply::read("sum.sh")),
        Reply::edit("sum.sh", "$1 - $2", "$1 + $2"),
        Reply::bash("sh test.sh"),
        done(),
    ]);
    let nvim = Nvim::open(&project, &["sum.sh"]);
    nvim.keys("O# not saved yet<Esc>");
    let typed = format!("# not saved yet\n{}", SUM.trim_end());
    let fixed = typed.replace("$1 - $2", "$1 + $2");

    nvim.terminal.type_line(":Agent fix the failing test");
    nvim.terminal.wait_for("Let me look");
    gate.open();
    assert_has(&project.model.request(0).user_text(), "fix the failing test");
    assert_has(project.model.request(1).result().ok(), "# not saved yet");

    nvim.terminal.wait_for("  echo $(($1 + $2))");
    assert_eq!(nvim.focus(), "sum.sh n 1:15");
    assert_eq!(nvim.text("sum.sh"), typed);
    nvim.until("vim.tbl_get(vim.diagnostic.get(0), 1, 'lnum')", 2);
    assert!(!nvim.until_chat(":Agent accept").contains("Asks for"));
    nvim.code_action("Agent: Allow");

    nvim.until_chat("Save and run");
    assert_eq!(nvim.text("sum.sh"), fixed);
    assert_eq!(project.read("sum.sh"), SUM);
    nvim.code_action("Agent: Allow: Save and run");

    assert_has(nvim.finish().result().ok(), "1 passed");
    assert_eq!(project.read("sum.sh"), format!("{fixed}\n"));
    assert_eq!(nvim.window_count(), 2);
    nvim.until("#vim.diagnostic.get()", 0);
    assert_eq!(nvim.lua("#vim.fn.getbufinfo({ buflisted = 1 })"), 1);

    nvim.keys("u");
    assert_eq!(nvim.text("sum.sh"), typed);
    assert_has(&nvim.chat(), "│ 1 passed");
}
