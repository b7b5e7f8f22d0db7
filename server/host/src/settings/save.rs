//! Changes one thing in one of Tandem's own settings files, and nothing else in it.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstObject, CstRootNode};
use tandem_policy::Rank;
use tandem_text::Stored;

use super::document::SYNTAX;
use super::origin::{Origin, real};
use super::state::State;
use crate::disk::{self, Journal};
use crate::places::create_private;

pub fn add_rules(settings: CstObject, rules: &[String]) -> io::Result<bool> {
    let allow = (settings.object_value_or_create("permissions"))
        .and_then(|permissions| permissions.array_value_or_create("allow"))
        .ok_or_else(|| io::Error::other("permissions.allow is not a list"))?;
    if allow.elements().is_empty() {
        allow.ensure_multiline();
    }
    for rule in rules {
        let mut present = allow.elements().into_iter().filter_map(|rule| rule.as_string_lit());
        if !present.any(|old| old.decoded_value().is_ok_and(|old| old == *rule)) {
            allow.append(rule.into());
        }
    }
    Ok(true)
}

pub fn set_model(settings: CstObject, name: &str) -> io::Result<bool> {
    match settings.get("model") {
        Some(model) => model.set_value(name.into()),
        None => _ = settings.append("model", name.into()),
    }
    Ok(true)
}

/// Returns the file, unless `edit` says that it changed nothing. A link to the file stays one.
pub fn change(
    state: &State,
    rank: Rank,
    journal: &Journal,
    edit: impl FnOnce(CstObject) -> io::Result<bool>,
) -> Result<Option<PathBuf>, String> {
    let file = state.own_origin(rank).and_then(Origin::file);
    let file = file.ok_or_else(|| format!("Tandem has no file of {rank} settings."))?;
    let target = real(file);
    let rewrite = || {
        if rank != Rank::User && !target.starts_with(&state.root) && !state.ledger.is_granted() {
            return Err(io::Error::other("it leads out of the project, which is not trusted"));
        }
        let _claim = journal.claim(&target)?;
        let bytes = disk::read(&target)?;
        let is_new = bytes.is_none();
        let stored = Stored::decode(bytes.unwrap_or_else(|| b"{}\n".into()));
        let stored = stored.map_err(io::Error::other)?;
        let tree = CstRootNode::parse(stored.text(), &SYNTAX).map_err(io::Error::other)?;
        let settings = tree.object_value_or_create();
        if !edit(settings.ok_or_else(|| io::Error::other("it is not an object"))?)? {
            return Ok(None);
        }
        // It may come to hold a key.
        if is_new && rank != Rank::Project {
            create_private(&target)?;
        }
        let bytes = stored.encode(&tree.to_string()).map_err(io::Error::other)?;
        disk::write(&target, &bytes, journal)
            .inspect_err(|_| _ = is_new.then(|| std::fs::remove_file(&target)))?;
        if rank == Rank::Local {
            keep_out_of_git(file)?;
        }
        Ok(Some(file.to_owned()))
    };
    rewrite().map_err(|cause| format!("{}: {cause}", file.display()))
}

/// With a `.gitignore` beside it, which also holds in a repository that is made later.
fn keep_out_of_git(file: &Path) -> io::Result<()> {
    let (list, name) = (file.with_file_name(".gitignore"), file.file_name().unwrap_or_default());
    let name = name.to_string_lossy();
    // Git does not follow a link there.
    if list.is_symlink() {
        return Ok(());
    }
    let addition = match disk::read(&list)?.as_deref().map(String::from_utf8_lossy) {
        None => format!(".gitignore\n{name}\n"),
        Some(old) if old.lines().any(|line| line.trim_start_matches('/') == name) => return Ok(()),
        Some(old) if old.is_empty() || old.ends_with('\n') => format!("{name}\n"),
        Some(_) => format!("\n{name}\n"),
    };
    OpenOptions::new().append(true).create(true).open(list)?.write_all(addition.as_bytes())
}
