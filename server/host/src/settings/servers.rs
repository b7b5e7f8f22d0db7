//! Adds and removes MCP servers in Tandem's own files, and changes nothing else in them.

use std::io;
use std::path::PathBuf;

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;
use tandem_agent::lock;
use tandem_policy::Rank;
use tandem_text::Stored;

use super::document::SYNTAX;
use super::origin::real;
use super::{SettingsFiles, mcp, save, warn_if_lost};
use crate::disk;
use crate::places::create_private;

impl SettingsFiles {
    /// Returns the file. The person wrote this entry, so it needs no trust from them.
    pub fn add_server(&self, rank: Rank, name: &str, entry: &Value) -> Result<PathBuf, String> {
        let add = |servers: CstObject| {
            servers.get(name).is_none().then(|| _ = servers.append(name, input(entry)))
        };
        let taken = || format!("The {rank} settings have a server called {name}. Remove it first.");
        let file = self.change_servers(rank, add)?.ok_or_else(taken)?;
        let state = &mut *lock(&self.state);
        state.load(|path| path == Some(&file));
        let mut entries = state.seen.entries.clone();
        entries.retain(|entry| entry.file == file && entry.what.starts_with(&mcp::heading(name)));
        if !entries.is_empty() {
            warn_if_lost(state.ledger.record(&entries));
        }
        if rank == Rank::Local {
            save::keep_out_of_git(&file).map_err(|cause| format!("{}: {cause}", file.display()))?;
        }
        Ok(file)
    }

    /// Returns the file, if it had this server.
    pub fn remove_server(&self, rank: Rank, name: &str) -> Result<Option<PathBuf>, String> {
        self.change_servers(rank, |servers| servers.get(name).map(|server| server.remove()))
    }

    /// Nothing is written if `change` returns `None`.
    fn change_servers(
        &self,
        rank: Rank,
        change: impl FnOnce(CstObject) -> Option<()>,
    ) -> Result<Option<PathBuf>, String> {
        let state = lock(&self.state);
        let mut origins = state.sources.iter().map(|source| &source.origin);
        let origin = origins.find(|origin| origin.source.rank == rank && !origin.is_foreign);
        let file = origin.and_then(|origin| origin.file()).ok_or("There is no such file.")?;
        let (target, failed) = (real(file), |cause| format!("{}: {cause}", file.display()));
        let rewrite = || {
            if rank != Rank::User && !target.starts_with(&state.root) && !state.ledger.is_granted()
            {
                return Err(io::Error::other("it leads out of the project, which is not trusted"));
            }
            let bytes = disk::read(&target)?;
            let is_new = bytes.is_none();
            let stored = Stored::decode(bytes.unwrap_or_else(|| b"{}\n".into()))
                .map_err(io::Error::other)?;
            let tree = CstRootNode::parse(stored.text(), &SYNTAX).map_err(io::Error::other)?;
            let servers =
                tree.object_value_or_create().and_then(|all| all.object_value_or_create(mcp::KEY));
            let servers = servers.ok_or_else(|| io::Error::other("mcpServers is not an object"))?;
            let Some(()) = change(servers) else { return Ok(None) };
            // An entry may hold a key.
            if is_new && rank != Rank::Project {
                create_private(&target)?;
            }
            let bytes = stored.encode(&tree.to_string()).map_err(io::Error::other)?;
            disk::write(&target, &bytes, &self.journal).map(|()| Some(file.to_owned()))
        };
        rewrite().map_err(failed)
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(switch) => CstInputValue::Bool(*switch),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}
