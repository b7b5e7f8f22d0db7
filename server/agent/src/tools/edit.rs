use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use tandem_model::HIDDEN_KEY;
use tandem_text::matching::{self, MOST_INSERTED, MOST_PLACES, Miss};

use super::{Action, Context, Tool, read};
use crate::page::Page;
use crate::workspace::{File, Proposal};

const PLACES_LISTED: usize = 10;
const CLOSEST_LINES_SHOWN: usize = 60;

#[derive(Deserialize, JsonSchema)]
pub struct Edit {
    file_path: String,
    old_string: String,
    new_string: String,
    #[serde(default)]
    replace_all: bool,
}

impl Tool for Edit {
    const NAME: &str = "Edit";

    async fn plan(self, cx: Context) -> Result<Action, String> {
        let target = cx.resolve(&self.file_path)?;
        let proposal = self.propose(&cx, &target.real).await;
        Ok(Action::edit(&cx, target, proposal.map(|edit| vec![edit])))
    }
}

impl Edit {
    async fn propose(&self, cx: &Context, path: &Path) -> Result<Proposal, String> {
        let file = cx.read(path).await?;
        if self.old_string.is_empty() {
            return match file.text().trim().is_empty() {
                true => Ok(Proposal::whole(file, &self.new_string)),
                false => Err("old_string is empty. Give the text to replace, or use Write.".into()),
            };
        }
        if !file.exists() {
            return Err(read::missing(cx, path).await);
        }
        // The model wrote this edit for the text that it saw. Matching it there keeps it off what
        // the person has typed since.
        let as_seen =
            cx.turn.session.seen.before_typing(&file).and_then(|seen| self.against(seen).ok());
        let proposal = match as_seen {
            Some(proposal) => {
                proposal.rebase(file).map_err(|error| error.advice(&cx.workspace().label(path)))?
            }
            None => self.against(file.clone()).map_err(|miss| match miss {
                Miss::Absent { .. } if self.old_string.contains(HIDDEN_KEY) => {
                    format!("{HIDDEN_KEY} is not the file's text. Edit the text around it.")
                }
                miss => explain(&miss, &file),
            })?,
        };
        match proposal.changes.is_empty() {
            true => Err("Nothing would change: new_string says what the file already says.".into()),
            false => Ok(proposal),
        }
    }

    fn against(&self, file: File) -> Result<Proposal, Miss> {
        let found =
            matching::replace(file.text(), &self.old_string, &self.new_string, self.replace_all)?;
        let remark = match found.places {
            _ if found.loose => {
                " It matched but for whitespace or quote style; the file's style was kept.".into()
            }
            1 => String::new(),
            places => format!(" Replaced {places} places."),
        };
        Ok(Proposal { remark, ..Proposal::new(file, found.changes) })
    }
}

fn explain(miss: &Miss, file: &File) -> String {
    match miss {
        Miss::Absent { closest: None } => {
            "old_string is not in the file, nor is anything like it.".into()
        }
        Miss::Absent { closest: Some(lines) } => {
            let end = lines.end.min(lines.start + CLOSEST_LINES_SHOWN);
            let page = Page::of(file.text(), Some(lines.start.saturating_sub(1)..end + 1));
            format!("old_string is not in the file. The closest place is:\n{}", page.text)
        }
        Miss::TooManyPlaces => format!(
            "old_string matches more than {MOST_PLACES} places. Add nearby text, or use a command."
        ),
        Miss::TooMuchText => {
            format!(
                "That would put in more than {} MiB of text. Use a command.",
                MOST_INSERTED >> 20
            )
        }
        Miss::Ambiguous { lines } => {
            let show =
                |line: &usize| Page::of(file.text(), Some(line.saturating_sub(1)..line + 2)).text;
            let places: Vec<_> = lines.iter().take(PLACES_LISTED).map(show).collect();
            format!(
                "old_string matches {} places. Add nearby text to pick one, or set replace_all:\n{}",
                lines.len(),
                places.join("\n--\n")
            )
        }
    }
}
