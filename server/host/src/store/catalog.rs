//! Small files beside a log, derived from it, so that listing and searching need not read it.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tandem_agent::conversation::{Record, title_of};
use tandem_agent::format;
use tandem_agent::ports::Listed;

use super::log::{LOG_NAME, lines};
use super::modified_ms;
use crate::places::create_private;
use crate::platform::private_file;

const TITLE: &str = "title";
const PROMPTS: &str = "prompts";
/// In bytes. What follows is most likely pasted.
const LONGEST_PROMPT: usize = 4000;

pub fn note(folder: &Path, record: &Record) -> io::Result<()> {
    match record {
        Record::Title { text } => create_private(&folder.join(TITLE))?.write_all(text.as_bytes()),
        Record::User { text, .. } => {
            let line = text[..text.floor_char_boundary(LONGEST_PROMPT)].replace(['\r', '\n'], " ");
            let mut file = private_file().append(true).create(true).open(folder.join(PROMPTS))?;
            file.write_all((line + "\n").as_bytes())
        }
        _ => Ok(()),
    }
}

pub fn copy(from: &Path, to: &Path) {
    for name in [TITLE, PROMPTS] {
        let _ = fs::copy(from.join(name), to.join(name));
    }
}

/// `None` if nothing was ever asked.
pub fn describe(folder: &Path) -> Option<Listed> {
    let (id, log) = (folder.file_name()?.to_str()?.to_owned(), folder.join(LOG_NAME));
    let used_ms = modified_ms(&fs::metadata(&log).ok()?);
    let named = fs::read_to_string(folder.join(TITLE)).ok().filter(|title| !title.is_empty());
    Some(Listed { id, title: title_of(&named.or_else(|| first_prompt(&log))?), used_ms })
}

pub fn prompts(folder: &Path) -> String {
    match fs::read(folder.join(PROMPTS)) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(_) => first_prompt(&folder.join(LOG_NAME)).unwrap_or_default(),
    }
}

/// `None` if nothing was ever asked. A newer format is listed, so that it is refused and not
/// silently passed over.
fn first_prompt(path: &Path) -> Option<String> {
    let mut lines = lines(path).ok()?.map_while(Result::ok).peekable();
    if let Err(newer) = format::check(lines.peek()?) {
        return Some(format!("({newer})"));
    }
    lines.find_map(|line| match serde_json::from_slice(&line) {
        Ok(Record::User { text, .. }) => Some(text),
        _ => None,
    })
}
