//! Hides from a grammar what is common and correct, but beyond it. Every offset stays as it was.

use std::borrow::Cow;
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

pub fn plain(grammar: Grammar, source: &Source) -> Cow<'_, [u8]> {
    match grammar {
        Grammar::Json => json(&source.path, &source.text).into(),
        Grammar::C | Grammar::Cpp if source.text.contains("__cplusplus") => {
            without_linkage_guards(&source.text).into()
        }
        _ => source.text.as_bytes().into(),
    }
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
