//! Pending approvals, and with no plugin unreviewed hunks, as diagnostics.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde_json::json;
use tandem_agent::workspace::{Buffers, Snapshot};
use tandem_agent::{Approval, FileChanges, Unreviewed};
use tandem_text::{Position as Place, first_line, printable, shorten};
use tower_lsp_server::Client;
use tower_lsp_server::gen_lsp_types::*;

use super::convert;

const LINES_SHOWN: usize = 8;

#[derive(Default)]
pub struct Marks {
    /// The marks, a buffer or the focus has changed since they were published.
    pub may_have_moved: bool,
    pending: BTreeMap<u64, (Approval, Vec<Anchor>)>,
    unreviewed: BTreeMap<PathBuf, Vec<Unreviewed>>,
    /// The text that the lines of those hunks refer to.
    counted_in: HashMap<PathBuf, Snapshot>,
    published: HashMap<Uri, (Option<i32>, Vec<Diagnostic>)>,
}

/// A place to be edited, which follows the person's typing.
struct Anchor {
    path: PathBuf,
    first_line: usize,
    /// The start of the change that is proposed here.
    preview: String,
    last_seen: Option<(Snapshot, usize)>,
}

/// The document last used, and the line last seen in it.
pub struct Focus {
    pub uri: Uri,
    pub line: u32,
}

impl Marks {
    pub fn add(&mut self, approval: Approval) {
        let mut previews = previews(&approval).into_iter();
        let anchor = |(path, line): &(PathBuf, usize)| Anchor {
            path: path.clone(),
            first_line: *line,
            preview: previews.next().unwrap_or_default(),
            last_seen: None,
        };
        let anchors = approval.places.iter().map(anchor).collect();
        self.pending.insert(approval.id, (approval, anchors));
        self.may_have_moved = true;
    }

    pub fn remove(&mut self, id: u64) {
        self.pending.remove(&id);
        self.may_have_moved = true;
    }

    pub fn set_unreviewed(&mut self, changes: &FileChanges) {
        let path = Path::new(&changes.path);
        match changes.hunks.is_empty() {
            true => self.unreviewed.remove(path),
            false => self.unreviewed.insert(path.to_owned(), changes.hunks.clone()),
        };
        self.counted_in.remove(path);
        self.may_have_moved = true;
    }

    pub fn unreviewed(&self, path: &Path) -> &[Unreviewed] {
        self.unreviewed.get(path).map_or(&[], Vec::as_slice)
    }

    /// Brings the editor's diagnostics up to date. A plugin shows hunks itself, and has other ways
    /// to point to an approval in a file that is out of sight.
    pub async fn publish(
        &mut self,
        client: &Client,
        buffers: &Buffers,
        focus: Option<&Focus>,
        has_plugin: bool,
    ) {
        if !std::mem::take(&mut self.may_have_moved) {
            return;
        }
        let mut wanted = HashMap::<Uri, (_, Vec<Diagnostic>)>::new();
        let mut add = |buffer: &Snapshot, diagnostic| {
            // Given the version, Helix skips a list that typing has overtaken. The next one follows.
            let version = Some(buffer.version).filter(|_| !has_plugin);
            wanted.entry(convert::uri(buffer)).or_insert((version, Vec::new())).1.push(diagnostic)
        };
        for (approval, anchors) in self.pending.values_mut() {
            let (mut places, previews): (Vec<_>, Vec<_>) = anchors
                .iter_mut()
                .filter_map(|anchor| Some((anchor.follow(buffers)?, anchor.preview.as_str())))
                .unzip();
            let focused = focus
                .and_then(|focus| Some((buffers.get(focus.uri.as_str())?, focus.line as usize)));
            let focused = focused.or_else(|| Some((buffers.all().into_iter().next()?, 0)));
            let is_needed = |(other, _): &(Snapshot, usize)| {
                places.is_empty()
                    || (!has_plugin && places.iter().all(|(buffer, _)| buffer.id != other.id))
            };
            places.extend(focused.filter(is_needed));
            let detail =
                approval.detail.as_ref().map(|detail| format!("\n{detail}")).unwrap_or_default();
            for (index, (buffer, line)) in places.into_iter().enumerate() {
                let preview = previews.get(index).filter(|_| !has_plugin).unwrap_or(&"");
                let message = format!("Agent: {}{detail}{preview}", approval.title);
                let diagnostic =
                    diagnostic(&buffer, line..line + 1, DiagnosticSeverity::Warning, message);
                add(
                    &buffer,
                    Diagnostic { data: Some(json!({"approval": approval.id})), ..diagnostic },
                );
            }
        }
        for (path, hunks) in self.unreviewed.iter_mut().filter(|_| !has_plugin) {
            let Some(buffer) = buffers.at(path) else { continue };
            if let Some(earlier) = self.counted_in.insert(path.clone(), buffer.clone()) {
                follow_typing(hunks, &earlier, &buffer);
            }
            for hunk in hunks {
                let lines = hunk.line..hunk.line + hunk.new.len().max(1);
                add(
                    &buffer,
                    diagnostic(&buffer, lines, DiagnosticSeverity::Information, describe(hunk)),
                );
            }
        }
        for uri in self.published.keys().filter(|uri| !wanted.contains_key(uri)) {
            client.publish_diagnostics(uri.clone(), Vec::new(), None).await;
        }
        for (uri, (version, diagnostics)) in
            wanted.iter().filter(|(uri, new)| self.published.get(uri) != Some(new))
        {
            client.publish_diagnostics(uri.clone(), diagnostics.clone(), *version).await;
        }
        self.published = wanted;
    }
}

impl Anchor {
    /// The buffer, if it is open, and the line.
    fn follow(&mut self, buffers: &Buffers) -> Option<(Snapshot, usize)> {
        let now = buffers.at(&self.path)?;
        let moved =
            self.last_seen.as_ref().and_then(|(then, at)| Some(now.changes_since(then)?.map(*at)));
        let first = Place { line: self.first_line, column: 0 };
        let offset = moved.unwrap_or_else(|| now.coordinates.offset(&now.text, first));
        self.last_seen = Some((now.clone(), offset));
        let line = now.coordinates.position(&now.text, offset).line;
        Some((now, line))
    }
}

/// Keeps hunks on their lines until the agent reports where they are, which takes a moment.
fn follow_typing(hunks: &mut [Unreviewed], earlier: &Snapshot, now: &Snapshot) {
    let Some(typed) = now.changes_since(earlier).filter(|typed| !typed.is_empty()) else { return };
    for hunk in hunks {
        let start = earlier.coordinates.offset(&earlier.text, Place { line: hunk.line, column: 0 });
        hunk.line = now.coordinates.position(&now.text, typed.map(start)).line;
    }
}

/// The changed lines of each place, or nothing if the diff does not split the same way.
fn previews(approval: &Approval) -> Vec<String> {
    let lines = approval.diff.iter().flat_map(|diff| diff.lines());
    let lines: Vec<_> = lines.filter(|line| !line.starts_with('\\')).collect();
    let is_change = |line: &str| {
        line.starts_with(['+', '-']) && !line.starts_with("+++ ") && !line.starts_with("--- ")
    };
    let preview = |run: &[&str]| {
        let shown = run.iter().take(LINES_SHOWN).map(|line| format!("\n{}", shorten(line, 120)));
        printable(&shown.collect::<String>()) + if run.len() > LINES_SHOWN { "\n…" } else { "" }
    };
    let runs = lines.split(|line| !is_change(line)).filter(|run| !run.is_empty());
    let previews: Vec<_> = runs.map(preview).collect();
    if previews.len() == approval.places.len() { previews } else { Vec::new() }
}

fn describe(hunk: &Unreviewed) -> String {
    let mut message = format!("Agent: unreviewed change (+{} -{})", hunk.new.len(), hunk.old.len());
    for line in hunk.old.iter().take(LINES_SHOWN) {
        message += &format!("\nwas: {}", first_line(line, 120));
    }
    printable(&message)
}

fn diagnostic(
    buffer: &Snapshot,
    lines: std::ops::Range<usize>,
    severity: DiagnosticSeverity,
    message: String,
) -> Diagnostic {
    // A text that ends with a line break has no line after it in most editors.
    let last = buffer.coordinates.position(&buffer.text, buffer.text.len_bytes().saturating_sub(1));
    let offset = |line: usize, column| {
        buffer.coordinates.offset(&buffer.text, Place { line: line.min(last.line), column })
    };
    Diagnostic {
        range: convert::range(buffer, &(offset(lines.start, 0)..offset(lines.end - 1, usize::MAX))),
        severity: Some(severity),
        source: Some("tandem".to_owned()),
        message: Message::String(message),
        ..Default::default()
    }
}
