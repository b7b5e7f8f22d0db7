//! Takes measures, and prints them as rows of a Markdown table.

use std::fmt;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Amount {
    Time(Duration),
    Bytes(u64),
}

impl From<Duration> for Amount {
    fn from(time: Duration) -> Self {
        Self::Time(time)
    }
}

impl Amount {
    fn value(self) -> f64 {
        match self {
            Self::Time(time) => time.as_secs_f64() * 1000.0,
            Self::Bytes(bytes) => bytes as f64 / f64::from(1 << 20),
        }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = if matches!(self, Self::Time(_)) { "ms" } else { "MiB" };
        let decimals = [100.0, 10.0].iter().filter(|least| self.value() < **least).count();
        write!(f, "{:.decimals$} {unit}", self.value())
    }
}

pub fn heading(group: &str) {
    println!("\n| {group} | Measured | Against | Ratio | At most |\n|---|---|---|---|---|");
}

/// One figure, what it is held against, and the goal for their ratio if there is one.
pub fn row(what: &str, measured: impl Into<Amount>, against: impl Into<Amount>, most: Option<f64>) {
    let (measured, against) = (measured.into(), against.into());
    let ratio = measured.value() / against.value();
    let goal = most.map(|most| format!("{most}{}", if ratio > most { ", missed" } else { "" }));
    println!("| {what} | {measured} | {against} | {ratio:.2} | {} |", goal.unwrap_or_default());
}

pub fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

pub fn median<T: Ord + Copy>(measures: impl IntoIterator<Item = T>) -> T {
    percentile(measures, 50)
}

pub fn percentile<T: Ord + Copy>(measures: impl IntoIterator<Item = T>, rank: usize) -> T {
    let mut measures = Vec::from_iter(measures);
    measures.sort_unstable();
    measures[(measures.len() - 1) * rank / 100]
}
