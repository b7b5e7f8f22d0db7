//! Open buffers, and the notifications that keep the server's copies in step.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;

use serde_json::{Value, json};
use url::Url;

use super::session::Session;

#[derive(Clone, Debug)]
pub struct Buffer {
    pub text: String,
    pub version: i64,
    pub modified: bool,
    /// As in real editors, a byte-order mark is hidden from the server and kept on save.
    bom: bool,
}

/// A range of bytes and the text to put there.
pub(super) type Splice = (Range<usize>, String);

impl Session {
    /// Opens a file, or an empty buffer if there is none.
    pub fn open(&mut self, uri: &str) {
        let (text, bom) = load(uri);
        let version = self.setup.habits.first_version;
        let document = json!({"uri": uri, "languageId": "text", "version": version, "text": text});
        self.buffers.insert(uri.into(), Buffer { text, version, modified: false, bom });
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub fn close(&mut self, uri: &str) {
        self.buffers.remove(uri);
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": uri}}));
    }

    /// Applies splices in order. Their `didChange` waits for the next notification or flush.
    pub fn change(&mut self, uri: &str, splices: impl IntoIterator<Item = Splice>) {
        let buffer = self.buffers.get_mut(uri).expect("the buffer is open");
        let (mut changes, mut undo) = (Vec::new(), Vec::new());
        for (bytes, text) in splices {
            changes.push(json!({"range": self.encoding.range(&buffer.text, &bytes), "text": text}));
            undo.insert(
                0,
                (bytes.start..bytes.start + text.len(), buffer.text[bytes.clone()].into()),
            );
            buffer.text.replace_range(bytes, &text);
        }
        self.undo.insert(uri.into(), undo);
        buffer.version += self.setup.habits.version_step;
        buffer.modified = true;
        let document = json!({"uri": uri, "version": buffer.version});
        self.unreported.push(json!({"textDocument": document, "contentChanges": changes}));
    }

    pub fn save(&mut self, uri: &str) {
        let text = &self.buffers[uri].text;
        if let Some(formatted) = self.formatter.map(|format| format(text)).filter(|new| new != text)
        {
            self.change(uri, [(0..text.len(), formatted)]);
        }
        let buffer = self.buffers.get_mut(uri).expect("the buffer is open");
        buffer.modified = false;
        let bom = if buffer.bom { "\u{feff}" } else { "" };
        fs::write(path_of(uri), format!("{bom}{}", buffer.text)).expect("a scratch file");
        let mut params = json!({"textDocument": {"uri": uri}});
        if self.capabilities["textDocumentSync"]["save"]["includeText"] == true {
            params["text"] = Value::from(buffer.text.as_str());
        }
        self.notify("textDocument/didSave", params);
    }

    /// The buffer's text, or the file's if it is closed.
    pub fn text_of(&self, uri: &str) -> String {
        self.buffers.get(uri).map_or_else(|| load(uri).0, |buffer| buffer.text.clone())
    }

    pub fn reload(&mut self, uri: &str) {
        if self.setup.habits.reopens {
            self.close(uri);
            return self.open(uri);
        }
        self.change(uri, [(0..self.buffers[uri].text.len(), load(uri).0)]);
        self.buffers.get_mut(uri).expect("the buffer is open").modified = false;
        self.flush();
    }
}

fn load(uri: &str) -> (String, bool) {
    let bytes = fs::read(path_of(uri)).unwrap_or_default();
    let text = String::from_utf8(bytes).expect("this editor opens only UTF-8");
    match text.strip_prefix('\u{feff}') {
        Some(rest) => (rest.into(), true),
        None => (text, false),
    }
}

fn path_of(uri: &str) -> PathBuf {
    Url::parse(uri).ok().and_then(|url| url.to_file_path().ok()).expect("a file URI")
}
