//! What a person does to buffers. Files are named as for [`crate::Project::path`].

use std::ops::Range;

use serde_json::{Value, json};

use super::{Buffer, Editor};

impl Editor<'_> {
    pub fn open(&self, name: &str) {
        self.session.with(|session| session.open(&self.project.uri(name)));
    }

    pub fn close(&self, name: &str) {
        self.session.with(|session| session.close(&self.project.uri(name)));
    }

    pub fn save(&self, name: &str) {
        self.session.with(|session| session.save(&self.project.uri(name)));
    }

    pub fn reload(&self, name: &str) {
        self.session.with(|session| session.reload(&self.project.uri(name)));
    }

    #[track_caller]
    pub fn buffer(&self, name: &str) -> Buffer {
        let uri = self.project.uri(name);
        self.session.with(|session| session.buffers.get(&uri).cloned()).expect("the buffer is open")
    }

    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        self.buffer(name).text
    }

    /// Types `text` just after the first occurrence of `anchor`. An empty anchor is the start.
    pub fn type_after(&self, name: &str, anchor: &str, text: &str) {
        self.splice(name, text, |buffer| {
            let end = find(buffer, anchor).end;
            end..end
        });
    }

    /// Types `new` over the first occurrence of `old`.
    pub fn type_over(&self, name: &str, old: &str, new: &str) {
        self.splice(name, new, |buffer| find(buffer, old));
    }

    /// The editor's own undo, of the buffer's last change.
    pub fn undo(&self, name: &str) {
        let uri = self.project.uri(name);
        self.session.with(|session| {
            let splices = session.undo.remove(&uri).expect("the buffer has been changed");
            session.change(&uri, splices);
            session.flush();
        });
    }

    /// The LSP range of the first occurrence of `text`.
    pub fn range_of(&self, name: &str, text: &str) -> Value {
        let buffer = self.text(name);
        self.session.with(|session| session.encoding.range(&buffer, &find(&buffer, text)))
    }

    /// Sends the changes that [`super::Report::Late`] held back.
    pub fn flush(&self) {
        self.session.with(|session| session.flush());
    }

    /// Passes each buffer through `formatter` when it is saved.
    pub fn format_on_save(&self, formatter: fn(&str) -> String) {
        self.session.with(|session| session.formatter = Some(formatter));
    }

    /// Makes `tandem/save` fail.
    pub fn fail_saves(&self, reason: &str) {
        self.session.with(|session| session.save_failure = Some(reason.into()));
    }

    /// Leaves requests to save unanswered from now on.
    pub fn hold_saves(&self) {
        self.session.with(|session| session.holds_saves = true);
    }

    /// Leaves edits unanswered from now on, like a confirmation prompt or a busy editor.
    pub fn hold_edits(&self) {
        self.session.with(|session| session.held = Some(Default::default()));
    }

    pub fn has_held_edit(&self) -> bool {
        self.session.with(|session| session.held.iter().flatten().next().is_some())
    }

    #[track_caller]
    pub fn wait_for_held_edit(&self) {
        self.wait("an edit", |session| session.held.as_ref()?.front().map(drop));
    }

    /// Waits for a held edit, and treats it against the buffer as it is now.
    #[track_caller]
    pub fn answer_held_edit(&self) {
        let treated = self.wait("an edit", |session| {
            let request = session.held.as_mut()?.pop_front()?;
            Some(session.apply_edit(&request))
        });
        treated.expect("the edit is well-formed");
    }

    /// Waits for a held edit and answers `applied: false`, as a person who says no does.
    #[track_caller]
    pub fn decline_held_edit(&self) {
        self.wait("an edit", |session| {
            let request = session.held.as_mut()?.pop_front()?;
            session.respond(&request["id"], json!({"applied": false}));
            Some(())
        });
    }

    /// Answers the held edits and holds no more.
    #[track_caller]
    pub fn release_edits(&self) {
        let treated = self.session.with(|session| {
            session.held.take().iter().flatten().try_for_each(|request| session.apply_edit(request))
        });
        treated.expect("the edits are well-formed");
    }

    /// Each `TextDocumentEdit` that changed a buffer. One is one undo step.
    pub fn applied_edits(&self) -> Vec<Value> {
        self.session.with(|session| session.applied.clone())
    }

    /// Types `text` over the bytes that `place` picks, with no edit of the server's in between.
    pub fn splice(&self, name: &str, text: &str, place: impl FnOnce(&str) -> Range<usize>) {
        let uri = self.project.uri(name);
        self.session.with(|session| {
            let bytes = place(&session.buffers[&uri].text);
            session.change(&uri, [(bytes, text.to_owned())]);
            session.flush();
        });
    }
}

fn find(buffer: &str, text: &str) -> Range<usize> {
    let start = buffer.find(text).unwrap_or_else(|| panic!("{text:?} is not in {buffer:?}"));
    start..start + text.len()
}
