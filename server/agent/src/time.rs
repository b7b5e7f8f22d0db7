//! Lengths of time, in words.

use jiff::{SignedDuration, Span, SpanRelativeTo};

use crate::count;

const MINUTE: u64 = 60_000;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;

/// `30s`, `1h30m`, `2d`. It is longer than nothing.
pub fn parse(text: &str) -> Option<SignedDuration> {
    let length = text.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours());
    length.ok().filter(SignedDuration::is_positive)
}

/// `4 s`, `3 min 5 s`, `2 h 10 min`, `1 h`.
pub fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        all @ 0..60 => format!("{all} s"),
        all @ 60..3600 if all % 60 == 0 => format!("{} min", all / 60),
        all @ 60..3600 => format!("{} min {} s", all / 60, all % 60),
        all if all / 60 % 60 == 0 => format!("{} h", all / 3600),
        all => format!("{} h {} min", all / 3600, all / 60 % 60),
    }
}

/// `just now`, `3 days ago`.
pub fn ago(then_ms: u64, now_ms: u64) -> String {
    const UNITS: [(u64, &str); 5] = [
        (365 * DAY, "year"),
        (30 * DAY, "month"),
        (DAY, "day"),
        (HOUR, "hour"),
        (MINUTE, "minute"),
    ];
    let age = now_ms.saturating_sub(then_ms);
    match UNITS.iter().find(|(length, _)| age >= *length) {
        Some((length, unit)) => format!("{} ago", count((age / length) as usize, unit)),
        None => "just now".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_round_duration_has_one_unit() {
        let shown = [0.0, 600.0, 605.0, 3610.0, 3660.0].map(super::duration);
        assert_eq!(shown, ["0 s", "10 min", "10 min 5 s", "1 h", "1 h 1 min"]);
    }
}
