//! How the client's text of a file stands to the disk's. ACP says nothing of that, so it is worked
//! out from one read to the next.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

pub const MARK: char = '\u{feff}';

/// What the last read of a file found.
#[derive(Clone, Copy)]
pub enum Look {
    /// The client and the disk agreed on a text with this hash.
    Saved(u64, Hidden),
    /// The client still has that text, and the disk has moved on. Clients reload late, and an edit
    /// of their text would take back what a command has just written.
    Stale {
        shown: u64,
        stored: u64,
    },
    Unsaved {
        shown: u64,
        stored: u64,
        hidden: Hidden,
    },
    /// The disk changed under unsaved text. A client that saves on a write would overwrite that.
    Conflict {
        stored: u64,
    },
    /// Neither has the file.
    Absent,
    /// It is not UTF-8 text, or the client will not read it.
    DiskOnly,
}

impl Look {
    pub fn is_unsaved(&self) -> bool {
        matches!(self, Self::Unsaved { .. } | Self::Conflict { .. })
    }
}

/// What a client takes off when it loads a file, and puts back when it saves.
#[derive(Clone, Copy, Default)]
pub struct Hidden {
    mark: bool,
    returns: bool,
}

impl Hidden {
    fn of(stored: &str, shown: &str) -> Self {
        let has_returns = stored.matches("\r\n").count() * 2 > stored.matches('\n').count();
        Self {
            mark: stored.starts_with(MARK) && !shown.starts_with(MARK),
            returns: has_returns && !shown.contains("\r\n"),
        }
    }

    pub fn put_back(self, shown: String) -> String {
        let text = if self.returns { shown.replace('\n', "\r\n") } else { shown };
        if self.mark { format!("{MARK}{text}") } else { text }
    }

    pub fn take_off(self, stored: &str) -> String {
        let text = stored.strip_prefix(MARK).filter(|_| self.mark).unwrap_or(stored);
        if self.returns { text.replace("\r\n", "\n") } else { text.to_owned() }
    }
}

/// Also returns the client's text as it would be saved, if that is what counts.
pub fn compare(
    last: Option<Look>,
    bytes: Option<&[u8]>,
    shown: Option<String>,
) -> (Look, Option<String>) {
    // Some clients read a missing file as empty.
    let shown = shown.filter(|shown| bytes.is_some() || !shown.is_empty());
    let (Some(shown), Some(stored)) = (shown, as_text(bytes.unwrap_or_default())) else {
        return (if bytes.is_some() { Look::DiskOnly } else { Look::Absent }, None);
    };
    let hidden = Hidden::of(stored, &shown);
    if hidden.take_off(stored) == shown {
        return (Look::Saved(hash(&shown), hidden), None);
    }
    let (text, shown, stored) = (hidden.put_back(shown.clone()), hash(&shown), hash(stored));
    let look = match last {
        // Mixed line endings, which the client would make all the same.
        _ if shown == stored => Look::DiskOnly,
        Some(Look::Saved(agreed, _)) if agreed == shown => Look::Stale { shown, stored },
        Some(Look::Stale { shown: a, stored: b }) if [a, b].contains(&shown) => {
            Look::Stale { shown, stored }
        }
        Some(Look::Unsaved { shown: a, stored: b, .. }) if a == shown && b != stored => {
            Look::Conflict { stored }
        }
        Some(Look::Conflict { stored: before }) if before == stored => Look::Conflict { stored },
        _ => Look::Unsaved { shown, stored, hidden },
    };
    (look, look.is_unsaved().then_some(text))
}

fn hash(text: &str) -> u64 {
    let bare = Hidden { mark: true, returns: true }.take_off(text);
    BuildHasherDefault::<DefaultHasher>::new().hash_one(bare)
}

pub fn as_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}
