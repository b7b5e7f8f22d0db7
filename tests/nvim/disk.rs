//! The seam between buffers, the disk and the shell.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, SystemTime};

use tandem_harness::Reply;

use crate::driver::{Nvim, assert_has, project, trusting};

const FILE: [(&str, &str); 1] = [("a.txt", "one\ntwo\nthree\n")];

fn read_and_edit() -> [Reply; 2] {
    [Reply::read("a.txt"), Reply::edit("a.txt", "two", "TWO")]
}

fn edit_and_print() -> impl Iterator<Item = Reply> {
    read_and_edit().into_iter().chain([Reply::bash("cat a.txt")])
}

#[test]
fn typing_is_never_saved_silently_or_written_under() {
    let project = trusting(&FILE);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.keys("Gotyped<Esc>");
    nvim.turn(read_and_edit()).result().ok();
    assert_eq!(nvim.text("a.txt"), "one\nTWO\nthree\ntyped");
    assert_eq!(project.read("a.txt"), FILE[0].1);
}

#[test]
fn closed_and_new_files_go_to_disk_and_list_no_buffers() {
    let project = trusting(&FILE);
    let nvim = Nvim::open(&project, &[]);
    let more = [Reply::write("n.txt", "new\n"), Reply::bash("cat a.txt n.txt")];
    let request = nvim.turn(read_and_edit().into_iter().chain(more));
    assert_has(request.result().ok(), "one\nTWO\nthree\nnew");
    assert_eq!(nvim.lua("#vim.fn.getbufinfo({ buflisted = 1 })"), 1);
}

#[test]
fn the_agents_own_edits_are_saved_before_a_command_without_asking() {
    let project = trusting(&FILE);
    let nvim = Nvim::open(&project, &["a.txt"]);
    let more = [Reply::edit("a.txt", "three", "THREE"), Reply::bash("cat a.txt")];
    let request = nvim.turn(read_and_edit().into_iter().chain(more));
    assert_has(request.result().ok(), "one\nTWO\nTHREE");
    nvim.keys("u");
    assert_eq!(nvim.text("a.txt"), "one\nTWO\nthree");
}

#[test]
fn running_without_saving_holds_for_the_turn_and_the_model_is_told() {
    let project = project(&FILE);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.keys("Gotyped<Esc>");
    nvim.begin([Reply::read("a.txt"), Reply::bash("cat a.txt"), Reply::bash("touch second")]);
    nvim.until_chat("Run without saving");
    nvim.code_action("Agent: Allow: Run without saving");
    let request = project.model.request(2);
    assert!(!request.result().ok().contains("typed"));
    assert_has(&request.told(), "a.txt");
    nvim.until_chat("touch second");
    assert!(!nvim.until_chat(":Agent accept").contains("Save and run"));
    nvim.command("Agent accept");
    nvim.finish();
    assert!(nvim.is_modified("a.txt"));
}

#[test]
fn a_formatter_runs_on_save_and_the_model_is_told() {
    let project = trusting(&FILE);
    let config = "vim.cmd([[autocmd BufWritePre * %!sed '1s/^/HEADER\\n/']])";
    let nvim = Nvim::configured(&project, config, &["a.txt"]);
    nvim.keys("Gll");
    let request = nvim.turn(read_and_edit().into_iter().chain([Reply::bash("true")]));
    assert_eq!(project.read("a.txt"), "HEADER\none\nTWO\nthree\n");
    assert_has(&request.told(), "HEADER");
    assert_eq!(nvim.focus(), "a.txt n 4:3");
}

#[test]
fn a_failed_edit_formats_nothing() {
    let project = trusting(&FILE);
    let nvim = Nvim::configured(&project, "vim.cmd('autocmd BufWritePre * %sort')", &["a.txt"]);
    nvim.turn([Reply::read("a.txt"), Reply::edit("a.txt", "absent", "x")]).result().error();
    assert_eq!(project.read("a.txt"), FILE[0].1);
}

#[test]
fn a_newer_timestamp_brings_up_no_prompt() {
    let project = trusting(&FILE);
    let nvim = Nvim::configured(&project, "vim.o.confirm = true", &["a.txt"]);
    let later = SystemTime::now() + Duration::from_secs(60);
    File::open(project.path("a.txt")).unwrap().set_modified(later).unwrap();
    assert_has(nvim.turn(edit_and_print()).result().ok(), "TWO");
}

#[test]
fn a_read_only_file_is_not_saved_and_the_command_does_not_run() {
    let project = trusting(&FILE);
    let nvim = Nvim::open(&project, &["a.txt"]);
    fs::set_permissions(project.path("a.txt"), Permissions::from_mode(0o444)).unwrap();
    assert_has(nvim.turn(edit_and_print()).result().error(), "read-only");
    assert_eq!(project.read("a.txt"), FILE[0].1);
}

#[test]
fn a_buffer_opened_read_only_is_not_saved() {
    let project = trusting(&FILE);
    let nvim = Nvim::open(&project, &["-R", "a.txt"]);
    assert_has(nvim.turn(edit_and_print()).result().error(), "read-only");
    assert_eq!(nvim.lua("vim.bo.readonly"), true);
    assert_eq!(project.read("a.txt"), FILE[0].1);
}

#[test]
fn a_nomodifiable_buffer_refuses_with_the_reason() {
    let project = trusting(&FILE);
    let nvim = Nvim::open(&project, &["-M", "a.txt"]);
    assert_has(nvim.turn(read_and_edit()).result().error(), "nomodifiable");
    assert_eq!(project.read("a.txt"), FILE[0].1);
}

#[test]
fn a_clean_buffer_is_reloaded_with_its_view_and_undo_history() {
    let lines: String = (1..=200).map(|number| format!("line {number}\n")).collect();
    let project = trusting(&[("a.txt", &lines)]);
    let nvim = Nvim::configured(&project, "vim.o.undoreload = 10", &["a.txt"]);
    nvim.keys("A typed<Esc>:write<CR>120G0llzt");
    let rewrite = "{ echo shell; cat a.txt; } > b && touch -r a.txt b && mv b a.txt";
    nvim.begin([Reply::bash(rewrite), Reply::read("a.txt"), Reply::edit("a.txt", "shell", "sh")]);
    assert_has(project.model.request(2).result().ok(), "shell");
    nvim.finish().result().ok();
    assert_eq!(nvim.focus(), "a.txt n 121:3");
    assert_eq!(nvim.lua("vim.fn.line('w0')"), 121);
    assert!(project.read("a.txt").starts_with("sh\nline 1 typed\n"));
    nvim.keys("uuu");
    assert_eq!(nvim.text("a.txt"), lines.trim_end());
}

#[test]
fn a_reload_leaves_the_person_in_insert_mode() {
    let project = trusting(&FILE);
    let gate = project.model.gate();
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.begin([Reply::bash("echo four >> a.txt").held(&gate)]);
    nvim.keys("jA");
    assert_eq!(nvim.focus(), "a.txt i 2:4");
    gate.open();
    nvim.finish();
    nvim.keys("!<Esc>");
    assert_eq!(nvim.text("a.txt"), "one\ntwo!\nthree\nfour");
    nvim.keys("u");
    assert_eq!(nvim.text("a.txt"), "one\ntwo\nthree\nfour");
}

#[test]
fn hidden_and_not_yet_created_files_reload_without_a_prompt() {
    let project = trusting(&FILE);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.command("edit new.txt");
    nvim.turn([Reply::bash("echo shell | tee a.txt > new.txt")]);
    assert_eq!([nvim.text("a.txt"), nvim.text("new.txt")], ["shell", "shell"]);
    assert_eq!(nvim.focus(), "new.txt n 1:1");
}

#[test]
fn a_command_that_changes_a_modified_file_overwrites_neither() {
    let project = trusting(&FILE);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.keys("Gotyped<Esc>");
    let request = nvim.turn([Reply::bash("echo shell > a.txt")]);
    assert_has(&request.told(), "changed on disk");
    assert_has(&nvim.chat(), "changed on disk");
    assert_eq!(nvim.text("a.txt"), "one\ntwo\nthree\ntyped");
    assert_eq!(project.read("a.txt"), "shell\n");
}

#[test]
fn a_modified_buffer_outlives_the_deletion_of_its_file() {
    let project = trusting(&FILE);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.keys("Gotyped<Esc>");
    assert_has(&nvim.turn([Reply::bash("rm a.txt")]).told(), "a.txt");
    assert_eq!(nvim.text("a.txt"), "one\ntwo\nthree\ntyped");
    assert!(nvim.is_modified("a.txt"));
}

#[test]
fn writing_a_copy_is_not_a_save() {
    let project = trusting(&FILE);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.server();
    nvim.keys("Gotyped<Esc>:write copy.txt<CR>");
    assert_has(nvim.turn([Reply::read("a.txt")]).result().ok(), "typed");
    assert!(nvim.is_modified("a.txt"));
}
