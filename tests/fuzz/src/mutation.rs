//! Changes that leave JSON whole, which libFuzzer's changes to bytes seldom do.

use fastrand::Rng;
use serde_json::{Deserializer, Value};

const VALUES: &str = r#"null true false 0 1 2 -1 1e308 4294967295 18446744073709551615 "" "a" "\n"
    "{" "}" "{}" "é" [] [null] [{}] {}"#;

/// `None` leaves this change to libFuzzer.
pub fn mutate(input: &[u8], seed: u32) -> Option<String> {
    let (text, rng) = (str::from_utf8(input).ok()?, &mut Rng::with_seed(seed.into()));
    match rng.u8(..4) {
        0 => rearrange(text, rng),
        1 => replace_value(text, rng),
        _ => None,
    }
}

/// Drops, repeats or moves an event, a line or a word.
fn rearrange(text: &str, rng: &mut Rng) -> Option<String> {
    let gap = ["\n\n", "\n", " "].into_iter().find(|gap| text.contains(gap) && rng.u8(..4) > 0)?;
    let mut pieces: Vec<_> = text.split_inclusive(gap).collect();
    let from = rng.usize(..pieces.len());
    let piece = if rng.bool() { pieces.remove(from) } else { pieces[from] };
    if rng.u8(..3) > 0 {
        pieces.insert(rng.usize(..=pieces.len()), piece);
    }
    Some(pieces.concat())
}

fn replace_value(text: &str, rng: &mut Rng) -> Option<String> {
    let starts: Vec<_> = text.match_indices("\":").map(|(at, mark)| at + mark.len()).collect();
    let (before, rest) = text.split_at(rng.choice(starts)?);
    let mut values = Deserializer::from_str(rest).into_iter::<Value>();
    values.next()?.ok()?;
    let value = rng.choice(Vec::from_iter(VALUES.split_whitespace()))?;
    Some([before, value, &rest[values.byte_offset()..]].concat())
}
