//! Holds the two languages in step.

use std::collections::BTreeSet;

use super::PAIRS;

#[test]
fn both_folders_hold_exactly_the_listed_files() {
    let listed: BTreeSet<_> = PAIRS.iter().map(|(name, ..)| format!("{name}.md")).collect();
    for language in ["en", "zh"] {
        let folder = format!("{}/src/prompt/texts/{language}", env!("CARGO_MANIFEST_DIR"));
        let names = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
        assert_eq!(listed, names.map(|name| name.into_string().unwrap()).collect(), "{language}");
    }
}

#[test]
fn both_languages_have_the_same_placeholders_keys_and_lines() {
    let placeholders = |text: &'static str| {
        let inside = text.split('{').skip(1).filter_map(|piece| Some(piece.split_once('}')?.0));
        inside.filter(|name| name.chars().all(char::is_alphabetic)).collect::<BTreeSet<_>>()
    };
    let json_keys = |text: &'static str| {
        let before: Vec<_> = text.split("\":").collect();
        before[..before.len() - 1].iter().map(|piece| piece.rsplit('"').next()).collect::<Vec<_>>()
    };
    let line_starts = |text: &'static str| {
        let mark = |line: &str| line.chars().take_while(|c| "#-123456789".contains(*c)).collect();
        text.lines().map(mark).collect::<Vec<String>>()
    };
    for (name, english, chinese) in PAIRS {
        assert_eq!(placeholders(english), placeholders(chinese), "{name}");
        assert_eq!(json_keys(english), json_keys(chinese), "{name}");
        assert_eq!(line_starts(english), line_starts(chinese), "{name}");
        assert!(chinese.contains(|c| ('一'..='龥').contains(&c)), "{name} is not translated");
    }
}
