//! Adds allow rules or a model to a settings file, and changes nothing else in it.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;

use jsonc_parser::cst::{CstObject, CstRootNode};
use tandem_text::Stored;

use super::document::SYNTAX;
use crate::disk::{self, Journal};

pub fn add_rules(path: &Path, rules: &[String], journal: &Journal) -> io::Result<()> {
    change(path, journal, |settings| {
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
        Ok(())
    })
}

pub fn set_model(path: &Path, name: &str, journal: &Journal) -> io::Result<()> {
    change(path, journal, |settings| {
        match settings.get("model") {
            Some(model) => model.set_value(name.into()),
            None => _ = settings.append("model", name.into()),
        }
        Ok(())
    })
}

/// `path` is real, so that a link to it stays one.
fn change(
    path: &Path,
    journal: &Journal,
    edit: impl FnOnce(CstObject) -> io::Result<()>,
) -> io::Result<()> {
    let bytes = disk::read(path)?.unwrap_or_else(|| b"{}\n".into());
    let stored = Stored::decode(bytes).map_err(io::Error::other)?;
    let tree = CstRootNode::parse(stored.text(), &SYNTAX).map_err(io::Error::other)?;
    edit(tree.object_value_or_create().ok_or_else(|| io::Error::other("it is not an object"))?)?;
    disk::write(path, &stored.encode(&tree.to_string()).map_err(io::Error::other)?, journal)
}

/// With a `.gitignore` beside it, which also holds in a repository that is made later.
pub fn keep_out_of_git(file: &Path) -> io::Result<()> {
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
