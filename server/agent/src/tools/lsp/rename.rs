//! A rename that says what it left, so that the model need not search for it.

use std::path::{Path, PathBuf};

use tandem_text::shorten;

use super::Lsp;
use crate::tools::Context;
use crate::workspace::Proposal;
use crate::{checks, count, symbols};

const MOST_OPENED: usize = 30;
const MOST_READ: usize = 200;
const MOST_LISTED: usize = 20;

impl Lsp {
    /// `known` are the files that hold the name, if they have been searched for already.
    pub(super) async fn rename(
        &self,
        cx: &Context,
        path: &Path,
        known: Option<Vec<PathBuf>>,
    ) -> Result<Vec<Proposal>, String> {
        let services = &cx.turn.services;
        let mut mentions = match known {
            Some(mentions) => mentions,
            None => self.mentions(cx).await?,
        };
        if let Some(folder) = services.additional_folder_of(path) {
            // It may enclose the project.
            mentions.retain(|other| !other.starts_with(&folder));
            let there =
                symbols::mentioning(services, cx.turn.screen(), vec![folder], self.symbol()?);
            mentions.extend(there.await);
        }
        // Without a project file, a server knows only the files that it was given.
        let mut code = mentions.clone();
        code.retain(|path| services.ports.language_servers.may_check(path));
        if code.len() <= MOST_OPENED {
            checks::sync(services, &code, Vec::new()).await;
        }
        let mut edits = self.edits(cx, path).await?;
        let remark = leftovers(cx, symbols::bare(self.symbol()?), &mentions, &edits).await;
        if let Some(last) = edits.last_mut().filter(|_| !mentions.is_empty()) {
            last.remark = remark;
        }
        Ok(edits)
    }
}

/// The lines that will still hold `name` after the edits.
async fn leftovers(cx: &Context, name: &str, paths: &[PathBuf], edits: &[Proposal]) -> String {
    if paths.len() > MOST_READ {
        return format!("\n{name} stood in {} files. Grep for what is left.", paths.len());
    }
    let mut lines = Vec::new();
    for path in paths {
        let text = match edits.iter().find(|edit| edit.file.path == *path) {
            Some(edit) => edit.changes.apply(edit.file.text()),
            None => cx.read(path).await.map(|file| file.text().to_owned()).unwrap_or_default(),
        };
        let label = cx.workspace().label(path);
        for (line, number) in text.lines().zip(1..) {
            if symbols::whole_words(line, name).next().is_some() {
                lines.push(format!("{label}:{number}: {}", shorten(line.trim(), 200)));
            }
        }
    }
    match lines.len() {
        0 => format!("\nGrep finds {name} nowhere now."),
        all => {
            lines.truncate(MOST_LISTED);
            lines.extend((all > MOST_LISTED).then(|| format!("({} more)", all - MOST_LISTED)));
            format!("\n{name} still stands on {}:\n{}", count(all, "line"), lines.join("\n"))
        }
    }
}
