use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use tandem_media::notebook::{Notebook, Splice, is_notebook};
use tandem_text::ChangeSet;

use super::{Action, Context, Tool};
use crate::off_thread;
use crate::turn::Turn;
use crate::workspace::{File, Proposal};

#[derive(Deserialize, JsonSchema)]
pub struct NotebookEdit {
    notebook_path: String,
    cell_id: Option<String>,
    new_source: Option<String>,
    cell_type: Option<CellType>,
    #[serde(default)]
    edit_mode: EditMode,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum CellType {
    Code,
    Markdown,
    Raw,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum EditMode {
    #[default]
    Replace,
    Insert,
    Delete,
}

impl Tool for NotebookEdit {
    const NAME: &str = "NotebookEdit";
    const IS_EVERYDAY: bool = false;

    async fn plan(self, cx: Context) -> Result<Action, String> {
        let target = cx.resolve(&self.notebook_path)?;
        let proposal = self.propose(&cx, &target.real).await;
        Ok(Action::edit(&cx, target, proposal.map(|edit| vec![edit])))
    }
}

impl NotebookEdit {
    async fn propose(self, cx: &Context, path: &Path) -> Result<Proposal, String> {
        let (file, label) = (cx.existing(path).await?, cx.workspace().label(path));
        if !is_notebook(path) {
            return Err(format!("{label} is not an .ipynb file. Use Edit."));
        }
        let turn = cx.turn.clone();
        let proposal = off_thread(move || self.against(&turn, file)).await;
        proposal.map_err(|cause| format!("{label} was not changed: {cause}."))
    }

    fn against(&self, turn: &Turn, file: File) -> Result<Proposal, String> {
        let (seen, notebook) = (&turn.session.seen, Notebook::parse(file.text())?);
        let (index, splice) = self.splice(&notebook)?;
        if self.edit_mode != EditMode::Insert
            && !seen.knows_cell(&file, notebook.cells[index].fingerprint())
        {
            return Err(format!(
                "that cell has changed since you saw it, or you have not read all of it. Read it \
                 with offset {} and limit 1. For a cell that is too long to show, use Edit",
                index + 1
            ));
        }
        if file.text()[splice.range.clone()] == splice.text {
            return Err("the cell already says that".into());
        }
        let (changes, mut remark) = (ChangeSet::single(splice.range, splice.text), String::new());
        if self.edit_mode != EditMode::Delete {
            let after = changes.apply(file.text());
            let cell = &Notebook::parse(&after)?.cells[index];
            seen.wrote_cell(&file, cell.fingerprint());
            remark = format!(" The cell's id is {}.", cell.name);
        }
        Ok(Proposal { remark, ..Proposal::new(file, changes) })
    }

    /// With the index of the cell that it is about.
    fn splice(&self, notebook: &Notebook<'_>) -> Result<(usize, Splice), String> {
        let find = |id: &str| {
            let index = notebook.cells.iter().position(|cell| cell.name == id);
            index.ok_or_else(|| format!("it has no cell with the id {id} now. Read it for the ids"))
        };
        let index = self.cell_id.as_deref().filter(|id| !id.is_empty()).map(find).transpose()?;
        let source = self.new_source.as_deref().ok_or("new_source is missing");
        let kind = self.cell_type.map(|kind| match kind {
            CellType::Code => "code",
            CellType::Markdown => "markdown",
            CellType::Raw => "raw",
        });
        Ok(match (&self.edit_mode, index) {
            (EditMode::Insert, before) => {
                let index = before.map_or(0, |before| before + 1);
                (index, notebook.insert(index, kind.ok_or("cell_type is missing")?, source?))
            }
            (EditMode::Replace, Some(index)) => (
                index,
                notebook.replace(index, kind.unwrap_or(&notebook.cells[index].kind), source?),
            ),
            (EditMode::Delete, Some(index)) => (index, notebook.delete(index)),
            (_, None) => return Err("cell_id is missing".into()),
        })
    }
}
