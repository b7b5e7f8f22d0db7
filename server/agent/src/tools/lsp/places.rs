//! From a symbol's name to its place, and from places to lines for the model.

use std::collections::BTreeMap;
use std::path::PathBuf;

use tandem_text::shorten;

use super::{Lsp, Operation, ask};
use crate::ports::language::{Found, Place, Query, Symbol};
use crate::symbols;
use crate::tools::Context;
use crate::workspace::File;

const MOST_PLACES: usize = 100;

impl Lsp {
    /// The file of the symbol's one definition, for a call that names no file, and the
    /// [`Self::mentions`] that it was found among.
    pub(super) async fn defining_file(
        &self,
        cx: &Context,
    ) -> Result<(PathBuf, Vec<PathBuf>), String> {
        let (name, paths) = (self.symbol()?, self.mentions(cx).await?);
        let defined = symbols::in_files(&cx.turn.services, &paths, name).await;
        match &defined[..] {
            [(file, _)] if paths.len() <= symbols::MOST_FILES_PARSED => {
                Ok((file.path.clone(), paths))
            }
            [] | [_] => Err(format!("Give a file_path that has {name}.")),
            _ => Err(format!("Give file_path and line:\n{}", list_definitions(cx, defined).await)),
        }
    }

    pub(super) async fn definitions(&self, cx: &Context) -> Result<Vec<(File, Symbol)>, String> {
        Ok(symbols::in_files(&cx.turn.services, &self.mentions(cx).await?, self.symbol()?).await)
    }

    /// The files that hold the symbol's name.
    pub(super) async fn mentions(&self, cx: &Context) -> Result<Vec<PathBuf>, String> {
        let roots = cx.places(None)?.into_iter().map(|root| root.real).collect();
        Ok(symbols::mentioning(&cx.turn.services, cx.turn.screen(), roots, self.symbol()?).await)
    }

    /// A hover quotes the definition.
    pub(super) async fn is_defined_out_of_sight(&self, cx: &Context, file: &File) -> bool {
        let Ok(at) = self.locate(cx, file).await else { return false };
        let Ok(Found::Places(places)) = ask(cx, file, Query::Definition(at)).await else {
            return false;
        };
        let screen = cx.turn.screen();
        places.iter().any(|place| place.path != file.path && screen.hides(&place.path))
    }

    /// The offset of the symbol's name. Models miscount lines, so a question takes the nearest use.
    pub(super) async fn locate(&self, cx: &Context, file: &File) -> Result<usize, String> {
        let (symbol, text) = (self.symbol()?, file.text());
        let name = symbols::bare(symbol);
        let wanted = match self.line {
            Some(line) => line.saturating_sub(1),
            None => symbols::in_file(&cx.turn.services, file, symbol)
                .await
                .first()
                .map_or(0, |s| s.line),
        };
        let (mut uses, mut start) = (Vec::new(), 0);
        for (number, line) in text.split_inclusive('\n').enumerate() {
            // `a.b` on a line with several `b` means the one after `a.`.
            uses.extend(symbols::whole_words(line, name).map(|at| {
                (
                    number.abs_diff(wanted),
                    !line[..at + name.len()].ends_with(symbol),
                    number,
                    start + at,
                )
            }));
            start += line.len();
        }
        match uses.into_iter().min().filter(|_| !name.is_empty()) {
            None => Err(format!("{name} is not in {}.", cx.workspace().label(&file.path))),
            Some((1.., _, nearest, _))
                if self.operation == Operation::Rename && self.line.is_some() =>
            {
                Err(format!("{name} is not on that line. The nearest is line {}.", nearest + 1))
            }
            Some((.., offset)) => Ok(offset),
        }
    }
}

pub async fn list_definitions(cx: &Context, defined: Vec<(File, Symbol)>) -> String {
    let place =
        |(file, symbol): (File, Symbol)| Place { path: file.path, line: symbol.line, name: None };
    list_places(cx, defined.into_iter().map(place).collect()).await
}

/// With each place's line, where the model may read the file.
pub async fn list_places(cx: &Context, mut places: Vec<Place>) -> String {
    places.dedup();
    let policy = cx.turn.policy();
    let screen = policy.screen();
    places.retain(|place| !screen.hides(&place.path));
    let (mut files, mut lines) = (BTreeMap::<PathBuf, Option<File>>::new(), Vec::new());
    for Place { path, line, name } in places.iter().take(MOST_PLACES) {
        if !files.contains_key(path) && policy.may_read(path) {
            files.insert(path.clone(), cx.read(path).await.ok());
        }
        let text = files
            .get(path)
            .and_then(|file| file.as_ref()?.text().lines().nth(*line))
            .unwrap_or_default();
        let name =
            name.as_ref().filter(|name| !text.contains(*name)).map(|name| format!(" (in {name})"));
        let (label, text) = (cx.workspace().label(path), shorten(text.trim(), 200));
        lines.push(
            format!("{label}:{}: {text}{}", line + 1, name.unwrap_or_default())
                .trim_end()
                .to_owned(),
        );
    }
    match places.len() {
        0 => lines.push("None found.".to_owned()),
        1..=MOST_PLACES => {}
        all => lines.push(format!("({} more)", all - MOST_PLACES)),
    }
    lines.join("\n")
}
