//! The client's text laid over the disk, behind the agent's ports for files and searches.
//!
//! The agent reads a file again just before it writes, and rebases its edit over what has changed,
//! so typing is kept with no more than `fs/read_text_file` and `fs/write_text_file`.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use agent_client_protocol::v1::schema::{ReadTextFileRequest, WriteTextFileRequest};
use agent_client_protocol::{Error, ErrorCode, JsonRpcRequest};
use async_trait::async_trait;
use futures::FutureExt;
use tandem_agent::lock;
use tandem_agent::ports::{Claim, Disk, FileMatches, Pattern, Ports, Scope, Search};
use tandem_host::Places;
use tandem_text::Rope;
use tokio::time::{sleep, timeout};

use super::client::Client;
use super::look::{Look, MARK, as_text, compare};

const ANSWER_LIMIT: Duration = Duration::from_secs(30);
/// A cancel ends the turn soon, even if the editor is busy.
const ANSWER_LIMIT_AFTER_CANCEL: Duration = Duration::from_secs(2);
const UNCONFIRMED: &str = "the editor was sent the edit, but has not shown it. It may yet, so read \
    the file before you try again";
const UNSAVED: &str = "its buffer has unsaved changes, and the person must save it first";
const CONFLICT: &str =
    "it changed on disk while its buffer has unsaved changes. The person must save or reload it";

pub struct ClientFiles {
    client: Arc<Client>,
    places: Places,
    disk: Arc<dyn Disk>,
    search: Arc<dyn Search>,
    is_connected: AtomicBool,
    looks: Mutex<HashMap<PathBuf, Look>>,
}

impl ClientFiles {
    pub fn new(client: Arc<Client>, places: Places, ports: &Ports) -> Self {
        let (disk, search) = (ports.disk.clone(), ports.search.clone());
        Self { client, places, disk, search, is_connected: false.into(), looks: Mutex::default() }
    }

    /// For when the client has learned the session's id.
    pub fn connect(&self) {
        self.is_connected.store(self.client.abilities.fs.read_text_file, Ordering::Relaxed);
    }

    /// `None` for a file that stays on the disk.
    fn name(&self, path: &Path) -> Option<PathBuf> {
        let is_own = self.places.holds(path) || path.starts_with(&self.places.config);
        let is_clients = self.is_connected.load(Ordering::Relaxed) && !is_own;
        self.client.inside(path).filter(|name| is_clients && name.to_str().is_some())
    }

    fn is_unsaved(&self, path: &Path) -> bool {
        lock(&self.looks).get(path).is_some_and(Look::is_unsaved)
    }

    /// The inner error is the client's refusal.
    async fn ask<R: JsonRpcRequest>(&self, request: R) -> io::Result<Result<R::Response, Error>> {
        // First, as a cancel may follow the request at once.
        let cancelled = self.client.cancelled.notified();
        let answer = self.client.connection.send_request(request).block_task();
        let mut answer = tokio::select! {
            answer = timeout(ANSWER_LIMIT, answer) => answer.ok(),
            () = cancelled.then(|()| sleep(ANSWER_LIMIT_AFTER_CANCEL)) => None,
        };
        if matches!(&answer, Some(Err(error)) if self.client.is_gone(error)) {
            answer = None;
            // Told of the failure any sooner, the model would be asked to go on with no one there.
            self.client.closed.wait().await;
        }
        answer.ok_or_else(|| io::Error::other("the editor did not answer"))
    }

    async fn look(&self, path: &Path, name: &Path) -> io::Result<(Look, Option<Vec<u8>>)> {
        let (stamp, mut bytes) = (self.disk.stamp(path), self.disk.read(path).await?);
        let mut shown = None;
        if bytes.as_deref().is_none_or(|bytes| as_text(bytes).is_some()) {
            let request = ReadTextFileRequest::new(self.client.session.clone(), name);
            shown = match self.ask(request).await? {
                Ok(response) => Some(response.content),
                // The disk must not be written under text that is known to be unsaved.
                Err(error)
                    if error.code != ErrorCode::RESOURCE_NOT_FOUND && self.is_unsaved(path) =>
                {
                    return Err(refused(error));
                }
                Err(_) => None,
            };
            if self.disk.stamp(path) != stamp {
                bytes = self.disk.read(path).await?;
            }
        }
        let mut looks = lock(&self.looks);
        let (look, unsaved) = compare(looks.get(path).copied(), bytes.as_deref(), shown);
        looks.insert(path.to_owned(), look);
        Ok((look, unsaved.map(String::into_bytes).or(bytes)))
    }

    /// ACP cannot list the unsaved files, so these are the ones that a read has found to be so.
    async fn with_unsaved(&self, mut scope: Scope) -> Scope {
        let mut looks = lock(&self.looks).clone();
        looks.retain(|path, look| look.is_unsaved() && path.starts_with(&scope.root));
        for path in looks.into_keys() {
            if let Ok(Some(bytes)) = self.read(&path).await
                && let Some(text) = as_text(&bytes)
            {
                scope.overlay.push((path, Rope::from_str(text.trim_start_matches(MARK))));
            }
        }
        scope
    }
}

fn refused(error: Error) -> io::Error {
    io::Error::other(format!("the editor refused ({})", error.message))
}

#[async_trait]
impl Disk for ClientFiles {
    async fn read(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        match self.name(path) {
            Some(name) => Ok(self.look(path, &name).await?.1),
            None => self.disk.read(path).await,
        }
    }

    async fn write(&self, path: &Path, bytes: Vec<u8>) -> io::Result<()> {
        let Some(name) = self.name(path) else { return self.disk.write(path, bytes).await };
        let last = lock(&self.looks).get(path).copied();
        let look = match last {
            Some(look) => look,
            None => self.look(path, &name).await?.0,
        };
        let is_read_only = self.disk.mode(path).is_some_and(|mode| mode & 0o222 == 0);
        let text = as_text(&bytes).filter(|_| self.client.abilities.fs.write_text_file);
        let content = match (look, text) {
            _ if is_read_only => return self.disk.write(path, bytes).await,
            // An undo can change the line endings, which a buffer would not follow.
            (Look::Saved(_, hidden), Some(text))
                if hidden.put_back(hidden.take_off(text)) == text =>
            {
                hidden.take_off(text)
            }
            (Look::Unsaved { hidden, .. }, Some(text)) => hidden.take_off(text),
            (Look::Absent, Some(text)) => text.to_owned(),
            (Look::Unsaved { .. }, None) => return Err(io::Error::other(UNSAVED)),
            (Look::Conflict { .. }, _) => return Err(io::Error::other(CONFLICT)),
            _ => return self.disk.write(path, bytes).await,
        };
        path.parent().map(std::fs::create_dir_all).transpose()?;
        let stamp = self.disk.stamp(path);
        let request = WriteTextFileRequest::new(self.client.session.clone(), &name, content);
        self.ask(request).await.map_err(|_| io::Error::other(UNCONFIRMED))?.map_err(refused)?;
        // Not every client saves, and commands read the disk. The person's typing is theirs to save.
        if self.disk.stamp(path) == stamp && !look.is_unsaved() {
            self.disk.write(path, bytes).await?;
        }
        // Later reads are judged by this one. An edit of unsaved text has no other proof.
        match (look, self.look(path, &name).await) {
            (Look::Unsaved { shown: before, .. }, Ok((Look::Unsaved { shown, .. }, _)))
                if shown == before =>
            {
                Err(io::Error::other(UNCONFIRMED))
            }
            _ => Ok(()),
        }
    }

    async fn remove(&self, path: &Path) -> io::Result<()> {
        if self.is_unsaved(path) {
            return Err(io::Error::other(UNSAVED));
        }
        self.disk.remove(path).await
    }

    fn resolve(&self, base: &Path, path: &Path) -> io::Result<PathBuf> {
        self.disk.resolve(base, path)
    }

    async fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        self.disk.list(folder).await
    }

    fn try_claim(&self, path: &Path) -> Option<Claim> {
        self.disk.try_claim(path)
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn io::Write + Send>> {
        self.disk.create(path)
    }

    fn stamp(&self, path: &Path) -> Option<u64> {
        self.disk.stamp(path)
    }

    fn mode(&self, path: &Path) -> Option<u32> {
        self.disk.mode(path)
    }

    fn set_mode(&self, path: &Path, mode: u32) -> io::Result<()> {
        self.disk.set_mode(path, mode)
    }
}

#[async_trait]
impl Search for ClientFiles {
    async fn files(&self, scope: Scope) -> io::Result<Vec<PathBuf>> {
        self.search.files(self.with_unsaved(scope).await).await
    }

    async fn names(&self, root: &Path) -> Arc<str> {
        self.search.names(root).await
    }

    async fn grep(
        &self,
        scope: Scope,
        pattern: Pattern,
    ) -> io::Result<Vec<(PathBuf, FileMatches)>> {
        self.search.grep(self.with_unsaved(scope).await, pattern).await
    }
}
