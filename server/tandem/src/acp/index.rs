//! Which conversation each session is in.
//!
//! A session needs its id before anything is stored, and keeps it through `/clear`, `/fork` and
//! `/resume`. A conversation that no session is in is listed under an id made from its own.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use agent_client_protocol::Error;
use agent_client_protocol::v1::schema::{ListSessionsResponse, SessionId, SessionInfo};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tandem_agent::ports::Store;
use tandem_host::{Places, stored};

use super::client::{Client, Folder};
use super::{failure, start};

const FILE: &str = "acp-sessions.jsonl";
/// Added to a conversation's id while a session of that id is in another one.
const LEFT: char = '_';

#[derive(Serialize, Deserialize)]
struct Entry {
    session: String,
    folder: PathBuf,
    conversation: String,
}

/// Appends, so that several Tandems can share the file.
pub fn note(places: &Places, client: &Client, conversation: &str) -> io::Result<()> {
    let (session, folder) = (client.session.to_string(), client.folders[0].named.clone());
    let line =
        serde_json::to_string(&Entry { session, folder, conversation: conversation.into() })?;
    let file = places.data.join(FILE);
    stored::append(&file, &(line + "\n")).map_err(stored::at(&file))
}

/// The session's conversation, if it is one of this store's.
pub fn find(
    places: &Places,
    store: &dyn Store,
    session: &SessionId,
) -> Result<Option<String>, Error> {
    let noted = entries(places)?.remove(&*session.0).map(|entry| entry.conversation);
    let id = noted.unwrap_or_else(|| session.0.trim_end_matches(LEFT).to_owned());
    let is_missing = store.open(&id).is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
    Ok((!is_missing).then_some(id))
}

/// The conversations of one folder, or of all that have had a session. The latest first.
pub fn list(places: &Places, folder: Option<PathBuf>) -> Result<ListSessionsResponse, Error> {
    let entries = entries(places)?;
    let folders: BTreeSet<_> = match folder {
        Some(folder) => [folder].into(),
        None => entries.values().map(|entry| entry.folder.clone()).collect(),
    };
    let sessions: HashMap<_, _> = entries.values().map(|e| (&e.conversation, &e.session)).collect();
    let (mut listed, mut seen) = (Vec::new(), BTreeSet::new());
    for folder in folders {
        let Folder { named, real } = Folder::new(folder)?;
        if !seen.insert(real.clone()) {
            continue;
        }
        let store = start::setup(places, vec![real], Value::Null, Arc::default())?.ports.store;
        for one in store.list().map_err(failure)? {
            let mut free = one.id.clone();
            while entries.contains_key(&free) {
                free.push(LEFT);
            }
            let id = sessions.get(&one.id).map_or(free, |session| session.to_string());
            let used = Timestamp::from_millisecond(one.used_ms.cast_signed()).unwrap_or_default();
            let info = SessionInfo::new(id, &named).title(one.title).updated_at(used.to_string());
            listed.push((used, info));
        }
    }
    listed.sort_by_key(|(used, _)| std::cmp::Reverse(*used));
    Ok(ListSessionsResponse::new(listed.into_iter().map(|(_, info)| info).collect()))
}

/// The last entry of each session.
fn entries(places: &Places) -> Result<HashMap<String, Entry>, Error> {
    let file = places.data.join(FILE);
    let bytes = stored::read(&file).map_err(stored::at(&file)).map_err(failure)?;
    let all = bytes.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice::<Entry>);
    Ok(all.map(|entry| (entry.session.clone(), entry)).collect())
}
