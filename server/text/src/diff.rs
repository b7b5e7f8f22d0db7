//! The difference between two texts, as changes or for reading.

use std::fmt::Write;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

use crate::{ChangeSet, Text, line_of};

/// After this long a diff settles for larger hunks.
const PATIENCE: Duration = Duration::from_millis(500);
/// Equal lines that are compared too, since a change among repeated lines may slide into them.
const MARGIN: usize = 32;

/// The smallest changes, in whole words, that turn `old` into `new`. Small changes leave cursors
/// and marks in place, and rarely meet the person's typing.
pub fn changes(old: &str, new: &str) -> ChangeSet {
    let (offset, old, new) = differing(old, new, MARGIN);
    let (old_lines, new_lines) = (Lines::of(old), Lines::of(new));
    let mut set = ChangeSet::default();
    for op in operations(&old_lines.lines, &new_lines.lines) {
        let (tag, from, to) = op.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        let trim = |(from, to): (Range<usize>, Range<usize>)| {
            let (range, text) = (old_lines.span(from), &new[new_lines.span(to)]);
            let (head, tail) = common_ends(&old[range.clone()], text);
            (range.start + head..range.end - tail, &text[head..text.len() - tail])
        };
        // Line against line, from the top or the bottom, leaves each line its own line break.
        // Lines that were joined or split keep more as one block.
        let pairs = from.len().min(to.len());
        let paired = |a: usize, b: usize| {
            let lines = (0..pairs).map(|n| (a + n..a + n + 1, b + n..b + n + 1));
            let (above, below) =
                ((from.start..a, to.start..b), (a + pairs..from.end, b + pairs..to.end));
            [above].into_iter().chain(lines).chain([below]).map(trim).collect::<Vec<_>>()
        };
        let block = vec![trim((from.clone(), to.clone()))];
        let ways = [paired(from.start, to.start), paired(from.end - pairs, to.end - pairs), block];
        let replaced = |way: &Vec<(Range<usize>, &str)>| {
            way.iter().map(|(range, _)| range.len()).sum::<usize>()
        };
        for (range, text) in ways.into_iter().min_by_key(replaced).unwrap_or_default() {
            set.push(offset + range.start..offset + range.end, text);
        }
    }
    set
}

/// What `rough` does to `old`, without the text that it only repeats. Editors report some changes
/// as whole lines or files.
pub fn narrowed(old: &(impl Text + ?Sized), rough: &ChangeSet) -> ChangeSet {
    let mut set = ChangeSet::default();
    for change in rough.changes() {
        set.append(change.range.start, &changes(&old.part(change.range.clone()), &change.text));
    }
    set
}

/// The hunks of a unified diff, with no file header.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Unified {
    pub hunks: String,
    pub added: usize,
    pub removed: usize,
}

pub fn unified(old: &str, new: &str, context: usize) -> Unified {
    let (offset, old_part, new_part) = differing(old, new, MARGIN + context);
    let above = line_of(old, offset);
    let (old, new) = (Lines::of(old_part).lines, Lines::of(new_part).lines);
    let mut diff = Unified::default();
    for group in similar::group_diff_ops(operations(&old, &new), context) {
        let whole = DiffOp::Replace {
            old_index: above + group[0].old_range().start,
            old_len: group.iter().map(|op| op.old_range().len()).sum(),
            new_index: above + group[0].new_range().start,
            new_len: group.iter().map(|op| op.new_range().len()).sum(),
        };
        let _ = writeln!(diff.hunks, "{}", similar::udiff::UnifiedHunkHeader::new(&[whole]));
        for (tag, from, to) in group.iter().map(DiffOp::as_tag_tuple) {
            if tag == DiffTag::Equal {
                diff.show(' ', &old[from]);
                continue;
            }
            diff.removed += from.len();
            diff.added += to.len();
            diff.show('-', &old[from]);
            diff.show('+', &new[to]);
        }
    }
    diff
}

impl Unified {
    fn show(&mut self, sign: char, lines: &[&str]) {
        for line in lines {
            let _ = writeln!(self.hunks, "{sign}{}", line.trim_end_matches(['\r', '\n']));
            if !line.ends_with('\n') {
                self.hunks.push_str("\\ No newline at end of file\n");
            }
        }
    }
}

pub(crate) fn operations<T: Eq + Ord + std::hash::Hash>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    let deadline = Some(Instant::now() + PATIENCE);
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline)
}

/// The texts without the lines that they start and end with alike, but for `margin` on each side,
/// and the offset at which both parts start.
fn differing<'a>(old: &'a str, new: &'a str, margin: usize) -> (usize, &'a str, &'a str) {
    let (a, b) = (old.as_bytes(), new.as_bytes());
    let head = shared_start(a, b);
    let tail = shared_end(&a[head..], &b[head..]);
    let start = memchr::memrchr_iter(b'\n', &a[..head]).nth(margin).map_or(0, |at| at + 1);
    let last = memchr::memchr_iter(b'\n', &a[a.len() - tail..]).nth(margin);
    let rest = last.map_or(0, |at| tail - at - 1);
    (start, &old[start..old.len() - rest], &new[start..new.len() - rest])
}

/// Blocks are compared first, which is many times as fast as bytes.
const BLOCK: usize = 256;

fn shared_start(a: &[u8], b: &[u8]) -> usize {
    let skipped = BLOCK * alike(a.chunks_exact(BLOCK), b.chunks_exact(BLOCK));
    skipped + alike(a[skipped..].iter(), b[skipped..].iter())
}

fn shared_end(a: &[u8], b: &[u8]) -> usize {
    let skipped = BLOCK * alike(a.rchunks_exact(BLOCK), b.rchunks_exact(BLOCK));
    skipped + alike(a.iter().rev().skip(skipped), b.iter().rev().skip(skipped))
}

fn alike<I: Iterator<Item: PartialEq>>(a: I, b: I) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

struct Lines<'a> {
    lines: Vec<&'a str>,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    fn of(text: &'a str) -> Self {
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        let mut starts = vec![0];
        starts.extend(lines.iter().scan(0, |at, line| {
            *at += line.len();
            Some(*at)
        }));
        Self { lines, starts }
    }

    fn span(&self, lines: Range<usize>) -> Range<usize> {
        self.starts[lines.start]..self.starts[lines.end]
    }
}

/// How many bytes the texts share at the start and at the end, splitting no word and no CRLF.
fn common_ends(old: &str, new: &str) -> (usize, usize) {
    let can_cut = |text: &str, at: usize| {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        text.split_at_checked(at).is_some_and(|(before, after)| {
            let in_word = before.ends_with(is_word) && after.starts_with(is_word);
            !(in_word || before.ends_with('\r') && after.starts_with('\n'))
        })
    };
    let shared = shared_start(old.as_bytes(), new.as_bytes());
    let head = (0..=shared).rfind(|&at| can_cut(old, at) && can_cut(new, at)).unwrap_or(0);
    let shared = shared_end(&old.as_bytes()[head..], &new.as_bytes()[head..]);
    let tail = (0..=shared).rfind(|&n| can_cut(old, old.len() - n) && can_cut(new, new.len() - n));
    (head, tail.unwrap_or(0))
}
