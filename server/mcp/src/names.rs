//! Names that every provider accepts, and that no two servers or tools share.

use std::collections::HashMap;

use tandem_agent::ports::mcp::{PREFIX, valid};

const LONGEST_NAME: usize = 64;
const LONGEST_SERVER: usize = 40;
const HASH_DIGITS: usize = 8;

/// `mcp__SERVER__` for each server.
pub fn prefixes(servers: &[&str]) -> Vec<String> {
    // With a `__` or a last `_` of its own, the rule for another server would match its tools.
    let tidy = |name: &str| {
        valid(name).split('_').filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
    };
    let ids = distinct(servers, tidy, LONGEST_SERVER).into_iter();
    ids.map(|id| format!("{PREFIX}{}__", id.replace("__", "_").trim_start_matches('_'))).collect()
}

/// The full name of each of a server's tools, or prompts.
pub fn within(prefix: &str, names: &[&str]) -> Vec<String> {
    let names = distinct(names, valid, LONGEST_NAME - prefix.len());
    names.into_iter().map(|name| format!("{prefix}{name}")).collect()
}

/// A name that was valid as it stood is kept. Others that clash or lose letters get a hash, which
/// unlike a number does not depend on the order of the list.
fn distinct(names: &[&str], make_valid: impl Fn(&str) -> String, room: usize) -> Vec<String> {
    let made: Vec<_> = names.iter().map(|name| make_valid(name)).collect();
    let mut uses = HashMap::<&str, usize>::new();
    made.iter().for_each(|name| *uses.entry(name).or_default() += 1);
    let settle = |(own, made): (&&str, &String)| {
        let is_clear = own == made || (own.is_ascii() && uses[made.as_str()] == 1);
        if is_clear && (1..=room).contains(&made.len()) {
            return made.clone();
        }
        let start = &made[..made.len().min(room - HASH_DIGITS - 1)];
        format!("{start}_{}", &blake3::hash(own.as_bytes()).to_hex()[..HASH_DIGITS])
    };
    names.iter().zip(&made).map(settle).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_prefix_begins_with_another_and_the_longest_leaves_room() {
        let long = "x".repeat(30) + "_" + &"y".repeat(30);
        let all = prefixes(&["a", "a_", "a__b", "a b", "a_b", "文档", "笔记", "", &long]);
        assert_eq!((all[0].as_str(), all[4].as_str()), ("mcp__a__", "mcp__a_b__"));
        for prefix in &all {
            assert_eq!(all.iter().filter(|other| other.starts_with(prefix)).count(), 1, "{all:?}");
            assert_eq!(prefix.matches("__").count(), 2, "{prefix}");
            assert!(within(prefix, &[&long])[0].len() <= LONGEST_NAME);
        }
    }
}
