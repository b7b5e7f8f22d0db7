//! Finds the lines that match a pattern, on ripgrep's crates.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use tandem_agent::lock;
use tandem_agent::ports::{FileMatches, FoundLine, Pattern};
use tandem_text::{Rope, shorten};

use super::files::Files;
use super::need::Need;
use crate::yielding::Yielding;

/// A file with a longer line than this is data.
const LINE_BUFFER_LIMIT: usize = 32 << 20;

pub fn grep(files: &Files, pattern: &Pattern) -> io::Result<Vec<(PathBuf, FileMatches)>> {
    let matcher = (RegexMatcherBuilder::new().case_insensitive(pattern.ignore_case))
        .multi_line(true)
        .crlf(true)
        .line_terminator(Some(b'\n'))
        .build(&pattern.regex)
        .map_err(io::Error::other)?;
    let found = Mutex::new(Found::default());
    files.visit(Some(&Need::of(pattern)), || {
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
                None => File::open(path)
                    .and_then(|file| searcher.search_reader(&matcher, Yielding(file), &mut sink)),
            };
            if sink.matches.count > 0 && files.is_shown(path) {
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
            let start = String::from_utf8_lossy(&line[..line.len().min(2 * FoundLine::LONGEST)]);
            let text = shorten(start.trim_end_matches(['\r', '\n']), FoundLine::LONGEST);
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
