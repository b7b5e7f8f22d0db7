//! Every byte outside an edit stays as it was, through the buffer and back to the disk.

use tandem_harness::Reply;

use crate::driver::{Nvim, assert_has, trusting};

/// Runs one turn on an open file. Its last read shows that server and buffer still agree.
#[track_caller]
fn check(before: &[u8], change: Reply, after: &[u8]) {
    let project = trusting(&[]);
    project.write("ä b.txt", before);
    let nvim = Nvim::open(&project, &["ä b.txt"]);
    let lines = nvim.text("ä b.txt");
    nvim.turn([Reply::read("ä b.txt"), change]).result().ok();
    assert_eq!(
        project.bytes("ä b.txt").escape_ascii().to_string(),
        after.escape_ascii().to_string()
    );
    assert!(!nvim.is_modified("ä b.txt"));
    nvim.keys("u");
    assert_eq!(nvim.text("ä b.txt"), lines);
}

fn edit(old: &str, new: &str) -> Reply {
    Reply::edit("ä b.txt", old, new)
}

#[test]
fn crlf() {
    check(b"a\r\nb\r\n", edit("a\n", "a\nx\n"), b"a\r\nx\r\nb\r\n");
}

#[test]
fn mixed_endings() {
    check(b"a\r\nb\nc\rd\ne\r\n", edit("e", "E"), b"a\r\nb\nc\rd\nE\r\n");
    check(b"a\r\nb\r\nc\n", edit("a\n", "a\nx\n"), b"a\r\nx\r\nb\r\nc\n");
}

#[test]
fn no_final_newline() {
    check(b"a\nb", edit("a", "A"), b"A\nb");
    check(b"a\nb", edit("b", "b\nc"), b"a\nb\nc");
    check(b"a\r\nb", edit("a\nb", "a"), b"a");
}

#[test]
fn a_final_newline_can_be_added_and_removed() {
    check(b"a\nb", edit("b", "B\n"), b"a\nB\n");
    check(b"a\nb\n", edit("b\n", "B"), b"a\nB");
}

#[test]
fn the_end_of_the_file() {
    check(b"a\nb\n", edit("b\n", "b\nc\n\n"), b"a\nb\nc\n\n");
    check(b"a\nb\n", edit("b\n", ""), b"a\n");
}

#[test]
fn empty_buffers() {
    check(b"", Reply::write("ä b.txt", "a\nb\n"), b"a\nb\n");
    check(b"a\nb\n", Reply::write("ä b.txt", ""), b"");
}

#[test]
fn emoji() {
    check("s = \"é😀x\"\n".as_bytes(), edit("😀x", "😁y"), "s = \"é😁y\"\n".as_bytes());
}

#[test]
fn a_byte_order_mark() {
    check(b"\xEF\xBB\xBFa\n", edit("a\n", "z\na\n"), b"\xEF\xBB\xBFz\na\n");
    check(b"\xFF\xFEa\0\n\0", edit("a", "b"), b"\xFF\xFEb\0\n\0");
}

#[test]
fn a_legacy_encoding() {
    check(b"caf\xE9\nb\n", edit("b", "\u{fc}"), b"caf\xE9\n\xFC\n");
}

#[test]
fn what_the_encoding_cannot_store_is_refused() {
    let project = trusting(&[]);
    project.write("a.txt", b"caf\xE9\nb\n");
    let nvim = Nvim::open(&project, &["a.txt"]);
    let request = nvim.turn([Reply::read("a.txt"), Reply::edit("a.txt", "b", "😀")]);
    assert_has(request.result().error(), "latin1");
    assert_eq!(nvim.text("a.txt"), "café\nb");
}

#[test]
fn a_new_file_that_is_open_but_not_on_disk() {
    let project = trusting(&[]);
    let nvim = Nvim::open(&project, &["new/a.txt"]);
    nvim.turn([Reply::write("new/a.txt", "hello\n")]).result().ok();
    assert_eq!(nvim.text("new/a.txt"), "hello");
    assert_eq!(project.read("new/a.txt"), "hello\n");
}

#[test]
fn a_change_of_fileformat_reaches_the_server() {
    let project = trusting(&[("a.txt", "a\nb\n")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.server();
    nvim.command("set fileformat=dos | write");
    nvim.turn([Reply::read("a.txt"), Reply::edit("a.txt", "a\n", "a\nx\n")]).result().ok();
    assert_eq!(project.read("a.txt"), "a\r\nx\r\nb\r\n");
}

#[test]
fn the_newline_that_the_persons_own_save_adds_is_no_conflict() {
    let project = trusting(&[("a.txt", "a")]);
    let nvim = Nvim::open(&project, &["a.txt"]);
    nvim.server();
    nvim.keys("ob<Esc>:write<CR>");
    nvim.turn([Reply::read("a.txt"), Reply::edit("a.txt", "a", "A")]).result().ok();
    assert_eq!(project.read("a.txt"), "A\nb\n");
}

#[test]
fn a_buffer_of_invalid_utf8_does_not_end_the_server() {
    let project = trusting(&[("a.txt", "a\n")]);
    project.write("blob", b"\xFF\xFE\x00\xC3(\n");
    let nvim = Nvim::open(&project, &["a.txt"]);
    let server = nvim.server();
    nvim.command("edit ++bin blob");
    nvim.turn([Reply::read("a.txt")]).result().ok();
    assert_eq!(nvim.server(), server);
}
