mod edits;
mod places;
mod rename;

use std::path::Path;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use tandem_policy::Effect;
use tandem_text::shorten;

use super::{Action, Context, Outcome, Tool};
use crate::page::Page;
use crate::ports::language::{Found, Query, Symbol};
use crate::workspace::File;
use crate::{checks, count, symbols, worktree};
use places::{list_definitions, list_places};

const ANSWER_LIMIT: Duration = Duration::from_secs(40);
const MOST_SYMBOLS_READ: usize = 5;
const LONGEST_HOVER: usize = 4000;

#[derive(Deserialize, JsonSchema)]
pub struct Lsp {
    operation: Operation,
    file_path: Option<String>,
    symbol: Option<String>,
    line: Option<usize>,
    new_name: Option<String>,
    fix: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Operation {
    Outline,
    Read,
    Symbols,
    Definition,
    References,
    Hover,
    Callers,
    Callees,
    Diagnostics,
    QuickFixes,
    Rename,
}

impl Tool for Lsp {
    const NAME: &str = "LSP";

    fn is_read_only(&self) -> bool {
        self.operation != Operation::Rename
            && !(self.operation == Operation::QuickFixes && self.fix.is_some())
    }

    async fn plan(self, cx: Context) -> Result<Action, String> {
        let mut mentions = None;
        let path = match &self.file_path {
            Some(path) => Some(cx.resolve(path)?),
            None if self.is_about_a_definition() => match self.defining_file(&cx).await {
                Ok((path, found)) => {
                    mentions = Some(found);
                    Some(path.into())
                }
                // It quotes files, so it waits for leave to use the tool.
                Err(advice) => return Ok(Action::run([], async { Err(advice) })),
            },
            None => None,
        };
        if self.is_read_only() {
            let effects = path.clone().map(Effect::Read);
            return Ok(Action::run(effects, async move {
                self.look(&cx, path.as_ref().map(|path| &*path.real)).await
            }));
        }
        let path = path.filter(|path| worktree::is_at_hand(&cx.turn, &path.real));
        let path = path.ok_or("This operation needs a file_path inside the project.")?;
        let edits = match self.operation {
            Operation::Rename => self.rename(&cx, &path.real, mentions).await,
            _ => self.edits(&cx, &path.real).await,
        };
        Ok(Action::edit(&cx, path, edits))
    }
}

impl Lsp {
    /// A line means nothing without its file.
    fn is_about_a_definition(&self) -> bool {
        use Operation::{Callees, Callers, Definition, Hover, References, Rename};
        matches!(self.operation, Definition | References | Hover | Callers | Callees | Rename)
            && self.line.is_none()
    }

    async fn look(&self, cx: &Context, path: Option<&Path>) -> Result<Outcome, String> {
        let services = &cx.turn.services;
        let file = match path {
            Some(path) => Some(cx.existing(path).await?),
            None => None,
        };
        let text = match (self.operation, &file) {
            (Operation::Diagnostics, _) => checks::current(&cx.turn, path).await,
            (Operation::Read, _) => return self.read(cx, file).await,
            (Operation::Symbols, _) => self.search(cx, file).await?,
            (_, None) => return Err("This operation needs file_path.".to_owned()),
            (Operation::Outline, Some(file)) => symbols::outline(services, file).await.ok_or(
                "This file has no outline: it has no symbols, or its language has no parser.",
            )?,
            (Operation::Hover, Some(file)) if self.is_defined_out_of_sight(cx, file).await => {
                return Err("It is defined in a file that may not be read.".to_owned());
            }
            (_, Some(file)) => match ask(cx, file, self.query(cx, file).await?).await? {
                Found::Places(places) => list_places(cx, places).await,
                Found::Text(text) if text.trim().is_empty() => {
                    "Nothing is known about it.".to_owned()
                }
                Found::Text(text) => shorten(text.trim(), LONGEST_HOVER),
                Found::Fixes(fixes) if fixes.is_empty() => {
                    "No quick fixes for that line.".to_owned()
                }
                Found::Fixes(fixes) => {
                    let numbered = fixes
                        .iter()
                        .zip(1..)
                        .map(|(fix, number)| format!("{number}. {}", fix.title));
                    numbered.collect::<Vec<_>>().join("\n")
                }
            },
        };
        let summary = match text.lines().count() {
            1 => shorten(&text, 100),
            lines => count(lines, "line"),
        };
        Ok(Outcome::success(text, summary))
    }

    async fn read(&self, cx: &Context, file: Option<File>) -> Result<Outcome, String> {
        let (services, name) = (&cx.turn.services, self.symbol()?);
        let mut found: Vec<(File, Symbol)> = match file {
            Some(file) => symbols::in_file(services, &file, name)
                .await
                .into_iter()
                .map(|s| (file.clone(), s))
                .collect(),
            None => self.definitions(cx).await?,
        };
        if let Some(line) = self.line.filter(|_| found.len() > 1) {
            found.sort_by_key(|(_, symbol)| (symbol.line + 1).abs_diff(line));
            found.truncate(1);
        }
        let show = |(file, symbol): &(File, Symbol)| {
            format!(
                "{}\n{}",
                cx.workspace().label(&file.path),
                Page::of(file.text(), Some(symbol.lines.clone())).text
            )
        };
        let mut parts: Vec<_> = found.iter().take(MOST_SYMBOLS_READ).map(show).collect();
        parts.extend(
            (found.len() > parts.len())
                .then(|| format!("({} in all. Give file_path and line.)", found.len())),
        );
        let (file, symbol) = found
            .first()
            .ok_or(format!("No definition of {name} was found. Try outline or Grep."))?;
        let page = Page::of(file.text(), Some(symbol.lines.clone()));
        let read = Some((file.path.clone(), file.version.clone(), page));
        Ok(Outcome { read, ..Outcome::success(parts.join("\n"), count(found.len(), "definition")) })
    }

    /// By a language server if one is at hand, which also finds parts of names, else by parsers.
    async fn search(&self, cx: &Context, file: Option<File>) -> Result<String, String> {
        let (services, name) = (&cx.turn.services, self.symbol()?);
        let defined = self.definitions(cx).await?;
        let mut known = cx
            .turn
            .session
            .seen
            .paths()
            .into_iter()
            .chain(cx.workspace().buffers.all().into_iter().map(|b| b.path));
        let file = match (
            file.or(defined.first().map(|(file, _)| file.clone())),
            known.find(|p| {
                worktree::is_at_hand(&cx.turn, p) && services.ports.language_servers.may_check(p)
            }),
        ) {
            (None, Some(path)) => cx.read(&path).await.ok(),
            (file, _) => file,
        };
        if let Some(file) = file
            && let Ok(Found::Places(places)) =
                ask(cx, &file, Query::WorkspaceSymbols(name.to_owned())).await
            && !places.is_empty()
        {
            return Ok(list_places(cx, places).await);
        }
        Ok(list_definitions(cx, defined).await)
    }

    async fn query(&self, cx: &Context, file: &File) -> Result<Query, String> {
        if self.operation == Operation::QuickFixes {
            return Ok(Query::QuickFixes(
                self.line.ok_or("quick_fixes needs line.")?.saturating_sub(1),
            ));
        }
        let at = self.locate(cx, file).await?;
        Ok(match self.operation {
            Operation::References => Query::References(at),
            Operation::Hover => Query::Hover(at),
            Operation::Callers => Query::Callers(at),
            Operation::Callees => Query::Callees(at),
            Operation::Rename => {
                Query::Rename(at, self.new_name.clone().ok_or("rename needs new_name.")?)
            }
            _ => Query::Definition(at),
        })
    }

    fn symbol(&self) -> Result<&str, String> {
        self.symbol.as_deref().map(str::trim).ok_or("This operation needs symbol.".to_owned())
    }
}

async fn ask(cx: &Context, file: &File, query: Query) -> Result<Found, String> {
    let services = &cx.turn.services;
    checks::sync(services, std::slice::from_ref(&file.path), Vec::new()).await;
    let source = file.source();
    let answer =
        tokio::time::timeout(ANSWER_LIMIT, services.ports.language_servers.ask(&source, query));
    answer.await.map_err(|_| "The language server is not ready. Try again later, or use Grep.")?
}
