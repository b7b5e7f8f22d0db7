//! One skill, as its file defines it.

use std::fmt;
use std::path::{Path, PathBuf};

use tandem_policy::{Rank, Source};

use super::Variables;
use super::folders::{Home, Place};
use super::powers::Powers;
use super::template::{self, Piece};
use crate::front_matter::{self, FrontMatter, letters};
use crate::prompt::globs::Globs;

const LONGEST_DESCRIPTION: usize = 250;

pub struct Skill {
    pub place: Place,
    /// On one line, with `when_to_use`.
    pub description: String,
    pub hint: String,
    pub argument_names: Vec<String>,
    pub is_for_model: bool,
    pub is_for_person: bool,
    /// The kind of agent that it runs in. `None` if it runs in the conversation.
    pub fork: Option<String>,
    pub powers: Powers,
    pub variables: Variables,
    pub body: Vec<Piece>,
    /// The first slip that it loads in spite of.
    pub warning: Option<Fault>,
    paths: Option<Globs>,
}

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

impl Skill {
    /// Whatever may have lost a restriction is an error. `text` has plain line feeds.
    pub fn parse(
        place: Place,
        text: &str,
        variables: Variables,
        root: &Path,
    ) -> Result<Self, Fault> {
        let (fields, body) = Fields::of(text)?;
        let field = |key| fields.values.text(key);
        let first_line = body.lines().map(|line| line.trim_start_matches('#').trim());
        let first_line = first_line.map(str::to_owned).find(|line| !line.is_empty());
        let Some(about) = field("description").or(first_line) else {
            return Err(Fault { line: 1, cause: "it holds no instructions".into() });
        };
        let body = template::pieces(if body.trim().is_empty() { &about } else { body.trim() });
        let fork = match field("context").map(|word| word.to_lowercase()).as_deref() {
            Some("fork") => Some(field("agent").unwrap_or("general-purpose".to_owned())),
            None | Some("inline") => None,
            Some(other) => return Err(fields.fault("context", format!("{other} is not fork"))),
        };
        let source =
            Source { rank: Rank::Skill, file: Some(place.file.clone()), anchor: root.into() };
        let (powers, warning) = Powers::read(&fields, &source, &variables, fork.is_some())?;
        let about = format!("{about} {}", field("when_to_use").unwrap_or_default());
        let skill = Self {
            description: on_one_line(&about),
            hint: on_one_line(&field("argument-hint").unwrap_or_default()),
            argument_names: fields.words("arguments"),
            is_for_model: !fields.flag("disable-model-invocation")?.unwrap_or(false),
            is_for_person: fields.flag("user-invocable")?.unwrap_or(true),
            paths: fields.globs("paths")?,
            place,
            fork,
            powers,
            variables,
            body,
            warning,
        };
        match field("shell").filter(|shell| !shell.eq_ignore_ascii_case("bash")) {
            Some(shell) if skill.commands().next().is_some() => {
                Err(fields.fault("shell", format!("commands run in bash, not in {shell}")))
            }
            _ => Ok(skill),
        }
    }

    pub fn name(&self) -> &str {
        &self.place.name
    }

    pub fn commands(&self) -> impl Iterator<Item = &str> {
        self.body.iter().filter(|piece| piece.is_command).map(|piece| piece.text.as_str())
    }

    /// Whether `paths` lets the model see it.
    pub fn is_relevant<'a>(
        &self,
        roots: &[PathBuf],
        touched: impl IntoIterator<Item = &'a PathBuf>,
    ) -> bool {
        let Some(globs) = &self.paths else { return true };
        let bases = match &self.place.home {
            Home::Project(folder) => std::slice::from_ref(folder),
            _ => roots,
        };
        touched.into_iter().any(|file| {
            let mut inside = bases.iter().filter_map(|base| file.strip_prefix(base).ok());
            inside.any(|inside| globs.matches(inside))
        })
    }
}

impl<'a> Fields<'a> {
    /// With the body of the file.
    pub fn of(file: &'a str) -> Result<(Self, &'a str), Fault> {
        let (values, body) = front_matter::split(file);
        let mut start = body.lines().map(str::trim).filter(|line| !line.is_empty());
        let is_field = |line: &str| line.split_once(':').is_some_and(|(key, _)| !key.contains(' '));
        if values == FrontMatter::default()
            && start.next() == Some("---")
            && start.next().is_some_and(is_field)
        {
            let cause = "the front matter has no closing ---, or its first key is not a name";
            return Err(Fault { line: 1, cause: cause.into() });
        }
        Ok((Self { values, file }, body))
    }

    pub fn fault(&self, key: &str, cause: impl fmt::Display) -> Fault {
        let is_its =
            |line: &str| line.split_once(':').is_some_and(|(own, _)| letters(own) == letters(key));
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
            (None, Some("1")) => Ok(Some(true)),
            (None, Some("0")) => Ok(Some(false)),
            (None, Some(other)) => Err(self.fault(key, format!("{other} is not true or false"))),
            (flag, _) => Ok(flag),
        }
    }

    fn globs(&self, key: &str) -> Result<Option<Globs>, Fault> {
        let written = self.values.list(key);
        let (globs, faults) = Globs::new(&written);
        match faults.first() {
            Some(fault) => Err(self.fault(key, fault)),
            None => Ok((!written.is_empty()).then_some(globs)),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.line, self.cause.trim_end_matches('.'))
    }
}

fn on_one_line(text: &str) -> String {
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    match line.chars().count() > LONGEST_DESCRIPTION {
        true => line.chars().take(LONGEST_DESCRIPTION - 1).chain(['…']).collect(),
        false => line,
    }
}
