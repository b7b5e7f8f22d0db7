//! The front matter of a skill or an agent, where a slip is an error with a line number.

use std::fmt;

use crate::front_matter::{self, FrontMatter, MISPLACED, letters};

/// Shown as `LINE: CAUSE`.
pub struct Fault {
    line: usize,
    cause: String,
}

/// The front matter, with a way to say where it is wrong.
pub struct Fields<'a> {
    pub values: FrontMatter,
    file: &'a str,
}

impl<'a> Fields<'a> {
    /// With the body of the file.
    pub fn of(file: &'a str) -> Result<(Self, &'a str), Fault> {
        let (values, body) = front_matter::split(file);
        if values == FrontMatter::default() && front_matter::is_misplaced(body) {
            return Err(Fault::of_file(MISPLACED));
        }
        Ok((Self { values, file }, body))
    }

    pub fn fault(&self, key: &str, cause: impl fmt::Display) -> Fault {
        let is_its = |line: &str| {
            line.split_once([':', '：']).is_some_and(|(own, _)| letters(own) == letters(key))
        };
        let line = self.file.lines().position(is_its).unwrap_or(0) + 1;
        Fault { line, cause: format!("{key}: {cause}") }
    }

    /// A list whose items may also be parted by spaces, as in `Read Bash(git add *)`.
    pub fn words(&self, key: &str) -> Vec<String> {
        let mut words = Vec::new();
        for item in self.values.list(key) {
            let mut depth = 0_usize;
            let is_gap = |c: char| {
                depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
                depth == 0 && (c.is_whitespace() || c == ',')
            };
            words.extend(item.split(is_gap).filter(|word| !word.is_empty()).map(str::to_owned));
        }
        words
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>, Fault> {
        match (self.values.flag(key), self.values.text(key).as_deref()) {
            (None, Some(other)) => Err(self.fault(key, format!("{other} is not true or false"))),
            (flag, _) => Ok(flag),
        }
    }
}

impl Fault {
    pub fn of_file(cause: &str) -> Self {
        Self { line: 1, cause: cause.into() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.line, self.cause.trim_end_matches('.'))
    }
}
