//! The editor's checks can fail.

use std::sync::mpsc;

use serde_json::{Value, json};

use super::session::Session;
use super::{Setup, framing};

const URI: &str = "file:///nowhere/a.txt";

/// Sends an editor with the buffer `a😀\r\nb` one message, and returns the buffer afterwards.
fn receive(message: Value) -> Result<String, String> {
    let mut session = Session::new(Setup::plain().without_progress(), mpsc::channel().0);
    session.open(URI);
    session.change(URI, [(0..0, "a😀\r\nb".to_owned())]);
    session.receive(message).map(|()| session.buffers[URI].text.clone())
}

fn edit(version: Value, ranges: &[[u32; 4]]) -> Result<String, String> {
    let at = |line, character| json!({"line": line, "character": character});
    let edit = |&[a, b, c, d]: &[u32; 4]| json!({"range": {"start": at(a, b), "end": at(c, d)}, "newText": "X"});
    let edits: Vec<_> = ranges.iter().map(edit).collect();
    let change = json!({"textDocument": {"uri": URI, "version": version}, "edits": edits});
    let params = json!({"edit": {"documentChanges": [change]}});
    receive(json!({"id": 1, "method": "workspace/applyEdit", "params": params}))
}

#[test]
fn edits_apply_only_to_their_version() {
    assert_eq!(edit(json!(2), &[[0, 1, 0, 3], [1, 1, 1, 1]]).unwrap(), "aX\r\nbX");
    assert_eq!(edit(json!(1), &[[0, 1, 0, 3]]).unwrap(), "a😀\r\nb");
    assert!(edit(Value::Null, &[[0, 1, 0, 3]]).is_err());
}

#[test]
fn ranges_that_overlap_or_miss_the_text_are_faults() {
    for range in [[0, 2, 0, 3], [0, 0, 0, 4], [2, 0, 2, 0], [1, 0, 0, 0]] {
        assert!(edit(json!(2), &[range]).is_err(), "{range:?}");
    }
    assert!(edit(json!(2), &[[0, 0, 0, 3], [0, 1, 1, 0]]).is_err());
}

#[test]
fn messages_beyond_the_capabilities_are_faults() {
    for method in [
        "tandem/event",
        "window/workDoneProgress/create",
        "$/progress",
        "window/showMessageRequest",
    ] {
        assert!(receive(json!({"method": method})).is_err(), "{method}");
    }
}

#[test]
fn a_stray_line_is_not_lsp() {
    let mut framed = Vec::new();
    framing::write(&mut framed, &json!({"jsonrpc": "2.0"})).unwrap();
    assert!(framing::read(&mut &framed[..]).unwrap().is_some());
    assert!(framing::read(&mut &[b"a log line\n", &framed[..]].concat()[..]).is_err());
}
