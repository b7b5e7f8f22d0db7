//! A text at one moment, and the way from it to any later one.

use std::sync::{Arc, OnceLock};

use tandem_text::{ChangeSet, diff};

use super::Snapshot;

/// A link in a buffer's history. Links point forward, so history lives exactly as long as someone
/// holds an old revision.
#[derive(Default)]
pub struct Revision {
    next: OnceLock<(ChangeSet, Arc<Revision>)>,
}

impl Revision {
    pub fn advance(&self, changes: ChangeSet) -> Arc<Self> {
        self.next.get_or_init(|| (changes, Arc::default())).1.clone()
    }

    /// `None` if `later` is not in this history, as after the buffer was closed.
    pub fn changes_until(&self, later: &Self) -> Option<ChangeSet> {
        let (mut at, mut steps) = (self, Vec::new());
        while !std::ptr::eq(at, later) {
            let (changes, next) = at.next.get()?;
            steps.push(changes);
            at = next;
        }
        Some(ChangeSet::compose_all(&steps))
    }
}

impl Drop for Revision {
    /// A loop, because a day of keystrokes would overflow the stack.
    fn drop(&mut self) {
        let mut next = self.next.take();
        while let Some(mut revision) = next.and_then(|(_, revision)| Arc::into_inner(revision)) {
            next = revision.next.take();
        }
    }
}

#[derive(Clone)]
pub struct Version {
    pub text: Arc<str>,
    revision: Option<Arc<Revision>>,
}

impl Version {
    pub fn plain(text: &str) -> Self {
        Self { text: text.into(), revision: None }
    }

    pub fn of(buffer: &Snapshot) -> Self {
        Self { text: String::from(&buffer.text).into(), revision: Some(buffer.revision.clone()) }
    }

    pub fn is_of_buffer(&self) -> bool {
        self.revision.is_some()
    }

    pub fn is(&self, buffer: &Snapshot) -> bool {
        self.revision.as_ref().is_some_and(|revision| Arc::ptr_eq(revision, &buffer.revision))
    }

    /// The keystrokes themselves where they are known, and otherwise a diff.
    pub fn changes_since(&self, earlier: &Self) -> ChangeSet {
        if self.text == earlier.text {
            return ChangeSet::default();
        }
        let typed = earlier.revision.as_ref().zip(self.revision.as_ref());
        match typed.and_then(|(from, to)| from.changes_until(to)) {
            Some(typed) => diff::narrowed(&*earlier.text, &typed),
            None => diff::changes(&earlier.text, &self.text),
        }
    }
}
