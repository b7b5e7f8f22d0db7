//! Orders candidates by a fuzzy query, in favour of letters that start words.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};

pub struct Ranking<T> {
    pattern: Pattern,
    matcher: Matcher,
    buffer: Vec<char>,
    matches: Vec<T>,
    /// The score, the length and the place in `matches` of each.
    ranks: Vec<(u32, Reverse<usize>, Reverse<usize>)>,
}

impl<T: Copy> Ranking<T> {
    pub fn new(query: &str) -> Self {
        Self {
            pattern: Pattern::new(
                query,
                CaseMatching::Smart,
                Normalization::Smart,
                AtomKind::Fuzzy,
            ),
            matcher: Matcher::new(Config::DEFAULT.match_paths()),
            buffer: Vec::new(),
            matches: Vec::new(),
            ranks: Vec::new(),
        }
    }

    /// The shorter of two equal matches comes first. With no query, the order stays.
    pub fn offer(&mut self, key: &str, length: usize, item: T) {
        let key = Utf32Str::new(key, &mut self.buffer);
        if let Some(score) = self.pattern.score(key, &mut self.matcher) {
            let length = if self.pattern.atoms.is_empty() { 0 } else { length };
            self.ranks.push((score, Reverse(length), Reverse(self.matches.len())));
            self.matches.push(item);
        }
    }

    /// Sorts only as far as it is read.
    pub fn best_first(self) -> impl Iterator<Item = T> {
        let mut ranks = BinaryHeap::from(self.ranks);
        std::iter::from_fn(move || ranks.pop().map(|(_, _, Reverse(place))| self.matches[place]))
    }
}
