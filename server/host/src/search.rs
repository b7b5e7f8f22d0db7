//! Lists and searches files in process, on ripgrep's crates.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use async_trait::async_trait;
use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use ignore::overrides::{Override, OverrideBuilder};
use ignore::{WalkBuilder, WalkState};
use tandem_agent::lock;
use tandem_agent::ports::{FileMatches, FoundLine, Pattern, Scope, Search};
use tandem_text::{Rope, shorten};
use tokio_util::sync::CancellationToken;

use crate::blocking;

const LONGEST_LINE: usize = 400;
/// A file with a longer line than this is data.
const LINE_BUFFER_LIMIT: usize = 32 << 20;

pub struct TreeSearch;

#[async_trait]
impl Search for TreeSearch {
    async fn files(&self, scope: Scope) -> io::Result<Vec<PathBuf>> {
        until_dropped(move |stop| {
            let files = Mutex::new(Vec::new());
            walk(&scope, stop, || {
                |path: &Path, _: Option<&Rope>| {
                    if is_shown(&scope, path) {
                        lock(&files).push(path.to_owned());
                    }
                }
            })?;
            let mut files = std::mem::take(&mut *lock(&files));
            files.sort_unstable();
            Ok(files)
        })
        .await
    }

    async fn grep(
        &self,
        scope: Scope,
        pattern: Pattern,
    ) -> io::Result<Vec<(PathBuf, FileMatches)>> {
        until_dropped(move |stop| grep(&scope, &pattern, stop)).await
    }
}

fn is_shown(scope: &Scope, path: &Path) -> bool {
    path == scope.root || !scope.screen.hides(path)
}

async fn until_dropped<T: Send + 'static>(
    work: impl FnOnce(&CancellationToken) -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let stop = CancellationToken::new();
    let _stop_on_drop = stop.clone().drop_guard();
    blocking(move || work(&stop)).await
}

/// Visits each file in scope once, with its unsaved text if it has any. Each thread gets its own
/// visitor. Links are not followed, so a search never leaves its folder.
fn walk<V>(scope: &Scope, stop: &CancellationToken, visitor: impl Fn() -> V) -> io::Result<()>
where
    V: FnMut(&Path, Option<&Rope>) + Send,
{
    let root = &scope.root;
    let glob = glob(root, scope.glob.as_deref()).map_err(io::Error::other)?;
    let unsaved: HashMap<_, _> = (scope.overlay.iter())
        .filter(|(path, _)| path.starts_with(root))
        .map(|(path, text)| (path.as_path(), text))
        .collect();
    if unsaved.is_empty() && !root.exists() {
        return Err(io::Error::new(
            io::ErrorKind::NotFound,
            format!("{} does not exist", root.display()),
        ));
    }
    let is_wanted = |path: &Path| path == root || !glob.matched(path, false).is_ignore();
    let mut builder = walker(root);
    builder.filter_entry(|entry| entry.file_name() != ".git");

    if !unsaved.is_empty() {
        let (mut visit, mut ignores) = (visitor(), builder.build_matchers());
        for (&path, text) in &unsaved {
            let inside = path.strip_prefix(root).unwrap_or(path);
            let is_ignored = path != root
                && (inside.iter().any(|name| name == ".git")
                    || ignores.iter_mut().any(|rules| rules.matched(inside, false).is_ignore()));
            if is_wanted(path) && !is_ignored {
                visit(path, Some(text));
            }
        }
    }
    builder.build_parallel().run(|| {
        let (mut visit, unsaved, is_wanted) = (visitor(), &unsaved, &is_wanted);
        Box::new(move |entry| {
            if let Ok(entry) = entry
                && entry.file_type().is_some_and(|kind| kind.is_file())
                && !unsaved.contains_key(entry.path())
                && is_wanted(entry.path())
            {
                visit(entry.path(), None);
            }
            if stop.is_cancelled() { WalkState::Quit } else { WalkState::Continue }
        })
    });
    Ok(())
}

/// What counts as ignored, for searches and checkpoints alike.
pub(crate) fn walker(root: &Path) -> WalkBuilder {
    let mut builder = WalkBuilder::new(root);
    builder.hidden(false).require_git(false);
    builder
}

/// Used as a filter, not handed to the walker, where it would overrule the ignore files.
fn glob(root: &Path, glob: Option<&str>) -> Result<Override, ignore::Error> {
    match glob.map(|glob| glob.trim_start_matches("./")).filter(|glob| !glob.is_empty()) {
        Some(glob) => OverrideBuilder::new(root).add(glob)?.build(),
        None => Ok(Override::empty()),
    }
}

fn grep(
    scope: &Scope,
    pattern: &Pattern,
    stop: &CancellationToken,
) -> io::Result<Vec<(PathBuf, FileMatches)>> {
    let matcher = (RegexMatcherBuilder::new().case_insensitive(pattern.ignore_case))
        .multi_line(true)
        .crlf(true)
        .line_terminator(Some(b'\n'))
        .build(&pattern.regex)
        .map_err(io::Error::other)?;
    let found = Mutex::new(Found::default());
    walk(scope, stop, || {
        let mut searcher = (SearcherBuilder::new().binary_detection(BinaryDetection::quit(0)))
            .heap_limit(Some(LINE_BUFFER_LIMIT))
            .before_context(pattern.context)
            .after_context(pattern.context)
            .build();
        let (matcher, found) = (matcher.clone(), &found);
        move |path: &Path, unsaved: Option<&Rope>| {
            let mut sink = Collector { matches: FileMatches::default(), limit: pattern.line_limit };
            // A file that cannot be read has no matches.
            let _ = match unsaved {
                Some(text) => {
                    searcher.search_slice(&matcher, String::from(text).as_bytes(), &mut sink)
                }
                None => searcher.search_path(&matcher, path, &mut sink),
            };
            if sink.matches.count > 0 && is_shown(scope, path) {
                lock(found).add(path, sink.matches, pattern.line_limit);
            }
        }
    })?;
    let Found { counts, mut lines, .. } = std::mem::take(&mut *lock(&found));
    let with_lines = |(path, count): (PathBuf, usize)| {
        let lines = lines.remove(&path).unwrap_or_default();
        (path, FileMatches { count, lines })
    };
    Ok(counts.into_iter().map(with_lines).collect())
}

/// Keeps the lines of the first files only, whatever order the threads find them in.
#[derive(Default)]
struct Found {
    counts: BTreeMap<PathBuf, usize>,
    lines: BTreeMap<PathBuf, Vec<FoundLine>>,
    lines_kept: usize,
}

impl Found {
    fn add(&mut self, path: &Path, matches: FileMatches, limit: usize) {
        self.counts.insert(path.to_owned(), matches.count);
        self.lines_kept += matches.lines.len();
        self.lines.insert(path.to_owned(), matches.lines);
        while let Some(mut last) = self.lines.last_entry().filter(|_| self.lines_kept > limit) {
            let keep = last.get().len().saturating_sub(self.lines_kept - limit);
            self.lines_kept -= last.get().len() - keep;
            match keep {
                0 => drop(last.remove()),
                _ => last.get_mut().truncate(keep),
            }
        }
    }
}

struct Collector {
    matches: FileMatches,
    limit: usize,
}

impl Collector {
    fn add(&mut self, number: Option<u64>, line: &[u8], is_match: bool) -> io::Result<bool> {
        self.matches.count += usize::from(is_match);
        if self.matches.lines.len() < self.limit {
            let start = String::from_utf8_lossy(&line[..line.len().min(2 * LONGEST_LINE)]);
            let text = shorten(start.trim_end_matches(['\r', '\n']), LONGEST_LINE);
            self.matches.lines.push(FoundLine {
                number: number.unwrap_or_default(),
                text,
                is_match,
            });
        }
        Ok(true)
    }
}

impl Sink for Collector {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, line: &SinkMatch<'_>) -> io::Result<bool> {
        self.add(line.line_number(), line.bytes(), true)
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> io::Result<bool> {
        self.add(line.line_number(), line.bytes(), false)
    }
}
