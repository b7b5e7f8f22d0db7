use std::ops::Range;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use tandem_media::notebook::is_notebook;
use tandem_media::pdf::page_range;
use tandem_policy::Effect;

use super::{Action, Context, Outcome, Tool};
use crate::page::Page;
use crate::workspace::media::{self, View};
use crate::workspace::{Content, File, Standing};
use crate::{count, symbols};

const SUGGESTIONS: usize = 3;
const LEAST_SIMILARITY: f64 = 0.7;

#[derive(Deserialize, JsonSchema)]
pub struct Read {
    file_path: String,
    offset: Option<usize>,
    limit: Option<usize>,
    pages: Option<String>,
}

impl Tool for Read {
    const NAME: &str = "Read";

    /// A notebook's cells count as seen at once, so reading one must not be thrown away.
    fn is_read_only(&self) -> bool {
        !is_notebook(self.file_path.as_ref())
    }

    async fn plan(self, cx: Context) -> Result<Action, String> {
        let target = cx.resolve(&self.file_path)?;
        Ok(Action::run([Effect::Read(target.clone())], async move {
            self.read(&cx, &target.real).await
        }))
    }
}

impl Read {
    async fn read(&self, cx: &Context, path: &Path) -> Result<Outcome, String> {
        let cannot = |cause| format!("Cannot read {}: {cause}.", cx.workspace().label(path));
        let content = cx.workspace().content(path).await;
        let outcome =
            |View { text, images, summary }| Outcome { images, ..Outcome::success(text, summary) };
        let (file, mut outcome) = match content.map_err(|error| cannot(error.to_string()))? {
            Content::Image(bytes) => return media::image(bytes).await.map(outcome).map_err(cannot),
            Content::Pdf(bytes) => {
                let view = media::pdf(&cx.turn, bytes, self.pages()?).await;
                return view.map(outcome).map_err(cannot);
            }
            Content::Text(file) if !file.exists() => return Err(missing(cx, path).await),
            Content::Text(file) => (file.clone(), self.lines(cx, file).await?),
            Content::Notebook(file) => match media::notebook(&cx.turn, &file, self.range()).await {
                Ok(view) => (file, outcome(view)),
                // As after a merge with conflicts, which only an edit of the text can repair.
                Err(cause) => {
                    let mut lines = self.lines(cx, file.clone()).await?;
                    lines.content += &format!("\n(Shown as text, not as cells: {cause}.)");
                    (file, lines)
                }
            },
        };
        if file.standing() == Some(Standing::Conflict) {
            outcome.content += "\n(This is the editor's unsaved text. The file on disk has changed too: the two conflict.)";
        }
        Ok(outcome)
    }

    /// Of lines, cells or pages, counted from 0.
    fn range(&self) -> Range<usize> {
        let start = self.offset.unwrap_or(1).saturating_sub(1);
        start..start.saturating_add(self.limit.filter(|limit| *limit > 0).unwrap_or(usize::MAX))
    }

    fn pages(&self) -> Result<Range<usize>, String> {
        match self.pages.as_deref().filter(|pages| !pages.is_empty()) {
            Some(pages) => page_range(pages)
                .ok_or_else(|| format!("pages must be like 3, 3-7 or 3-, not {pages}.")),
            None => Ok(self.range()),
        }
    }

    async fn lines(&self, cx: &Context, file: File) -> Result<Outcome, String> {
        let (start, limit) = (self.range().start, self.range().len());
        let page = Page::within(file.text(), Some(self.range()), cx.turn.largest_result() * 3 / 4);
        let mut content = match page.total {
            0 => "(The file is empty.)".to_owned(),
            total if start >= total => {
                return Err(format!(
                    "The offset is past the end: the file has {}.",
                    count(total, "line")
                ));
            }
            _ if cx.turn.session.seen.has_shown(&file, &page.lines) => {
                let (first, last) = (page.lines.start + 1, page.lines.end);
                let content = format!(
                    "Lines {first}-{last} of {} are unchanged since you read them.",
                    page.total
                );
                return Ok(Outcome::success(content, "unchanged"));
            }
            total if page.lines.end < total && page.lines.len() == limit => {
                format!("{}\n({total} lines in all.)", page.text)
            }
            _ => page.text.clone(),
        };
        if start == 0
            && page.lines.end < page.total.min(limit)
            && let Some(outline) = symbols::outline(&cx.turn.services, &file).await
        {
            content += &format!("\nOutline of the whole file:\n{outline}");
        }
        let summary = count(page.lines.len(), "line");
        Ok(Outcome {
            read: Some((file.path, file.version, page)),
            ..Outcome::success(content, summary)
        })
    }
}

/// Says that there is no such file, and names those of the project that were likely meant.
pub async fn missing(cx: &Context, path: &Path) -> String {
    let workspace = cx.workspace();
    let label = workspace.label(path);
    let root = workspace.roots().into_iter().find(|root| path.starts_with(root));
    let scope = cx.turn.services.scope(cx.turn.screen(), root.unwrap_or_else(|| cx.home()), None);
    let files = cx.turn.services.ports.search.files(scope).await.unwrap_or_default();
    let lower =
        |name: Option<&std::ffi::OsStr>| name.unwrap_or_default().to_string_lossy().to_lowercase();
    let (name, stem) = (lower(path.file_name()), lower(path.file_stem()));
    let score = |file: &Path| {
        let by_name = similarity(&name, &lower(file.file_name()));
        let by_name = if stem == lower(file.file_stem()) { by_name.max(0.9) } else { by_name };
        (by_name >= LEAST_SIMILARITY).then(|| {
            let other = workspace.label(file);
            (by_name + strsim::sorensen_dice(&label, &other) / 4.0, other)
        })
    };
    let mut near: Vec<_> = files.iter().filter_map(|file| score(file)).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    let near: Vec<_> = near.into_iter().take(SUGGESTIONS).map(|(_, name)| name).collect();
    match near.is_empty() {
        true => format!("{label} does not exist."),
        false => format!("{label} does not exist. Near names: {}", near.join(", ")),
    }
}

/// One measure forgives a typo, the other words in another order.
fn similarity(name: &str, other: &str) -> f64 {
    // Neither passes the share of letters in common, which is far quicker to rule a name out by.
    let mut unused: Vec<_> = name.chars().collect();
    let length = unused.len() + other.chars().count();
    let take = |letter| Some(unused.swap_remove(unused.iter().position(|one| *one == letter)?));
    let common = other.chars().filter_map(take).count();
    if ((2 * common) as f64) < LEAST_SIMILARITY * length as f64 {
        return 0.0;
    }
    strsim::normalized_damerau_levenshtein(name, other).max(strsim::sorensen_dice(name, other))
}
