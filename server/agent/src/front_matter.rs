//! The YAML between two `---` lines at the top of a Markdown file.
//!
//! People type it by hand, so what YAML refuses, such as a second colon or a glob that starts with
//! a star, is taken as it was typed.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

/// Aliases of aliases can make a few lines stand for gigabytes.
const MOST_GROWTH: usize = 16;

/// As [`letters`]: those that front matter starts with, and those that restrict.
const TELLING_KEYS: [&str; 10] = [
    "name",
    "description",
    "tools",
    "allowedtools",
    "disallowedtools",
    "disablemodelinvocation",
    "permissionmode",
    "hooks",
    "paths",
    "globs",
];

pub const MISPLACED: &str =
    "the front matter has no closing ---, or something other than --- comes before its first key";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct FrontMatter(BTreeMap<String, Field>);

#[derive(Debug, Clone, PartialEq)]
struct Field {
    value: Value,
    /// Where YAML makes a map of words with a colon, or of `{words}`.
    words: Option<Value>,
    /// Where YAML makes a comment of the end of a sentence.
    sentence: Option<Value>,
}

/// The fields and the body. A file with no front matter is all body.
pub fn split(file: &str) -> (FrontMatter, &str) {
    let file = file.trim_start_matches('\u{feff}');
    let mut rest = file.trim_start();
    let mut next = || take_line(&mut rest);
    let mut entries: Vec<Vec<&str>> = Vec::new();
    if next() != Some("---") {
        return (FrontMatter::default(), file);
    }
    let mut margin = None;
    loop {
        // Pasted text is often indented as a whole.
        let line = next().map(|line| match is_filler(line) && margin.is_none() {
            true => line,
            false => {
                let own = &line[..line.len() - line.trim_start().len()];
                line.strip_prefix(*margin.get_or_insert(own)).unwrap_or(line)
            }
        });
        match (line, entries.last_mut()) {
            (Some("---" | "..."), _) => break,
            (Some(line), _) if key_of(line).is_some() => entries.push(vec![line]),
            (Some(line), Some(entry)) if has_slipped(line, entry[0]) => {
                entries.push(vec![line.trim_start()]);
            }
            (Some(line), Some(entry)) => entry.push(line),
            (Some(line), None) if is_filler(line) => {}
            // The dashes were a horizontal rule.
            _ => return (FrontMatter::default(), file),
        }
    }
    let fields = entries.iter().filter_map(|lines| field(lines)).collect();
    (FrontMatter(fields), rest.trim_start_matches(['\r', '\n']))
}

/// Whether a `body` starts with what was meant as front matter: one that is never closed, or that
/// follows a title, a code fence or a stray line.
pub fn is_misplaced(body: &str) -> bool {
    let mut lines = body.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
    let above = lines.next_if(|line| *line != "---");
    // After a colon comes an example.
    if lines.next() != Some("---") || above.is_some_and(|line| line.ends_with([':', '：'])) {
        return false;
    }
    let is_one_word = |line: &&str| line.split_once(':').is_some_and(|(key, _)| !key.contains(' '));
    if above.is_none() && lines.peek().is_some_and(is_one_word) {
        return true;
    }
    // Prose has colons and rules too, but its lines start with a capital or with other words.
    let is_field = |line: &str| {
        line.starts_with(char::is_lowercase)
            && key_of(line).is_some_and(|(key, _)| TELLING_KEYS.contains(&&*letters(key)))
    };
    lines.by_ref().take(2).any(is_field) && lines.any(|line| line == "---")
}

impl FrontMatter {
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(&letters(key)).map(|field| &field.value)
    }

    /// `None` if it is missing or empty.
    pub fn text(&self, key: &str) -> Option<String> {
        let Field { value, words, sentence } = self.0.get(&letters(key))?;
        text_of(sentence.as_ref().or(words.as_ref()).unwrap_or(value))
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        match self.text(key)?.to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Some(true),
            "false" | "no" | "off" | "0" => Some(false),
            _ => None,
        }
    }

    /// A list, or one text with commas.
    pub fn list(&self, key: &str) -> Vec<String> {
        let field = self.0.get(&letters(key));
        match field.map(|field| field.words.as_ref().unwrap_or(&field.value)) {
            Some(Value::Array(items)) => {
                items.iter().filter_map(text_of).map(|text| without_curly_quotes(&text)).collect()
            }
            Some(Value::String(text)) => between_commas(text),
            other => other.and_then(text_of).into_iter().collect(),
        }
    }
}

/// `when_to_use`, `when-to-use` and `whenToUse` are one key.
pub(crate) fn letters(key: &str) -> String {
    key.trim_end().replace(['-', '_'], "").to_lowercase()
}

fn take_line<'a>(text: &mut &'a str) -> Option<&'a str> {
    let (line, rest) = text.split_at(text.find(['\r', '\n']).unwrap_or(text.len()));
    let was_empty = text.is_empty();
    *text = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default();
    (!was_empty).then_some(line.trim_end())
}

fn key_of(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once([':', '：'])?;
    // An input method for Chinese or Japanese types the second, but so does prose in them.
    let is_plain = key.is_ascii() && key.starts_with(char::is_lowercase);
    (is_plain || line[key.len()..].starts_with(':')).then_some(())?;
    let key = key.trim_end().trim_matches(['"', '\'']);
    let is_name = key.starts_with(char::is_alphabetic)
        && key.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_');
    is_name.then_some((key, value.trim()))
}

/// A key such as `disallowed-tools` that is indented by mistake must not become part of the text
/// `above` it.
fn has_slipped(line: &str, above: &str) -> bool {
    let is_key = |key: &str| key.contains('-') && !key.contains(char::is_uppercase);
    key_of(line.trim_start()).is_some_and(|(key, _)| is_key(key))
        && key_of(above).is_some_and(|(_, value)| value.starts_with(char::is_alphanumeric))
}

fn is_filler(line: &str) -> bool {
    line.is_empty() || line.trim_start().starts_with('#')
}

/// Each field is read by itself, so that a slip in one leaves the others whole.
fn field(lines: &[&str]) -> Option<(String, Field)> {
    let ((key, first), below) = (key_of(lines.first()?)?, &lines[1..]);
    let yaml = format!("value: {first}\n{}\n", below.join("\n"));
    let options = serde_saphyr::options! {
        // Otherwise `n` and `on` would be read as switches wherever they stand.
        strict_booleans: true,
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: yaml.len() },
        budget: serde_saphyr::budget! { max_total_scalar_bytes: yaml.len() * MOST_GROWTH },
    };
    let parsed = serde_saphyr::from_str_with_options::<Map<String, Value>>(&yaml, options).ok();
    let value = parsed.filter(|map| map.len() == 1).and_then(|mut map| map.remove("value"));
    let typed = || as_typed(first, below);
    let value = value.unwrap_or_else(typed);
    let (words, sentence) = (is_words(&value).then(typed), has_hashtag(first).then(typed));
    Some((letters(key), Field { value, words, sentence }))
}

fn is_words(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(is_words),
        Value::Object(map) => {
            !map.is_empty() && map.values().all(|one| !one.is_object() && !one.is_array())
        }
        _ => false,
    }
}

/// As in `Close #12` or `Post to #general`, but not in `true #note`.
fn has_hashtag(text: &str) -> bool {
    let spaced = format!(" {text}");
    let Some((before, after)) = spaced.split_once(" #") else { return false };
    let is_sentence = before.trim().contains(' ') && after.starts_with(char::is_alphabetic);
    !text.starts_with(['"', '\'', '[', '|', '>'])
        && (is_sentence || after.starts_with(char::is_numeric))
}

fn as_typed(first: &str, below: &[&str]) -> Value {
    let below: Vec<_> = below.iter().filter(|line| !is_filler(line)).map(|l| l.trim()).collect();
    let items: Option<Vec<_>> = below.iter().map(|line| line.strip_prefix('-')).collect();
    match items {
        Some(items) if first.is_empty() => items.into_iter().map(item).collect(),
        _ => format!("{first} {}", below.join(" ")).trim().into(),
    }
}

fn item(text: &str) -> String {
    let text = text.split_once(" #").map_or(text, |(text, _comment)| text).trim();
    let unquoted = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    ['"', '\'']
        .into_iter()
        .find_map(unquoted)
        .map_or_else(|| without_curly_quotes(text), Into::into)
}

fn without_curly_quotes(text: &str) -> String {
    let inside = text.strip_prefix(['“', '‘']).and_then(|text| text.strip_suffix(['”', '’']));
    inside.unwrap_or(text).to_owned()
}

/// A comma inside brackets, as in `*.{ts,tsx}` or `Bash(a, b)`, parts nothing.
fn between_commas(text: &str) -> Vec<String> {
    let text = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')).unwrap_or(text);
    let (mut depth, mut last) = (0_usize, ' ');
    let is_separator = |c| {
        let before = std::mem::replace(&mut last, c);
        match c {
            '(' | '{' | '[' => depth += 1,
            ')' | '}' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        // Among Chinese words, the wide comma is part of a name.
        depth == 0 && (c == ',' || (c == '，' && (before.is_ascii() || "”’".contains(before))))
    };
    text.split(is_separator).map(item).filter(|item| !item.is_empty()).collect()
}

fn text_of(value: &Value) -> Option<String> {
    let text = match value {
        Value::String(text) => text.trim().to_owned(),
        // `argument-hint: [file]` is meant as text.
        Value::Array(items) => {
            format!("[{}]", items.iter().filter_map(text_of).collect::<Vec<_>>().join(", "))
        }
        Value::Null | Value::Object(_) => return None,
        other => other.to_string(),
    };
    Some(text).filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_yaml_and_what_people_type_for_it_with_any_line_ending() {
        let file = "\u{feff}---\nname: 7\ndescription: Use when: it fails\nabout: |\n  one\n  two\n\
            keep-it: Yes\nhint: [file] [line]\nhooks:\n  Stop:\n    - type: command\n---\n\nBody";
        for ending in ["\n", "\r\n", "\r"] {
            let file = file.replace('\n', ending);
            let (fields, body) = split(&file);
            assert_eq!(fields.text("name").as_deref(), Some("7"));
            assert_eq!(fields.text("description").as_deref(), Some("Use when: it fails"));
            assert_eq!(fields.text("about").as_deref(), Some("one\ntwo"));
            assert_eq!(fields.text("hint").as_deref(), Some("[file] [line]"));
            assert_eq!(fields.flag("keepIt"), Some(true));
            assert_eq!(fields.get("hooks"), Some(&json!({"Stop": [{"type": "command"}]})));
            assert_eq!(body, "Body");
        }
    }

    #[test]
    fn reads_a_list_of_globs_however_it_is_written() {
        for list in [
            "\n  - \"*.rs\"\n  - 'src/*.{ts,tsx}'",
            "\n- *.rs # Rust\n- src/*.{ts,tsx}",
            "\n\t- *.rs\n\t- \"src/*.{ts,tsx}\"",
            " *.rs, src/*.{ts,tsx}",
            " \"*.rs\", \"src/*.{ts,tsx}\"",
            " [*.rs, src/*.{ts,tsx}]",
            " “*.rs”，‘src/*.{ts,tsx}’",
            "\n  - “*.rs”\n  - ‘src/*.{ts,tsx}’",
            "\n\u{a0}\u{a0}- *.rs\n\u{a0}\u{a0}- src/*.{ts,tsx}",
            "[\"*.rs\", \"src/*.{ts,tsx}\"]",
        ] {
            let (fields, _) = split(&format!("---\npaths:{list}\n---\n"));
            assert_eq!(fields.list("paths"), ["*.rs", "src/*.{ts,tsx}"], "{list}");
        }
    }

    #[test]
    fn words_are_not_lost_where_yaml_sees_a_comment_or_a_map() {
        let read = |value: &str| split(&format!("---\nkey: {value}\n---\n")).0;
        for text in ["Close #12 for good", "Post to #general", "#7", "{file}", "[from: A]"] {
            assert_eq!(read(text).text("key").as_deref(), Some(text));
        }
        for (value, text) in [
            ("\n  Use when: it fails", "Use when: it fails"),
            ("true #note", "true"),
            ("Two words # note", "Two words"),
            ("\"Close #12\"", "Close #12"),
        ] {
            assert_eq!(read(value).text("key").as_deref(), Some(text));
        }
        for list in ["\n  - Read\n  - Bash(echo a: *)", "[Read, Bash(echo a: *)]"] {
            assert_eq!(read(list).list("key"), ["Read", "Bash(echo a: *)"], "{list}");
        }
        assert_eq!(read("Read, Grep #Edit, Bash").list("key"), ["Read", "Grep"]);
    }

    #[test]
    fn a_key_counts_when_it_is_quoted_or_indented_or_has_a_wide_colon() {
        for lines in [
            "about: Ships\n\"by-hand\": true",
            "\n  about: Ships\n  by-hand: true",
            "about: Ships\n by-hand: true",
            "about：Ships\nby-hand：true",
        ] {
            let (fields, _) = split(&format!("---\n{lines}\n---\n"));
            assert_eq!(fields.text("about").as_deref(), Some("Ships"), "{lines}");
            assert_eq!(fields.flag("by-hand"), Some(true), "{lines}");
        }
    }

    #[test]
    fn dashes_that_open_no_fields_are_part_of_the_body() {
        for file in ["", "---", "---\nname: x\n", "---\nA rule above.\n---\n", "x\n---\na: b\n---"]
        {
            assert_eq!(split(file), (FrontMatter::default(), file));
        }
    }

    #[test]
    fn fields_that_are_not_read_are_told_from_prose() {
        for file in [
            "---\ntools: Read\nBody",
            "# Title\n\n---\ntools: Read\n---\nBody",
            "```markdown\n---\ntools: Read\n---\nBody\n```",
            "---\nStray words\ntools: Read\n---\nBody",
        ] {
            assert!(is_misplaced(split(file).1), "{file}");
        }
        for file in [
            "---\nA rule.\n---",
            "Title\n---\nNote: this\n---",
            "Title\n---\nusage: x",
            "Start the skill with:\n\n---\nname: x\n---",
            "# Review\n---\nFollow\nhttps://example.com\n---",
            "# 提交\n---\nfeat：新功能\n---",
        ] {
            assert!(!is_misplaced(split(file).1), "{file}");
        }
    }

    #[test]
    fn wide_punctuation_in_chinese_words_is_theirs() {
        let (fields, _) = split("---\npaths: \"docs/需求，设计/**\"\n---\n");
        assert_eq!(fields.list("paths"), ["docs/需求，设计/**"]);
        let prose = "---\nAPI：不要修改\n---\nrest";
        assert_eq!(split(prose).1, prose);
    }
}
