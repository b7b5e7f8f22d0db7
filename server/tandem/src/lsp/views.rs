//! With no plugin, a diff or a proposal is shown as a file of its own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use tandem_agent::{Answer, Approval};
use tokio::time::timeout;
use tower_lsp_server::gen_lsp_types::{MessageType, Range, ShowDocumentParams, Uri};

use super::extensions::{ApprovalId, ShowDiff};
use super::server::Server;
use crate::platform::is_alive;

/// Then the person is told which file to open.
const SHOW_LIMIT: Duration = Duration::from_secs(5);

/// The copies of proposed files that the person may be changing, by approval.
#[derive(Default)]
pub struct HandEdits(HashMap<u64, Vec<Copy>>);

struct Copy {
    revision: u64,
    of: PathBuf,
    path: PathBuf,
    proposed: String,
}

impl HandEdits {
    pub fn has(&self, id: u64) -> bool {
        self.0.contains_key(&id)
    }

    pub fn forget(&mut self, id: u64) {
        self.0.remove(&id);
    }
}

impl Server {
    pub async fn show_diff(&self, approval: Approval) -> Result<Value, String> {
        let diff = approval.diff.ok_or("This approval has no diff.")?;
        if self.abilities.has_plugin {
            self.client.send_notification::<ShowDiff>(ApprovalId { id: approval.id }).await;
            return Ok(Value::Null);
        }
        // A name for each text, because editors do not reload a file that they have open.
        let revision = self.agent.proposal(approval.id).map_or(0, |proposal| proposal.revision);
        let path = self.passing_view(&format!("{}.{revision}.diff", approval.id), &diff)?;
        Ok(self.show(&path, None))
    }

    pub async fn edit_proposal(&mut self, approval: Approval) -> Result<Value, String> {
        let id = approval.id;
        let proposal = self.agent.proposal(id).ok_or("This approval is not for an edit.")?;
        if self.abilities.has_plugin {
            return self.show_diff(approval).await;
        }
        if !self.hand_edits.has(id) {
            let mut copies = Vec::new();
            for (index, file) in proposal.files.into_iter().enumerate() {
                let name = Path::new(&file.path).file_name().unwrap_or_default().to_string_lossy();
                let path =
                    self.passing_view(&format!("{id}.{index}/proposed-{name}"), &file.after)?;
                copies.push(Copy {
                    revision: proposal.revision,
                    of: file.path.into(),
                    path,
                    proposed: file.after,
                });
            }
            self.hand_edits.0.insert(id, copies);
            let advice =
                "Agent: Change this copy, then choose \"Agent: Allow\". It needs no saving.";
            self.client.show_message(MessageType::Info, advice).await;
        }
        let shown: Vec<_> =
            self.hand_edits.0[&id].iter().map(|copy| self.show(&copy.path, None)).collect();
        Ok(shown.into_iter().next().unwrap_or_default())
    }

    /// Hands in what the person has made of the proposal, saved or not.
    pub fn amend_from_copies(&self, id: u64) -> Result<(), String> {
        for Copy { revision, of, path, proposed } in
            self.hand_edits.0.get(&id).into_iter().flatten()
        {
            let text = match self.agent.workspace().buffers.at(path) {
                Some(buffer) => String::from(&buffer.text),
                None => {
                    std::fs::read_to_string(path).map_err(|e| format!("{}: {e}", path.display()))?
                }
            };
            if !tandem_text::same_lines(text.as_str(), proposed.as_str()) {
                self.agent
                    .answer(id, Answer::Amended { revision: *revision, path: of.clone(), text })?;
            }
        }
        Ok(())
    }

    /// Writes a file into this process's own folder, and clears the diffs of processes that have
    /// ended. Their copies of proposals stay, since the person may have typed in them.
    fn passing_view(&self, name: &str, text: &str) -> Result<PathBuf, String> {
        let views = self.places.view_path(&self.agent.workspace().root(), "");
        for entry in std::fs::read_dir(views).into_iter().flatten().flatten() {
            let id = entry.file_name().to_str().and_then(|name| name.parse().ok());
            if id.is_some_and(|id| !is_alive(id)) && !entry.path().is_symlink() {
                // Copies lie in folders, which neither call removes.
                for view in std::fs::read_dir(entry.path()).into_iter().flatten().flatten() {
                    let _ = std::fs::remove_file(view.path());
                }
                let _ = std::fs::remove_dir(entry.path());
            }
        }
        self.view(&format!("{}/{name}", std::process::id()), text)
    }

    pub fn view(&self, name: &str, text: &str) -> Result<PathBuf, String> {
        self.places
            .view(&self.agent.workspace().root(), name, text)
            .map_err(|error| error.to_string())
    }

    /// The result names the file too, for editors that open it themselves.
    pub fn show(&self, path: &Path, selection: Option<Range>) -> Value {
        self.reveal(path, selection, true);
        json!({"path": path.display().to_string()})
    }

    pub fn reveal(&self, path: &Path, selection: Option<Range>, takes_focus: bool) {
        let (client, advice) = (self.client.clone(), format!("Agent: open {}", path.display()));
        let Ok(uri) = Uri::from_file_path(path) else { return };
        tokio::spawn(async move {
            let params = ShowDocumentParams {
                uri,
                external: None,
                take_focus: Some(takes_focus),
                selection,
            };
            if timeout(SHOW_LIMIT, client.show_document(params)).await != Ok(Ok(true)) {
                client.show_message(MessageType::Info, advice).await;
            }
        });
    }
}
