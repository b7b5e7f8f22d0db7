use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use tandem_policy::Effect;
use tandem_text::{ChangeSet, Coordinates, LineBreaks, Rope, shorten};

use super::page::Page;
use super::{Action, Context, Outcome, Tool, read};
use crate::ports::language::{Fix, Found, Place, Query, Symbol};
use crate::workspace::{File, Proposal, Version};
use crate::{checks, count, symbols};

const ANSWER_LIMIT: Duration = Duration::from_secs(40);
const MOST_PLACES: usize = 100;
const MOST_SYMBOLS_READ: usize = 5;
const LONGEST_HOVER: usize = 4000;

/// Code intelligence. outline lists a file's symbols, read gives one symbol's source, and symbols
/// searches the project by name. rename changes every use, across files. quick_fixes lists the
/// fixes for a line; call it again with fix to apply one.
#[derive(Deserialize, JsonSchema)]
pub struct Lsp {
    operation: Operation,
    /// Optional for read, symbols and diagnostics
    file_path: Option<String>,
    /// A name as it stands in the code
    symbol: Option<String>,
    /// A line that has the symbol, from 1; by default its definition or first use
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
        let path = self.file_path.as_deref().map(|path| cx.resolve(path)).transpose()?;
        if self.is_read_only() {
            let effects = path.clone().map(Effect::Read);
            return Ok(Action::run(effects, async move { self.look(&cx, path.as_deref()).await }));
        }
        let path = path.filter(|path| cx.workspace().is_in_project(path));
        let path = path.ok_or("This operation needs a file_path inside the project.")?;
        let edits = self.edits(&cx, &path).await;
        Ok(Action::edit(&cx, path, edits))
    }
}

impl Lsp {
    async fn look(&self, cx: &Context, path: Option<&Path>) -> Result<Outcome, String> {
        let services = &cx.turn.services;
        let file = match path {
            Some(path) => Some(existing(cx, path).await?),
            None => None,
        };
        let text = match (self.operation, &file) {
            (Operation::Diagnostics, _) => checks::current(services, path).await,
            (Operation::Read, _) => return self.read(cx, file).await,
            (Operation::Symbols, _) => self.search(cx, file).await?,
            (_, None) => return Err("This operation needs file_path.".to_owned()),
            (Operation::Outline, Some(file)) => symbols::outline(services, file).await.ok_or(
                "This file has no outline: it has no symbols, or its language has no parser.",
            )?,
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
            None => symbols::in_project(services, name).await,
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
        let defined = symbols::in_project(services, name).await;
        let mut known = cx
            .turn
            .session
            .seen
            .paths()
            .into_iter()
            .chain(cx.workspace().buffers.all().into_iter().map(|b| b.path));
        let file = match (
            file.or(defined.first().map(|(file, _)| file.clone())),
            known.find(|p| services.ports.language_servers.may_check(p)),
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
        let place = |(file, symbol): (File, Symbol)| Place {
            path: file.path,
            line: symbol.line,
            name: None,
        };
        Ok(list_places(cx, defined.into_iter().map(place).collect()).await)
    }

    async fn edits(&self, cx: &Context, path: &Path) -> Result<Vec<Proposal>, String> {
        let file = existing(cx, path).await?;
        // The answer will be about the buffers as they are now, whatever is typed meanwhile.
        let buffers = cx.workspace().buffers.all();
        let Found::Fixes(fixes) = ask(cx, &file, self.query(cx, &file).await?).await? else {
            return Err("The language server gave no edit.".to_owned());
        };
        let number = self.fix.filter(|_| self.operation == Operation::QuickFixes).unwrap_or(1);
        let chosen = number.checked_sub(1).and_then(|index| fixes.into_iter().nth(index));
        let Fix { unit, edits, .. } =
            chosen.ok_or("The language server offers no such change there.")?;
        let mut proposals = Vec::new();
        for (path, edits) in edits {
            let mut file = cx.read(&path).await?;
            if let Some(buffer) =
                buffers.iter().find(|buffer| buffer.path == path && file.version.is_of_buffer())
            {
                file.version = Version::of(buffer);
            }
            let changes =
                change_set(file.text(), Coordinates { unit, breaks: LineBreaks::Any }, edits)?;
            proposals.extend((!changes.is_empty()).then(|| Proposal::new(file, changes)));
        }
        Some(proposals).filter(|all| !all.is_empty()).ok_or("Nothing would change.".to_owned())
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

    /// The offset of the symbol's name. Models miscount lines, so a question takes the nearest use.
    async fn locate(&self, cx: &Context, file: &File) -> Result<usize, String> {
        let (symbol, text) = (self.symbol()?, file.text());
        let name = symbols::bare(symbol);
        let wanted = match self.line {
            Some(line) => line.saturating_sub(1),
            None => symbols::in_file(&cx.turn.services, file, symbol)
                .await
                .first()
                .map_or(0, |s| s.line),
        };
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let (mut uses, mut start) = (Vec::new(), 0);
        for (number, line) in text.split_inclusive('\n').enumerate() {
            let whole = line.match_indices(name).map(|(at, _)| at);
            let whole = whole.filter(|&at| {
                !line[..at].ends_with(is_word) && !line[at + name.len()..].starts_with(is_word)
            });
            // `a.b` on a line with several `b` means the one after `a.`.
            uses.extend(whole.map(|at| {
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

    fn symbol(&self) -> Result<&str, String> {
        self.symbol.as_deref().map(str::trim).ok_or("This operation needs symbol.".to_owned())
    }
}

async fn existing(cx: &Context, path: &Path) -> Result<File, String> {
    match cx.read(path).await? {
        file if file.exists() => Ok(file),
        _ => Err(read::missing(cx, path).await),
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

/// With each place's line, where the model may read the file.
async fn list_places(cx: &Context, mut places: Vec<Place>) -> String {
    places.dedup();
    let policy = cx.turn.services.policy(&cx.turn.session);
    let (mut files, mut lines) = (BTreeMap::<PathBuf, Option<File>>::new(), Vec::new());
    for Place { path, line, name } in places.iter().take(MOST_PLACES) {
        if !files.contains_key(path) && policy.allows(&Effect::Read(path.clone())) {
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

fn change_set(
    text: &str,
    coordinates: Coordinates,
    edits: Vec<(std::ops::Range<tandem_text::Position>, String)>,
) -> Result<ChangeSet, String> {
    let rope = Rope::from_str(text);
    let offsets = |(range, new): (std::ops::Range<_>, String)| {
        (coordinates.offset(&rope, range.start)..coordinates.offset(&rope, range.end), new)
    };
    let mut edits: Vec<_> = edits.into_iter().map(offsets).collect();
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut changes = ChangeSet::default();
    for (range, new) in edits {
        if range.start > range.end || range.start < changes.span().end {
            return Err("The language server's edits overlap, so none was made.".to_owned());
        }
        changes.push(range, &new);
    }
    // Servers may send whole files, and their own line endings.
    Ok(tandem_text::matching::rewrite(text, &changes.apply(text)))
}
