//! Decides whether what a server has said describes the present text.
//!
//! A pulled report is current if nothing at all has changed since it was asked for. A pushed one
//! must name the document's version. If it names none, it is believed once the server has been
//! quiet for longer than a report on an older text could explain.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use crate::TIME_LIMIT;

/// For further stages of a report, and for what a change does to other files.
const SETTLE_TIME: Duration = Duration::from_millis(300);
/// The most that a report with no version waits for one on a newer text.
const LONGEST_DOUBT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Reports {
    /// The server is asked for reports, and what it pushes is ignored.
    pub are_pulled: bool,
    /// The server has said that it is still reading the project.
    pub is_loading: bool,
    documents: HashMap<PathBuf, Document>,
    /// Counts the changes that may bear on any file.
    revision: u64,
    /// Of any document, so that none is used twice.
    last_version: u64,
    names_versions: bool,
    /// Of the last change, or of the last push that said something new.
    active_at: Option<Instant>,
    /// Closing a file makes servers publish an empty list, with no version.
    closed_at: HashMap<PathBuf, Instant>,
}

struct Document {
    version: u64,
    /// As it was sent.
    revision: u64,
    /// It bears on no other file, and was sent when none could bear on it.
    stands_alone: bool,
    sent_at: Instant,
    /// When an earlier text was sent that the server may yet report on.
    overtaken: Option<Instant>,
    is_busy: bool,
    report: Option<Report>,
}

struct Report {
    diagnostics: Result<Vec<Value>, String>,
    revision: u64,
    believed_from: Instant,
}

pub enum Standing<'a> {
    Current(&'a [Value]),
    Failed(&'a str),
    /// Current from then on, unless the server says more.
    Settling(Instant),
    Awaited,
}

impl Reports {
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Notes a change that may bear on any file.
    pub fn unsettle(&mut self) {
        self.revision += 1;
        self.active_at = Some(Instant::now());
    }

    /// Notes that a new text is being sent, and gives its version. One that `is_local` makes the
    /// server check no other file.
    pub fn expect(&mut self, path: &Path, is_local: bool) -> u64 {
        let is_done =
            |other: &Document| other.stands_alone || other.report.is_some() && !other.is_busy;
        let stands_alone = is_local
            && !self.are_pulled
            && self.active_at.is_none_or(|at| at.elapsed() >= SETTLE_TIME)
            && self.documents.values().all(is_done);
        if !stands_alone {
            self.unsettle();
        }
        let overtaken = match self.documents.get(path) {
            // A recent change to another file may bring a report on this one too.
            Some(_) => (self.documents.iter())
                .filter(|(other, old)| *other == path || old.sent_at.elapsed() < LONGEST_DOUBT)
                .filter(|(_, old)| !old.report.as_ref().is_some_and(Report::is_believed))
                .map(|(_, old)| old.overtaken.unwrap_or(old.sent_at))
                .min(),
            None => self.closed_at.get(path).copied(),
        };
        self.last_version += 1;
        let document = Document {
            version: self.last_version,
            revision: self.revision,
            stands_alone,
            sent_at: Instant::now(),
            overtaken,
            is_busy: false,
            report: None,
        };
        self.documents.insert(path.to_owned(), document);
        self.last_version
    }

    pub fn forget(&mut self, path: &Path) {
        self.unsettle();
        self.documents.remove(path);
        self.closed_at.retain(|_, at| at.elapsed() < TIME_LIMIT);
        self.closed_at.insert(path.to_owned(), Instant::now());
    }

    pub fn set_busy(&mut self, path: &Path, is_busy: bool) {
        if let Some(document) = self.documents.get_mut(path) {
            document.is_busy = is_busy;
        }
    }

    pub fn pushed(&mut self, path: &Path, version: Option<u64>, diagnostics: Vec<Value>) {
        self.names_versions |= version.is_some();
        let Some(document) = self.documents.get_mut(path) else { return };
        let just_closed = self.closed_at.get(path).is_some_and(|at| at.elapsed() < TIME_LIMIT);
        // lua-language-server names a version in every report but an empty one.
        let is_stale = version
            .map_or(self.names_versions && just_closed, |version| version != document.version);
        if self.are_pulled || is_stale {
            return;
        }
        let (now, diagnostics) = (Instant::now(), Ok(diagnostics));
        let believed_from = match (&document.report, version) {
            (Some(old), _) if old.diagnostics == diagnostics => return,
            (_, Some(_)) => now,
            (Some(old), None) => old.believed_from.max(now + SETTLE_TIME),
            // If this one is about the earlier text, the next should take about as long.
            (None, None) => {
                let doubt = document.overtaken.map_or(Duration::ZERO, |at| now - at);
                now + doubt.min(LONGEST_DOUBT) + SETTLE_TIME
            }
        };
        document.report = Some(Report { diagnostics, revision: self.revision, believed_from });
        if !document.stands_alone || document.revision != self.revision {
            self.active_at = Some(now);
        }
    }

    /// `revision` is that at which the server was asked.
    pub fn pulled(&mut self, path: &Path, revision: u64, diagnostics: Result<Vec<Value>, String>) {
        if let Some(document) = self.documents.get_mut(path) {
            document.report = Some(Report { diagnostics, revision, believed_from: Instant::now() });
        }
    }

    /// `time_limit` is how long another file's report is waited for, as a sign that the server has
    /// dealt with its change.
    pub fn standing(&self, path: &Path, time_limit: Duration) -> Standing<'_> {
        let document = self.documents.get(path).filter(|document| !document.is_busy);
        let Some(report) = document.and_then(|document| document.report.as_ref()) else {
            return Standing::Awaited;
        };
        let is_latest = report.revision == self.revision;
        if self.is_loading || self.are_pulled && !is_latest {
            return Standing::Awaited;
        }
        let mut from = report.believed_from;
        // clangd first checks a file against the old text of a header that was sent with it.
        let has_company = |document: &Document| {
            let is_close = |other: &Document| {
                other.version != document.version
                    && !other.stands_alone
                    && other.sent_at + SETTLE_TIME > document.sent_at
            };
            document.revision != self.revision || self.documents.values().any(is_close)
        };
        if !self.are_pulled && document.is_some_and(has_company) {
            // Something else has changed too. No news is good news, once the server is done.
            let unreported = self.documents.values().filter(|other| other.report.is_none());
            let done = unreported.filter(|_| !is_latest).map(|other| other.sent_at + time_limit);
            from = done.chain(self.active_at.map(|at| at + SETTLE_TIME)).fold(from, Instant::max);
        }
        match &report.diagnostics {
            _ if from > Instant::now() => Standing::Settling(from),
            Ok(diagnostics) => Standing::Current(diagnostics),
            Err(reason) => Standing::Failed(reason),
        }
    }
}

impl Report {
    fn is_believed(&self) -> bool {
        self.believed_from <= Instant::now()
    }
}
