//! What the machine does to Tandem: kills, disks that take no more, and a second Tandem.

mod disks;
mod kills;
mod two_editors;

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, Instant};

use tandem_harness::{Editor, PATIENCE, Project, eventually};

use crate::keys::files_under;
use crate::scenario::*;

/// Texts by their paths in a folder.
type Files = BTreeMap<String, String>;

fn files_in(folder: &Path) -> Files {
    let entry = |path: &Path| {
        let name = path.strip_prefix(folder).unwrap().display().to_string();
        match fs::read(path) {
            // A server that is running may just have removed an entry of its journal.
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            bytes => Some((name, String::from_utf8_lossy(&bytes.unwrap()).into_owned())),
        }
    };
    files_under(folder).iter().filter_map(|path| entry(path)).collect()
}

/// The processes that have the project's environment.
fn processes(project: &Project) -> Vec<u32> {
    let home = [b"HOME=", project.home().as_os_str().as_bytes()].concat();
    let is_ours = |id: &u32| {
        let variables = fs::read(format!("/proc/{id}/environ")).unwrap_or_default();
        variables.split(|byte| *byte == 0).any(|variable| variable == home)
    };
    let names = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name());
    names.filter_map(|name| name.to_str()?.parse().ok()).filter(is_ours).collect()
}

#[track_caller]
fn wait_for_no_process(project: &Project) {
    eventually("every process to end", || processes(project).is_empty().then_some(()));
}

/// For moments that are over before [`eventually`] looks again.
#[track_caller]
fn catch(what: &str, mut has_come: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !has_come() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_micros(100));
    }
}

/// Whether the journal holds both versions of a file that is being written in place.
fn is_writing_in_place(project: &Project) -> bool {
    let mut entries = fs::read_dir(project.data().join("journal")).into_iter().flatten().flatten();
    entries.any(|entry| {
        entry.file_name().as_bytes().starts_with(b"write-")
            && entry.metadata().is_ok_and(|file| file.len() > 0)
    })
}

/// Waits for a plugin's turn to fail, and returns why.
#[track_caller]
fn failure(editor: &Editor) -> String {
    let ended = editor.next_event("turnEnded");
    assert_eq!(ended["reason"], "failed", "{ended}");
    string(&ended["message"]).to_owned()
}
