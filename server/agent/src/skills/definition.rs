//! One skill, as its file defines it.

use std::path::{Path, PathBuf};

use tandem_policy::{Rank, Source};

use super::Variables;
use super::fields::{Fault, Fields};
use super::folders::{Home, Place};
use super::powers::Powers;
use super::template::{self, Piece};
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
            return Err(Fault::of_file("it holds no instructions"));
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
            description: short_line(&about),
            hint: short_line(&field("argument-hint").unwrap_or_default()),
            argument_names: fields.words("arguments"),
            is_for_model: !fields.flag("disable-model-invocation")?.unwrap_or(false),
            is_for_person: fields.flag("user-invocable")?.unwrap_or(true),
            paths: globs(&fields, "paths")?,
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

fn globs(fields: &Fields, key: &str) -> Result<Option<Globs>, Fault> {
    let written = fields.values.list(key);
    let (globs, faults) = Globs::new(&written);
    match faults.first() {
        Some(fault) => Err(fields.fault(key, fault)),
        None => Ok((!written.is_empty()).then_some(globs)),
    }
}

fn short_line(text: &str) -> String {
    let line = tandem_text::on_one_line(text);
    match line.chars().count() > LONGEST_DESCRIPTION {
        true => line.chars().take(LONGEST_DESCRIPTION - 1).chain(['…']).collect(),
        false => line,
    }
}
