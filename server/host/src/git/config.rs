//! Reads a repository's configuration without git, so that opening a folder starts no process.

use std::iter::Peekable;
use std::path::{Path, PathBuf};
use std::str::Chars;

use crate::{disk, resolve};

/// Includes can lead in a circle.
const MOST_FILES: usize = 64;

#[derive(Default)]
pub struct Config {
    /// The keys are `section.subsection.name`, with only the subsection in its own case.
    pub values: Vec<(String, String)>,
    /// All that were looked for, with the included ones.
    pub files: Vec<PathBuf>,
}

impl Config {
    /// Follows every include, whatever its condition. One that cannot be followed stays among the
    /// values, and so does a file that cannot be read.
    pub fn add_file(&mut self, path: &Path) {
        self.files.push(path.to_owned());
        let text = match disk::read(path) {
            Ok(bytes) => String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned(),
            Err(error) => return self.values.push(("unreadable".into(), error.to_string())),
        };
        let unparsed = || vec![("unreadable".into(), blake3::hash(text.as_bytes()).to_string())];
        for (key, value) in parse(&text).unwrap_or_else(unparsed) {
            let is_include = key.starts_with("include") && key.ends_with(".path");
            let can_follow = is_include && self.files.len() < MOST_FILES;
            match path.parent().filter(|_| can_follow).and_then(|base| locate(base, &value)) {
                Some(included) => self.add_file(&included),
                None => self.values.push((key, value)),
            }
        }
    }

    pub fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.values.iter().filter(move |(own, _)| own == key).map(|(_, value)| value.as_str())
    }
}

/// Where a path in a value leads, if git would surely agree. A last link is kept, since git takes
/// the includes of a linked file from beside the link.
pub fn locate(base: &Path, value: &str) -> Option<PathBuf> {
    let is_odd = value.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER)
        || value.starts_with(['%', ':'])
        || (value.starts_with('~') && !value.starts_with("~/"));
    let path = Some(Path::new(value)).filter(|_| !is_odd)?;
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) => Some(resolve(base, folder).ok()?.join(name)),
        None => resolve(base, path).ok(),
    }
}

fn parse(text: &str) -> Option<Vec<(String, String)>> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let (mut rest, mut section, mut values) = (text.chars().peekable(), String::new(), Vec::new());
    while let Some(&next) = rest.peek() {
        match next {
            ' ' | '\t' | '\n' | '\r' => _ = rest.next(),
            '#' | ';' => _ = rest.find(|c| *c == '\n'),
            '[' => section = header(&mut rest)?,
            'a'..='z' | 'A'..='Z' => {
                let key = format!("{section}.{}", name(&mut rest, "-"));
                let value = match rest.next() {
                    None | Some('\n') => "true".to_owned(),
                    Some('=') => value(&mut rest)?,
                    Some(_) => return None,
                };
                values.push((key, value));
            }
            _ => return None,
        }
    }
    Some(values)
}

/// Also takes the blanks after it.
fn name(rest: &mut Peekable<Chars>, also: &str) -> String {
    let letters = || rest.next_if(|c| c.is_ascii_alphanumeric() || also.contains(*c));
    let name: String = std::iter::from_fn(letters).collect();
    while rest.next_if(|c| matches!(c, ' ' | '\t')).is_some() {}
    name.to_ascii_lowercase()
}

fn header(rest: &mut Peekable<Chars>) -> Option<String> {
    rest.next();
    let mut section = name(rest, "-.");
    if rest.next_if_eq(&'"').is_some() {
        section.push('.');
        loop {
            match rest.next()? {
                '"' => break,
                '\n' | '\0' => return None,
                '\\' => section.push(rest.next().filter(|c| *c != '\0')?),
                other => section.push(other),
            }
        }
    }
    rest.next_if_eq(&']').map(|_| section)
}

fn value(rest: &mut Peekable<Chars>) -> Option<String> {
    let (mut value, mut length, mut is_quoted) = (String::new(), 0, false);
    while let Some(next) = rest.next_if(|c| *c != '\n') {
        match next {
            ' ' | '\t' | '\r' if !is_quoted => {
                value.extend(Some(next).filter(|_| !value.is_empty()));
                continue;
            }
            '#' | ';' if !is_quoted => {
                rest.find(|c| *c == '\n');
                break;
            }
            '"' => is_quoted = !is_quoted,
            '\\' => match rest.next()? {
                '\n' => {}
                'n' => value.push('\n'),
                't' => value.push('\t'),
                'b' => value.push('\u{8}'),
                same @ ('"' | '\\') => value.push(same),
                _ => return None,
            },
            other => value.push(other),
        }
        length = value.len();
    }
    value.truncate(length);
    (!is_quoted).then_some(value)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn values_are_those_that_git_reads() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for text in [
            "[core]\n\tbare = false\n[remote \"Or\\\"igin\"]\n url = a b  # c\n",
            "\u{feff}[Core] FsMonitor=./x\r\n[a.B]\r\nflag\r\n",
            "[user]\nname = a\\\n[core] pager = b\n",
            "[user]\nname = a # b \\\n[core] pager = \" c ; \"d\\t\n",
            "# a \\\n[core][alias]x=!y\n;\n[b \"\"]c=\n",
            "[core]\rpager = a\r[b] c = d",
        ] {
            std::fs::write(&file, text).unwrap();
            let mut git = Command::new("git");
            git.args(["config", "--list", "--null", "--file"]).arg(file.path());
            let listed = String::from_utf8(git.output().unwrap().stdout).unwrap();
            let pair = |entry: &str| {
                let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
                (key.to_owned(), value.to_owned())
            };
            let expected: Vec<_> = listed.split_terminator('\0').map(pair).collect();
            // Older versions of git make a space of a CR inside a value.
            let spaced = |pairs: Vec<(String, String)>| -> Vec<_> {
                pairs.into_iter().map(|(key, value)| (key, value.replace('\r', " "))).collect()
            };
            assert_eq!(parse(text).map(spaced), Some(spaced(expected)), "{text:?}");
        }
        for text in ["[core", "[core]\npager = \"a\n", "[core]\npager x\n", "[core]\n1 = 2\n"] {
            assert_eq!(parse(text), None, "{text:?}");
        }
    }
}
