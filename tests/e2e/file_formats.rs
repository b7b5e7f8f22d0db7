//! Files that people really have. Every byte outside an edit stays as it was.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use serde_json::json;
use tandem_harness::{Project, Reply, Setup};

use crate::scenario::*;

const WINDOWS_1252: &[u8] = b"caf\xe9 cr\xe8me br\xfbl\xe9e\n";

/// Reads `name`, edits it, and returns what the read showed.
#[track_caller]
fn read_and_edit(project: &Project, name: &str, old: &str, new: &str) -> String {
    let [read, edit] = calls(project, [Reply::read(name), Reply::edit(name, old, new)]);
    edit.ok();
    read.ok().to_owned()
}

#[track_caller]
fn check(before: &[u8], old: &str, new: &str, after: &[u8]) -> String {
    let project = project_with(before);
    let shown = read_and_edit(&project, "a.txt", old, new);
    assert_eq!(project.bytes("a.txt").escape_ascii().to_string(), after.escape_ascii().to_string());
    shown
}

#[test]
fn line_endings_are_kept_and_new_lines_follow_them() {
    assert_lacks(&check(b"a\r\nb\r\n", "a\n", "a\nx\n", b"a\r\nx\r\nb\r\n"), &["\r"]);
    check(b"a\r\nb\r\n", "a", "a\nx", b"a\r\nx\r\nb\r\n");
    check(b"a\r\nb\nc\r\nd\n", "b\nc\nd", "b\nC\nd", b"a\r\nb\nC\r\nd\n");
    check(b"a\nb", "b", "b\nc", b"a\nb\nc");
}

#[test]
fn rewriting_a_file_keeps_its_mark_and_line_endings() {
    let project = project_with("\u{feff}a\r\nb\r\n");
    calls(&project, [Reply::read("a.txt"), Reply::write("a.txt", "a\nx\nb\n")]);
    assert_eq!(project.read("a.txt"), "\u{feff}a\r\nx\r\nb\r\n");
}

#[test]
fn a_byte_order_mark_is_neither_doubled_nor_added() {
    for mark in ["\u{feff}", ""] {
        let project = project_with(format!("{mark}a\n"));
        let append = |old: &str, line| Reply::edit("a.txt", old, &format!("{old}\n{line}"));
        let [read, ..] =
            calls(&project, [Reply::read("a.txt"), append("a", "b"), append("b", "c")]);
        assert_lacks(read.ok(), &["\u{feff}"]);
        assert_eq!(project.read("a.txt"), format!("{mark}a\nb\nc\n"));
    }
}

#[test]
fn utf_16_in_both_byte_orders() {
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        let encode = |text: &str| text.encode_utf16().flat_map(unit).collect::<Vec<_>>();
        let (before, after) =
            (encode("\u{feff}é😀\r\nold\r\n"), encode("\u{feff}é😀\r\nnew 🎉\r\n"));
        assert_has(&check(&before, "old", "new 🎉", &after), &["é😀"]);
    }
}

#[test]
fn legacy_encodings_are_shown_and_keep_their_bytes() {
    let gbk = b"\xd5\xe2\xca\xc7\xd2\xbb\xb8\xf6\xd6\xd0\xce\xc4\xce\xc4\xbc\xfe\n";
    let shift_jis = b"\x82\xb1\x82\xea\x82\xcd\x93\xfa\x96\x7b\x8c\xea\x82\xcc\
        \x83\x74\x83\x40\x83\x43\x83\x8b\x82\xc5\x82\xb7\x81\x42\n";
    for (line, text) in [
        (WINDOWS_1252, "café"),
        (gbk, "这是一个中文文件"),
        (shift_jis, "これは日本語のファイルです。"),
    ] {
        let shown = check(&[line, b"old\n"].concat(), "old", "new", &[line, b"new\n"].concat());
        assert_has(&shown, &[text]);
    }
    check(WINDOWS_1252, "café", "thé", b"th\xe9 cr\xe8me br\xfbl\xe9e\n");
}

#[test]
fn a_stray_byte_in_utf_8_survives_an_edit_elsewhere() {
    check(b"\xc3\xa9 \xff\x81\nold\n", "old", "new", b"\xc3\xa9 \xff\x81\nnew\n");
}

#[test]
fn a_character_that_the_encoding_lacks_is_refused_by_name() {
    let project = project_with(WINDOWS_1252);
    let [_, edit] = calls(&project, [Reply::read("a.txt"), Reply::edit("a.txt", "café", "😀")]);
    assert_has(edit.error(), &["1252", "😀"]);
    assert_eq!(project.bytes("a.txt"), WINDOWS_1252);
}

#[test]
fn a_symlink_stays_a_link_and_the_mode_stays() {
    let project = project_with("old\n");
    fs::set_permissions(project.path("a.txt"), fs::Permissions::from_mode(0o751)).unwrap();
    symlink("a.txt", project.path("link.txt")).unwrap();
    read_and_edit(&project, "link.txt", "old", "new");
    assert!(project.path("link.txt").is_symlink());
    assert_eq!(project.read("a.txt"), "new\n");
    assert_eq!(fs::metadata(project.path("a.txt")).unwrap().mode() & 0o777, 0o751);
}

#[test]
fn hard_links_stay_one_file() {
    let project = project_with("a long old line\n");
    fs::hard_link(project.path("a.txt"), project.path("twin.txt")).unwrap();
    read_and_edit(&project, "a.txt", "a long old line", "new");
    assert_eq!(project.read("twin.txt"), "new\n");
}

#[test]
fn edits_through_two_names_of_one_file_are_both_taken_back() {
    for command in ["/undo", "/revert"] {
        let project = project_with(numbered(&[]));
        fs::hard_link(project.path("a.txt"), project.path("twin.txt")).unwrap();
        let editor = Setup::plugin().mode(BYPASS).start(&project);
        let steps = [("a.txt", "line 2\n"), ("twin.txt", "line 29\n")]
            .map(|(name, line)| [Reply::read(name), Reply::edit(name, line, "changed\n")]);
        turn(&project, &editor, steps.into_iter().flatten());
        assert_eq!(project.read("a.txt").matches("changed").count(), 2);
        slash(&editor, command);
        assert_eq!(project.read("a.txt"), numbered(&[]), "{command}");
    }
}

#[test]
fn spaces_accents_and_uri_syntax_in_a_path() {
    let name = "mes données/été #1 100%.txt";
    let closed = project();
    closed.write(name, "old\n");
    read_and_edit(&closed, name, "old", "new");
    assert_eq!(closed.read(name), "new\n");

    let open = project();
    let editor = Setup::plain().mode(BYPASS).start(&open);
    editor.open(name);
    editor.type_after(name, "", "old\n");
    turn(&open, &editor, [Reply::read(name), Reply::edit(name, "old", "new")]);
    assert_eq!(editor.text(name), "new\n");
}

#[test]
fn a_crash_in_the_middle_of_a_write_costs_no_file() {
    for is_hard_linked in [false, true] {
        let before = "x\n".repeat(1000);
        let project = project_with(&before);
        if is_hard_linked {
            fs::hard_link(project.path("a.txt"), project.path("twin.txt")).unwrap();
        }
        let new = "y".repeat(2000);
        let input = json!({"file_path": "a.txt", "old_string": "x", "new_string": new, "replace_all": true});
        project.model.script([Reply::read("a.txt"), Reply::call("Edit", input)]);
        // The kernel kills the process once it has written about a quarter of the new 2 MB.
        let limited = r#"ulimit -c 0; ulimit -f 1000; exec "$0" run Go. --mode acceptEdits"#;
        let crashed =
            project.start(project.command("sh").args(["-c", limited]).arg(project.binary()), "");
        assert_eq!(crashed.finish().code, None);

        project.model.script([done()]);
        succeeds(project.run(&["Go on.", "--continue"]));
        assert!(project.read("a.txt") == before, "the file is damaged");
    }
}
