//! The place that a failed match most likely meant. It is only ever shown, never edited.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

/// Longer lines are data or minified code, and slow to compare.
const LONGEST_LINE: usize = 1000;
const LEAST_SIMILARITY: f64 = 0.4;

pub fn lines(text: &str, wanted: &str) -> Option<Range<usize>> {
    let text: Vec<_> = text.lines().map(str::trim).collect();
    let wanted: Vec<_> = wanted.lines().map(str::trim).collect();
    let start = by_equal_lines(&text, &wanted).or_else(|| by_similar_line(&text, &wanted))?;
    Some(start..text.len().min(start + wanted.len()))
}

/// Each line that stands in both votes for a start, by its length: `}` says little.
fn by_equal_lines(text: &[&str], wanted: &[&str]) -> Option<usize> {
    let offsets: HashMap<_, _> = wanted.iter().enumerate().map(|(at, line)| (*line, at)).collect();
    let mut votes = HashMap::<usize, usize>::new();
    for (number, line) in text.iter().enumerate() {
        if let Some(offset) = offsets.get(line) {
            *votes.entry(number.saturating_sub(*offset)).or_default() += line.len();
        }
    }
    let total: usize = wanted.iter().map(|line| line.len()).sum();
    let (start, weight) =
        votes.into_iter().max_by_key(|&(start, weight)| (weight, Reverse(start)))?;
    (weight * 4 > total).then_some(start)
}

fn by_similar_line(text: &[&str], wanted: &[&str]) -> Option<usize> {
    let short = |(_, line): &(usize, &&str)| line.len() <= LONGEST_LINE;
    let (offset, anchor) = wanted.iter().enumerate().filter(short).max_by_key(|(_, l)| l.len())?;
    let scores = text.iter().enumerate().filter(short).rev();
    let (number, score) = scores
        .map(|(number, line)| (number, strsim::sorensen_dice(anchor, line)))
        .max_by(|a, b| a.1.total_cmp(&b.1))?;
    (score >= LEAST_SIMILARITY).then_some(number.saturating_sub(offset))
}
