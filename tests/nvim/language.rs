//! The editor's own language servers, relayed to the model.

use std::fs;

use serde_json::{Value, json};
use tandem_harness::{Project, Reply, Request};

use crate::driver::{Nvim, accepting, assert_has, plugin, project, trusting};

struct Language {
    command: &'static [&'static str],
    filetype: &'static str,
    /// A file that defines `area`, and one that uses it.
    files: [(&'static str, &'static str); 2],
    /// An edit of the first that brings a type error, and a word of the message.
    mistake: [&'static str; 3],
}

const PYRIGHT: Language = Language {
    command: &["pyright-langserver", "--stdio"],
    filetype: "python",
    files: [
        ("shape.py", "def area(side: int) -> int:\n    return side * side\n"),
        ("main.py", "from shape import area\n\nprint(\"é😀\", area(2))\n"),
    ],
    mistake: ["side * side", "\"wide\"", "wide"],
};

const TY: Language = Language {
    command: &["ty", "server"],
    mistake: ["side * side", "\"wide\"", "Return type"],
    ..PYRIGHT
};

const TYPESCRIPT: Language = Language {
    command: &["typescript-language-server", "--stdio"],
    filetype: "typescript",
    files: [
        ("shape.ts", "export function area(side: number): number {\n  return side * side;\n}\n"),
        ("main.ts", "import { area } from './shape';\n\nconsole.log('é😀', area(2));\n"),
    ],
    mistake: ["side * side", "'wide'", "not assignable"],
};

const CLANGD: Language = Language {
    command: &["clangd"],
    filetype: "c",
    files: [
        ("shape.c", "int area(int side) {\n  return side * side;\n}\n"),
        ("main.c", "int area(int);\n\nint main(void) { return /* é😀 */ area(2); }\n"),
    ],
    mistake: ["side * side", "wide", "undeclared"],
};

impl Language {
    fn open<'p>(&self, project: &'p mut Project, shown: &[&str]) -> (&'p Project, Nvim<'p>) {
        let servers = plugin().join("../.tools/servers");
        assert!(servers.join(self.command[0]).exists(), "tests/run installs the language servers");
        self.files.iter().for_each(|(name, content)| project.write(name, content));
        project.write("tsconfig.json", "{}");
        let config = format!(
            "vim.env.PATH = {servers:?} .. ':' .. vim.env.PATH
             vim.lsp.config('real', {{ cmd = vim.json.decode([[{} ]]), filetypes = {{ {:?} }},
               root_markers = {{ 'tsconfig.json' }} }})
             vim.lsp.enable('real')",
            json!(self.command),
            self.filetype,
        );
        (project, Nvim::configured(project, &config, shown))
    }

    /// As in VS Code, the server looks for every file's imports in the project.
    fn open_with_one_root<'p>(&self, project: &'p mut Project) -> (&'p Project, Nvim<'p>) {
        let (project, nvim) = self.open(project, &[]);
        nvim.lua("vim.lsp.config('real', { root_dir = vim.fn.getcwd() }) vim.lsp.enable('real')");
        (project, nvim)
    }

    /// Makes the mistake and mends it, in a file that is visible, hidden and closed in turn.
    fn reports_each_edit(&self) {
        let ([(file, _), (other, _)], [good, bad, complaint]) = (self.files, self.mistake);
        let mut project = accepting(&[]);
        let (project, nvim) = self.open(&mut project, &[file]);
        for hide in ["", &format!("edit {other}"), &format!("bwipeout {file}")] {
            nvim.command(hide);
            warm_up(project, &nvim, file);
            let broken = ask(project, &nvim, Reply::edit(file, good, bad));
            assert!(broken.starts_with("Edited"), "{broken}");
            assert_has(&broken, &format!("{file}:2: error"));
            assert_has(&broken, complaint);
            assert_mends(project, &nvim, Reply::edit(file, bad, good), file);
        }
        let harmless = Reply::edit(file, good, &format!("2 * {good}"));
        assert_has(&ask(project, &nvim, harmless), "No new problems");
    }

    fn reports_a_break_in_a_closed_file(&self) {
        let [(file, _), (other, _)] = self.files;
        let mut project = accepting(&[]);
        let (project, nvim) = self.open(&mut project, &[]);
        warm_up(project, &nvim, other);
        warm_up(project, &nvim, file);
        let broken = ask(project, &nvim, Reply::edit(file, "area(", "surface("));
        assert_has(&broken, &format!("{other}:1: error"));
    }

    fn answers_questions(&self, defined_at: &str) {
        let [_, (other, _)] = self.files;
        let mut project = accepting(&[]);
        let (project, nvim) = self.open(&mut project, &[]);
        let about = |operation| {
            lsp(json!({"operation": operation, "file_path": other, "symbol": "area", "line": 3}))
        };
        assert_has(&ask(project, &nvim, about("definition")), defined_at);
        assert_has(&ask(project, &nvim, about("references")), &format!("{other}:3"));
        assert_has(&ask(project, &nvim, about("hover")), "area(");
    }
}

fn lsp(arguments: Value) -> Reply {
    Reply::call("LSP", arguments)
}

/// Runs a turn of one call, and returns all that the model is told of it. On a busy machine a report
/// is too slow for the call's own result, and the turn then takes idle steps until it comes.
fn ask(project: &Project, nvim: &Nvim, call: Reply) -> String {
    let (sent, mut is_waiting) = (project.model.requests().len(), false);
    project.model.script([call]);
    project.model.otherwise(move |request| {
        is_waiting |= request.told().contains("You will be told");
        is_waiting &= !request.user_text().contains("earlier edits");
        match is_waiting {
            true => lsp(json!({"operation": "diagnostics"})),
            false => Reply::text(&format!("Reply {sent}.")),
        }
    });
    nvim.command("Agent go");
    nvim.until_chat(&format!("Reply {sent}."));
    nvim.until_idle();
    let requests = project.model.requests();
    let later = requests[sent + 2..].iter().map(Request::user_text);
    requests[sent + 1].told() + &later.collect::<String>()
}

/// Does not look for "Fixed": that needs a report from before the edit, which is waited for only
/// briefly.
fn assert_mends(project: &Project, nvim: &Nvim, edit: Reply, file: &str) {
    assert_has(&ask(project, nvim, edit), "No new problems");
    let check = lsp(json!({"operation": "diagnostics", "file_path": file}));
    assert_has(&ask(project, nvim, check), "No problems");
}

/// Reads the file and waits for its first report, so that no later check meets a cold server.
fn warm_up(project: &Project, nvim: &Nvim, file: &str) {
    ask(project, nvim, Reply::read(file));
    let report = ask(project, nvim, lsp(json!({"operation": "diagnostics", "file_path": file})));
    assert!(!report.contains("not ready") && !report.contains("No checker"), "{report}");
}

#[test]
fn pyright_reports_on_visible_hidden_and_closed_files() {
    PYRIGHT.reports_each_edit();
}

#[test]
fn ty_reports_on_visible_hidden_and_closed_files() {
    TY.reports_each_edit();
}

#[test]
fn typescript_reports_on_visible_hidden_and_closed_files() {
    TYPESCRIPT.reports_each_edit();
}

#[test]
fn clangd_reports_on_visible_hidden_and_closed_files() {
    CLANGD.reports_each_edit();
}

#[test]
fn only_a_header_makes_clangd_wait_for_its_other_files() {
    let mut project = accepting(&[("shape.h", "int area(int);\n")]);
    let (_, nvim) = CLANGD.open(&mut project, &["-o", "shape.c", "shape.h"]);
    nvim.server_is_ready();
    nvim.lua(
        "vim.bo[vim.fn.bufnr('shape.h')].filetype = 'c'
         function IsCurrent(file)
           local buf = vim.fn.bufnr(file)
           local client = vim.lsp.get_clients({ name = 'real', bufnr = buf })[1]
           return client and require('tandem.language.pushed').is_current(client, buf)
         end
         vim.api.nvim_create_autocmd('DiagnosticChanged', { callback = function(event)
           if event.data.diagnostics[1] and AtOnce == nil then AtOnce = IsCurrent(event.buf) end
         end })",
    );
    for (file, at_once) in [("shape.c", true), ("shape.h", false)] {
        nvim.until("IsCurrent('shape.c') and IsCurrent('shape.h')", true);
        nvim.lua(&format!("AtOnce = nil vim.fn.appendbufline({file:?}, 0, 'wide x;')"));
        nvim.until("AtOnce", at_once);
    }
}

#[test]
fn an_edit_that_breaks_another_file_says_so() {
    [TY, PYRIGHT, TYPESCRIPT].iter().for_each(Language::reports_a_break_in_a_closed_file);
}

#[test]
fn questions_reach_cold_servers_in_their_own_encoding() {
    TY.answers_questions("shape.py:1");
    TYPESCRIPT.answers_questions("shape.ts:1");
    CLANGD.answers_questions("main.c:1");
}

#[test]
fn a_new_module_can_be_imported_at_once() {
    for language in [PYRIGHT, TY] {
        let mut project = accepting(&[]);
        let (project, nvim) = language.open(&mut project, &["main.py"]);
        project.write("main.py", "import extra\n");
        nvim.command("edit!");
        warm_up(project, &nvim, "main.py");
        assert_mends(project, &nvim, Reply::write("extra.py", "x = 1\n"), "main.py");
    }
}

#[test]
fn a_worktree_is_checked_against_its_own_files() {
    let [(file, _), (_, caller)] = PYRIGHT.files;
    let mut project = trusting(&[("app/main.py", caller)]);
    let (project, nvim) = PYRIGHT.open_with_one_root(&mut project);
    project.commit_all();
    assert_eq!(project.run(&["/trust"]).code, Some(0));
    ask(project, &nvim, Reply::call("EnterWorktree", json!({})));
    warm_up(project, &nvim, "app/main.py");
    warm_up(project, &nvim, file);
    let broken = ask(project, &nvim, Reply::edit(file, "area(", "surface("));
    assert_has(&broken, "app/main.py:1: error");
    let rename =
        json!({"operation": "rename", "file_path": file, "symbol": "surface", "new_name": "area"});
    assert_has(&ask(project, &nvim, lsp(rename)), "No new problems");
    assert_eq!(nvim.lua("#vim.lsp.get_clients({ name = 'real' })"), 0);

    ask(project, &nvim, Reply::call("ExitWorktree", json!({})));
    warm_up(project, &nvim, file);
    assert_eq!(nvim.lua("#vim.lsp.get_clients({ name = 'real' })"), 1);
}

#[test]
fn an_additional_directory_is_checked_against_its_own_files() {
    let [(_, library), (_, caller)] = PYRIGHT.files;
    let (file, other) = ("../second/shape.py", "../second/app/main.py");
    let mut project = project(&[(file, library), (other, caller)]);
    let second = project.path("../second");
    project.settings(
        json!({"permissions": {"defaultMode": "acceptEdits", "additionalDirectories": [second]}}),
    );
    let (project, nvim) = PYRIGHT.open_with_one_root(&mut project);
    let mut trust = project.tandem();
    trust.current_dir(second).args(["run", "/trust"]);
    assert_eq!(project.start(&mut trust, "").finish().code, Some(0));
    warm_up(project, &nvim, other);
    warm_up(project, &nvim, file);
    let broken = ask(project, &nvim, Reply::edit(file, "area(", "surface("));
    assert_has(&broken, "app/main.py:1: error");
}

#[test]
fn callers_and_quick_fixes_are_relayed() {
    let mut project = accepting(&[]);
    let (project, nvim) = CLANGD.open(&mut project, &[]);
    project.write("b.c", "int one(void) { return 1; }\nint two(void) { return one() }\n");
    let fixes = json!({"operation": "quick_fixes", "file_path": "b.c", "line": 2, "fix": 1});
    assert_has(&ask(project, &nvim, lsp(fixes)), "Edited b.c:2");
    assert_has(&project.read("b.c"), "one();");
    let callers = json!({"operation": "callers", "file_path": "b.c", "symbol": "one"});
    assert_has(&ask(project, &nvim, lsp(callers)), "two");
}

#[test]
fn a_rename_is_one_proposal_across_files() {
    let mut project = project(&[]);
    let (project, nvim) = TY.open(&mut project, &["shape.py"]);
    let rename = json!({"operation": "rename", "file_path": "shape.py", "symbol": "area", "new_name": "size"});
    nvim.begin([lsp(rename)]);
    let diff = nvim.until_diff("+def size");
    assert_has(&diff, "main.py");
    assert_has(&diff, "shape.py");
    nvim.command("Agent accept hunk");
    nvim.until_text("shape.py", "def size");
    nvim.command("Agent next");
    assert_eq!(nvim.focus(), "main.py n 1:1");
    nvim.until_proposed("+from shape import size");
    nvim.keys(":Agent review<CR>GA  # renamed<Esc>:Agent accept<CR>");
    nvim.finish().result().ok();
    let renamed = "from shape import size\n\nprint(\"é😀\", size(2))  # renamed\n";
    assert_eq!(project.read("main.py"), renamed);
}

/// With the server of slow_server.lua. `delays` are its arguments.
fn with_slow_server<'p>(project: &'p Project, delays: &str, shown: &[&str]) -> Nvim<'p> {
    let config = format!("(function(...) {}\nend)({delays})", include_str!("slow_server.lua"));
    Nvim::configured(project, &format!("vim.o.autoread = false;{config}"), shown)
}

/// What the plugin answers to `tandem/diagnostics` for a.txt, with only the messages of a report.
fn standing(project: &Project, nvim: &Nvim, limit: u32) -> Value {
    standing_after(project, nvim, "", limit)
}

/// The same, with no time between some Lua and the question.
fn standing_after(project: &Project, nvim: &Nvim, code: &str, limit: u32) -> Value {
    let uri = project.uri("a.txt");
    nvim.lua(&format!(
        "{code} Answer = nil coroutine.wrap(function()
           local report = require('tandem.language.diagnostics').report
           Answer = report({{ uris = {{ {uri:?} }}, limitMs = {limit} }})
         end)()"
    ));
    nvim.until("Answer ~= nil", true);
    let answer = nvim.lua("Answer");
    match answer["diagnostics"][&uri].as_array() {
        Some(found) => found.iter().map(|diagnostic| diagnostic["message"].clone()).collect(),
        None if answer["notReady"] == json!([uri]) => "notReady".into(),
        None if answer["unchecked"] == json!([uri]) => "unchecked".into(),
        None => panic!("{answer}"),
    }
}

#[test]
fn a_late_report_is_about_the_edit_and_apart_from_old_problems() {
    let project = accepting(&[("a.txt", "bad from before\nfine\n")]);
    let nvim = with_slow_server(&project, "0, 0", &["a.txt"]);
    nvim.server_is_ready();
    assert_eq!(standing(&project, &nvim, 20_000), json!(["found bad from before"]));
    nvim.lua("vim.g.holds_reports = true");
    let gate = project.model.gate();
    nvim.begin([Reply::edit("a.txt", "fine", "bad now"), Reply::text("Edited.").held(&gate)]);
    let result = project.model.request(1).told();
    assert!(result.contains("You will be told") && !result.contains("found"), "{result}");

    nvim.lua("vim.cmd('doautocmd User Publish')");
    assert_eq!(standing(&project, &nvim, 20_000)[1], "found bad now");
    gate.open();
    let late = nvim.finish().user_text();
    assert_has(&late, "1 new problem:\na.txt:2: error: found bad now");
    assert!(!late.contains("from before"), "{late}");
}

#[test]
fn a_report_on_overtaken_text_is_not_believed() {
    let project = accepting(&[("a.txt", "fine\n")]);
    let nvim = with_slow_server(&project, "0, 800", &["a.txt"]);
    nvim.server_is_ready();
    assert_eq!(standing(&project, &nvim, 20_000), json!([]));
    assert_eq!(standing_after(&project, &nvim, "vim.fn.setline(1, 'bad first')", 500), "notReady");
    nvim.keys("ccbad second<Esc>");
    assert_eq!(standing(&project, &nvim, 20_000), json!(["found bad second"]));
    assert_eq!(standing(&project, &nvim, 0), json!(["found bad second"]));
}

#[test]
fn a_slow_answer_about_another_file_is_waited_for() {
    let project = accepting(&[("a.txt", "fine\n"), ("b.txt", "fine\n")]);
    let nvim = with_slow_server(&project, "0, nil, 1500", &["-o", "a.txt", "b.txt"]);
    nvim.server_is_ready();
    nvim.until("#vim.lsp.get_clients({ name = 'slow', bufnr = vim.fn.bufnr('b.txt') })", 1);
    assert_eq!(standing(&project, &nvim, 20_000), json!([]));
    let others = nvim.lua("Answer.diagnostics");
    assert_eq!(others[project.uri("b.txt")][0]["message"], "found bad neighbour");
}

#[test]
fn a_starting_or_silent_server_is_not_ready_and_none_is_unchecked() {
    for delays in ["60000, 0", "0, nil"] {
        let project = accepting(&[("a.txt", "fine\n")]);
        let nvim = with_slow_server(&project, delays, &[]);
        nvim.server_is_ready();
        assert_eq!(standing(&project, &nvim, 2500), "notReady");
    }
    let project = accepting(&[("a.txt", "fine\n")]);
    let nvim = Nvim::open(&project, &[]);
    assert_eq!(standing(&project, &nvim, 20_000), "unchecked");
}

#[test]
fn a_fix_by_a_command_is_seen_in_open_and_closed_files() {
    for shown in [&["a.txt"][..], &[]] {
        let project = trusting(&[("a.txt", "bad\n")]);
        let nvim = with_slow_server(&project, "0, 50", shown);
        let check = || lsp(json!({"operation": "diagnostics", "file_path": "a.txt"}));
        assert_has(&ask(&project, &nvim, check()), "found bad");
        ask(&project, &nvim, Reply::bash("echo fine > a.txt"));
        assert_has(&ask(&project, &nvim, check()), "No problems");
    }
}

#[test]
fn a_file_loaded_for_checking_is_out_of_sight_until_it_is_opened() {
    let project = accepting(&[("a.txt", "fine\n"), ("b.md", "mine\n"), ("gone.txt", "x\n")]);
    let nvim = with_slow_server(&project, "0, 50", &["b.md"]);
    let facts = "{ vim.fn.buflisted('a.txt'), vim.fn.swapname('a.txt') ~= '', \
        #vim.lsp.get_clients({ name = 'tandem', bufnr = vim.fn.bufnr('a.txt') }) }";
    warm_up(&project, &nvim, "gone.txt");
    warm_up(&project, &nvim, "a.txt");
    assert_has(&ask(&project, &nvim, Reply::edit("a.txt", "fine", "bad")), "found bad");
    assert_eq!(nvim.lua(facts), json!([0, false, 0]));
    assert_eq!(project.read("a.txt"), "bad\n");

    fs::remove_file(project.path("gone.txt")).unwrap();
    nvim.until("vim.fn.bufexists('gone.txt')", 0);
    project.write("a.txt", "bad\nfrom outside\n");
    nvim.keys(":checktime<CR>:edit a.txt<CR>");
    assert_eq!(nvim.text("a.txt"), "bad\nfrom outside");
    nvim.until_hunks("a.txt", "changes", "-fine 1+bad");
    nvim.keys("GA typed<Esc>");
    nvim.until(facts, json!([1, true, 1]));
    assert_has(&ask(&project, &nvim, Reply::read("a.txt")), "from outside typed");
    nvim.command("write");
    nvim.until("vim.bo.modified", false);
}

#[test]
fn loading_a_file_disturbs_nothing_that_the_person_is_in_the_middle_of() {
    for (keys, more, expected) in [
        ("Goal<C-n>", "<C-n> x", "alpha alpine\nalpine x"),
        ("d", "w", "alpine"),
        ("vll", "ld", "a alpine"),
        ("A one", " two<Esc>u", "alpha alpine"),
        (":s/alp", "ha/x<CR>", "x alpine"),
    ] {
        let project = accepting(&[("a.txt", "fine\n"), ("b.md", "alpha alpine\n")]);
        let gate = project.model.gate();
        let nvim = with_slow_server(&project, "0, 50", &["b.md"]);
        nvim.begin([Reply::read("a.txt").held(&gate), Reply::edit("a.txt", "fine", "good")]);
        gate.reached();
        nvim.keys(keys);
        nvim.focus();
        gate.open();
        nvim.until("vim.fn.getbufoneline('a.txt', 1)", "good");
        nvim.keys(more);
        nvim.finish();
        assert_eq!(nvim.text("b.md"), expected, "{keys}");
    }
}

#[test]
fn a_hidden_file_that_another_plugin_changes_becomes_a_buffer() {
    let project = accepting(&[("a.txt", "fine\n")]);
    let nvim = with_slow_server(&project, "0, 50", &[]);
    warm_up(&project, &nvim, "a.txt");
    nvim.lua("vim.fn.setbufline('a.txt', 1, 'refactored')");
    nvim.until("vim.fn.buflisted('a.txt')", 1);
    assert_has(&ask(&project, &nvim, Reply::read("a.txt")), "refactored");
}
