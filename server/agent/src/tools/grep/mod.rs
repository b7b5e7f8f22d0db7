mod functions;

use std::fmt::Write;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use tandem_policy::Effect;

use super::{Action, Context, Outcome, Tool};
use crate::count;
use crate::ports::{FileMatches, Pattern};

const MOST_LINES: usize = 250;
const MOST_BYTES: usize = 20_000;
const MOST_CONTEXT: usize = 50;

#[derive(Deserialize, JsonSchema)]
pub struct Grep {
    pattern: String,
    path: Option<String>,
    glob: Option<String>,
    #[serde(default)]
    output_mode: OutputMode,
    #[serde(default, rename = "-i")]
    ignore_case: bool,
    #[serde(default, rename = "-C")]
    context: usize,
    /// Models write these two unbidden, so they work without being declared.
    #[serde(default, rename = "-A")]
    #[schemars(skip)]
    after: usize,
    #[serde(default, rename = "-B")]
    #[schemars(skip)]
    before: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OutputMode {
    #[default]
    Content,
    Functions,
    FilesWithMatches,
    Count,
}

impl Tool for Grep {
    const NAME: &str = "Grep";

    fn is_read_only(&self) -> bool {
        true
    }

    async fn plan(self, cx: Context) -> Result<Action, String> {
        let roots = cx.places(self.path.as_deref())?;
        let effects: Vec<_> = roots.iter().cloned().map(Effect::Read).collect();
        Ok(Action::run(effects, async move {
            let mut found = Vec::new();
            for root in roots {
                let scope = cx.turn.services.scope(cx.turn.screen(), root.real, self.glob.clone());
                let matches = cx.turn.services.ports.search.grep(scope, self.pattern()).await;
                found.extend(matches.map_err(|cause| format!("Cannot search: {cause}"))?);
            }
            if self.output_mode == OutputMode::Functions {
                functions::widen(&cx, &mut found).await;
            }
            Ok(self.report(&cx, &found))
        }))
    }
}

impl Grep {
    fn shows_lines(&self) -> bool {
        matches!(self.output_mode, OutputMode::Content | OutputMode::Functions)
    }

    fn pattern(&self) -> Pattern {
        Pattern {
            regex: self.pattern.clone(),
            ignore_case: self.ignore_case,
            context: self.context.max(self.after).max(self.before).min(MOST_CONTEXT),
            line_limit: if self.shows_lines() { MOST_LINES } else { 0 },
        }
    }

    fn report(&self, cx: &Context, found: &[(PathBuf, FileMatches)]) -> Outcome {
        if found.is_empty() {
            return Outcome::success("No matches.", "no matches");
        }
        let total = found.iter().map(|(_, matches)| matches.count).sum();
        let summary = format!("{} in {}", count(total, "match"), count(found.len(), "file"));
        let (mut text, mut shown) = (String::new(), 0);
        for (path, matches) in found.iter().take(MOST_LINES) {
            if text.len() > MOST_BYTES || (self.shows_lines() && matches.lines.is_empty()) {
                break;
            }
            text += &cx.workspace().label(path);
            match self.output_mode {
                OutputMode::Content | OutputMode::Functions => {
                    shown += write_lines(&mut text, matches)
                }
                OutputMode::FilesWithMatches => shown += matches.count,
                OutputMode::Count => {
                    let _ = write!(text, ":{}", matches.count);
                    shown += matches.count;
                }
            }
            text.push('\n');
        }
        if shown < total {
            let _ =
                write!(text, "(Cut short: there are {summary}. Narrow the pattern, path or glob.)");
        }
        Outcome::success(text.trim_end(), summary)
    }
}

/// Returns how many matches fitted.
fn write_lines(text: &mut String, matches: &FileMatches) -> usize {
    let mut shown = 0;
    for line in &matches.lines {
        if text.len() > MOST_BYTES {
            break;
        }
        let _ =
            write!(text, "\n{}{}{}", line.number, if line.is_match { ':' } else { '-' }, line.text);
        shown += usize::from(line.is_match);
    }
    shown
}
