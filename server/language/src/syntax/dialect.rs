//! What is common and correct in real files, but beyond their grammar.

use std::path::Path;

use tandem_agent::ports::language::Source;

use super::grammar::Grammar;
use crate::extension;

/// Parts of the paths of JSON files whose readers allow a comma after the last item.
const LENIENT_JSON: [&str; 8] = [
    "tsconfig",
    "jsconfig",
    ".vscode/",
    ".zed/",
    "tandem/settings",
    "devcontainer",
    ".eslintrc",
    "deno.json",
];

/// The text to parse. Every offset stays as it was.
pub fn plain(grammar: Grammar, source: &Source) -> String {
    let mut bytes = match grammar {
        Grammar::Json => json(&source.path, &source.text),
        Grammar::C | Grammar::Cpp => without_linkage_guards(&source.text),
        _ => source.text.as_bytes().to_vec(),
    };
    // Several grammars need the last line to end.
    if !bytes.ends_with(b"\n") {
        bytes.push(b'\n');
    }
    // Only ASCII and whole lines have been replaced.
    String::from_utf8(bytes).unwrap_or_default()
}

/// Whether an error on this line may well be the grammar's own.
pub fn excuses(grammar: Grammar, lines: &[&str], line: usize) -> bool {
    let Some(text) = lines.get(line).map(|text| text.trim()) else { return false };
    match grammar {
        // A macro or an `#if` can stand for any piece of syntax.
        Grammar::C | Grammar::Cpp => {
            let previous = line.checked_sub(1).map_or("", |line| lines[line].trim());
            let is_unfinished = !previous.ends_with([';', '{', '}']) && !previous.starts_with('#');
            let mut around = lines.iter().skip(line.saturating_sub(1)).take(3);
            has_macro(text)
                || text.contains("va_arg(")
                || is_unfinished && has_macro(previous)
                || around.any(|line| is_conditional(line) || line.ends_with('\\'))
        }
        // A type with no definition, as in an `extern` block.
        Grammar::Rust => {
            text.starts_with("pub type ") && text.ends_with(';') && !text.contains('=')
        }
        _ => false,
    }
}

/// Goes by the custom of naming them `LIKE_THIS` or `__like_this`.
fn has_macro(line: &str) -> bool {
    line.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| {
        let mut parts = word.split('_');
        word.starts_with('_')
            || word != "NULL"
                && parts.any(|part| {
                    part.len() > 2 && part.bytes().all(|byte| byte.is_ascii_uppercase())
                })
    })
}

fn is_conditional(line: &str) -> bool {
    let directive = line.trim_start().strip_prefix('#').unwrap_or_default().trim_start();
    ["if", "el", "endif"].iter().any(|word| directive.starts_with(word))
}

/// The grammar knows comments, but neither trailing commas nor the `+` of `1e+9`.
fn json(path: &Path, text: &str) -> Vec<u8> {
    let name = path.to_string_lossy();
    let mut is_lenient =
        extension(path) == "jsonc" || LENIENT_JSON.iter().any(|part| name.contains(part));
    let mut bytes = text.as_bytes().to_vec();
    let (mut at, mut comma, mut trailing) = (0, None, Vec::new());
    while let Some(&byte) = bytes.get(at) {
        match (byte, bytes.get(at + 1)) {
            (b'/', Some(kind @ (b'/' | b'*'))) => {
                let end = if *kind == b'/' { "\n" } else { "*/" };
                at = text[at + 2..].find(end).map_or(text.len(), |to| at + 1 + to + end.len());
                is_lenient = true;
            }
            (b'"', _) => {
                comma = None;
                at += 1;
                while let Some(&inside) = bytes.get(at).filter(|byte| !b"\"\n".contains(byte)) {
                    at += 1 + usize::from(inside == b'\\');
                }
            }
            (b'e' | b'E', Some(b'+')) => bytes[at + 1] = b'-',
            (b',', _) => comma = Some(at),
            (b'}' | b']', _) => trailing.extend(comma.take()),
            _ if byte.is_ascii_whitespace() => {}
            _ => comma = None,
        }
        at += 1;
    }
    if is_lenient {
        trailing.into_iter().for_each(|at| bytes[at] = b' ');
    }
    bytes
}

/// Blanks the two halves of `extern "C" { }`, each of which stands in an `#ifdef` of its own.
fn without_linkage_guards(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    let mut end = 0;
    // Where the guard starts, and how many braces it leaves open.
    let mut guard: Option<(usize, isize)> = None;
    for line in text.split_inclusive('\n') {
        let start = end;
        end += line.len();
        match (line.trim_start().strip_prefix('#').map(str::trim_start), &mut guard) {
            (Some(directive), _) if directive.starts_with("if") => {
                guard = directive.contains("__cplusplus").then_some((start, 0));
            }
            (Some(directive), _) if directive.starts_with("endif") => {
                if let Some((start, _)) = guard.take().filter(|&(_, open)| open != 0) {
                    let guarded = bytes[start..end].iter_mut();
                    guarded.filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
                }
            }
            (None, Some((_, open))) => {
                *open += line.matches('{').count().cast_signed();
                *open -= line.matches('}').count().cast_signed();
            }
            _ => {}
        }
    }
    bytes
}
