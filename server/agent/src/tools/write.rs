use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use tandem_media::notebook::is_notebook;

use super::{Action, Context, Tool};
use crate::workspace::Proposal;

#[derive(Deserialize, JsonSchema)]
pub struct Write {
    file_path: String,
    content: String,
}

impl Tool for Write {
    const NAME: &str = "Write";

    async fn plan(self, cx: Context) -> Result<Action, String> {
        let target = cx.resolve(&self.file_path)?;
        let proposal = self.propose(&cx, &target.real).await;
        Ok(Action::edit(&cx, target, proposal.map(|edit| vec![edit])))
    }
}

impl Write {
    async fn propose(&self, cx: &Context, path: &Path) -> Result<Proposal, String> {
        let (file, label) = (cx.read(path).await?, cx.workspace().label(path));
        let seen = &cx.turn.session.seen;
        if !file.text().trim().is_empty() && !seen.knows_whole(&file) {
            let why = match seen.has_other_version(&file) {
                true => "it has changed since you saw it",
                false => "it exists, and you have not read all of it",
            };
            let way =
                if is_notebook(path) { "Use NotebookEdit" } else { "Read it first, or use Edit" };
            return Err(format!("{label} was not written: {why}. {way}."));
        }
        let proposal = Proposal::whole(file, &self.content);
        match proposal.changes.is_empty() && proposal.file.exists() {
            true => Err(format!(
                "Nothing would change: {label} already has this text, and keeps its own line endings."
            )),
            false => Ok(proposal),
        }
    }
}
