//! `workspace/applyEdit`: checked strictly, then treated by the editor's habits.

use serde_json::{Value, json};

use super::buffers::Splice;
use super::session::Session;
use super::setup::{Report, Stale};

impl Session {
    pub fn apply_edit(&mut self, request: &Value) -> Result<(), String> {
        let (id, edit) = (&request["id"], &request["params"]["edit"]);
        let documents = edit["documentChanges"].as_array().filter(|_| edit["changes"].is_null());
        let Some([document]) = documents.map(Vec::as_slice) else {
            return Err(format!("an edit must change exactly one versioned document: {edit}"));
        };
        let uri = document["textDocument"]["uri"].as_str().ok_or("an edit has no document")?;
        let version =
            document["textDocument"]["version"].as_i64().ok_or("an edit has no version")?;
        let Some(buffer) = self.buffers.get(uri) else {
            // The buffer may have been closed while the request was on its way.
            self.respond(id, json!({"applied": false}));
            return Ok(());
        };

        let habits = self.setup.habits;
        let unchecked = habits.lax_versions && (version == 0 || version > buffer.version);
        if version != buffer.version && !unchecked {
            match habits.stale {
                Stale::Refuse => self.respond(id, json!({"applied": false})),
                Stale::ClaimApplied => self.respond(id, json!({"applied": true})),
                Stale::Error => self.respond_error(id, "the edit is for another version"),
            }
            return Ok(());
        }

        let splices = self.splices(&buffer.text, &document["edits"])?;
        if habits.report != Report::Never {
            self.change(uri, splices.into_iter().rev());
            self.applied.push(document.clone());
        }
        if habits.report == Report::BeforeAnswer {
            self.flush();
        }
        self.respond(id, json!({"applied": true}));
        if habits.report == Report::AfterAnswer {
            self.flush();
        }
        Ok(())
    }

    fn splices(&self, text: &str, edits: &Value) -> Result<Vec<Splice>, String> {
        let mut splices: Vec<Splice> = Vec::new();
        for edit in edits.as_array().filter(|edits| !edits.is_empty()).ok_or("an edit is empty")? {
            let bytes = self.encoding.bytes(text, &edit["range"])?;
            if splices.last().is_some_and(|(last, _)| last.end > bytes.start) {
                return Err(format!("edits overlap or are not sorted: {edits}"));
            }
            splices.push((bytes, edit["newText"].as_str().ok_or("an edit has no text")?.into()));
        }
        Ok(splices)
    }
}
