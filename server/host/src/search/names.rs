//! All names under a root, for completion, which asks at every keystroke.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tandem_agent::lock;

use crate::tree::Trees;
use crate::tree::rules::walker;

/// Where it takes a walk, the names are gathered once for a burst of keystrokes.
const FRESH_FOR: Duration = Duration::from_secs(3);
const MOST_WALKED: usize = 500_000;

#[derive(Default)]
pub struct Names {
    walked: Mutex<HashMap<PathBuf, (Instant, Arc<str>)>>,
}

impl Names {
    pub fn under(&self, root: &Path, trees: &Trees) -> Arc<str> {
        let mut walked = lock(&self.walked);
        walked.retain(|_, (time, _)| time.elapsed() < FRESH_FOR);
        known(root, trees).unwrap_or_else(|| {
            let (_, names) = walked.entry(root.to_owned()).or_insert_with(|| {
                let names = walk(root);
                (Instant::now(), names)
            });
            names.clone()
        })
    }
}

fn known(root: &Path, trees: &Trees) -> Option<Arc<str>> {
    let (tree, folder) = trees.around(root).filter(|(_, folder)| folder.as_os_str().is_empty())?;
    let mut tree = tree.if_ready().filter(|tree| tree.is_watched())?;
    tree.catch_up_with(folder)?;
    if tree.names.is_none() {
        let mut names = String::new();
        tree.each(folder, |path, node| add(&mut names, path, node.entry.is_folder));
        tree.names = Some(names.into());
    }
    tree.names.clone()
}

fn walk(root: &Path) -> Arc<str> {
    let mut names = String::new();
    for entry in
        walker(root).sort_by_file_name(Ord::cmp).build().flatten().skip(1).take(MOST_WALKED)
    {
        if let Some(kind) = entry.file_type().filter(|kind| kind.is_file() || kind.is_dir())
            && let Ok(path) = entry.path().strip_prefix(root)
        {
            add(&mut names, path, kind.is_dir());
        }
    }
    names.into()
}

/// A name that is not UTF-8 cannot be put in a prompt.
fn add(names: &mut String, path: &Path, is_folder: bool) {
    if let Some(name) = path.to_str() {
        names.push_str(name);
        names.push_str(if is_folder { "/\0" } else { "\0" });
    }
}
