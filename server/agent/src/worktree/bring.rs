//! A worktree's changes as proposals for the project, merged with what has changed there since.

use std::sync::Arc;

use tandem_text::{Stored, shorten};

use super::{Worktree, git};
use crate::pipeline;
use crate::rewind::merge::{self, Body};
use crate::services::Services;
use crate::turn::Turn;
use crate::workspace::Proposal;

pub struct Brought {
    pub edits: Vec<Proposal>,
    /// What stays behind, and why.
    pub remark: Option<String>,
}

pub async fn changes(services: &Services, tree: &Worktree) -> Result<Brought, String> {
    let base = tree
        .base
        .as_deref()
        .ok_or("Git does not know this worktree, so its changes cannot be told.")?;
    let mut names = git::changed_files(services, tree, base).await?;
    let unsaved = services.workspace.overlay().into_iter().map(|(path, _)| path);
    names.extend(
        unsaved.filter_map(|path| Some(path.strip_prefix(&tree.path).ok()?.to_str()?.to_owned())),
    );
    let (mut edits, mut left) = (Vec::new(), Vec::new());
    for name in names {
        match merged(services, tree, base, &name).await {
            Ok((edit, overlaps)) => {
                edits.extend(
                    (!edit.changes.is_empty() || !(edit.file.exists() || overlaps)).then_some(edit),
                );
                left.extend(
                    overlaps.then(|| format!("{name} (where the project's own changes overlap)")),
                );
            }
            Err(why) => left.push(format!("{name} ({why})")),
        }
    }
    left.extend(
        git::ignored_work(services, tree)
            .await?
            .into_iter()
            .map(|name| format!("{name} (ignored)")),
    );
    let remark = (!left.is_empty())
        .then(|| format!("Left in {}: {}", tree.path.display(), shorten(&left.join(", "), 2000)));
    match edits.is_empty() {
        true => Err(format!("There is nothing to bring in. {}", remark.unwrap_or_default())
            .trim_end()
            .to_owned()),
        false => Ok(Brought { edits, remark }),
    }
}

/// With whether some of it could not be merged.
async fn merged(
    services: &Services,
    tree: &Worktree,
    base: &str,
    name: &str,
) -> Result<(Proposal, bool), String> {
    let (workspace, disk) = (&services.workspace, &services.ports.disk);
    let (there, here) = (tree.path.join(name), tree.original.join(name));
    if [&there, &here].iter().any(|path| workspace.resolve(path).ok().as_ref() != Some(*path)) {
        return Err("a link".to_owned());
    }
    if services.screen().denies(&here) {
        return Err("a rule denies it".to_owned());
    }
    let read = async |path| workspace.read(path).await.map_err(|error| error.to_string());
    let (theirs, ours) = (read(&there).await?, read(&here).await?);
    let is_program = |path| disk.mode(path).is_some_and(|mode| mode & 0o100 != 0);
    match (theirs.exists(), is_program(&there) == is_program(&here)) {
        (false, _) => return Err("deleted there".to_owned()),
        (_, false) if ours.text() == theirs.text() => return Err("its mode".to_owned()),
        _ => {}
    }
    let stored = services
        .ports
        .machine
        .git(&tree.path, &["cat-file", "--filters", &format!("{base}:{name}")])
        .await;
    let first = stored
        .ok()
        .and_then(|bytes| Stored::decode(bytes).ok())
        .map(|stored| Body::of_text(stored.text()));
    let now = ours.exists().then(|| Body::of_text(ours.text()));
    // To take out the way back from theirs is to put in the way there.
    let (result, overlaps) = merge::without(now, Some(Body::of_text(theirs.text())), &first);
    let text = match result.and_then(|body| body.text()) {
        Some(_) if !ours.exists() => theirs.text().to_owned(),
        text => text.unwrap_or_default(),
    };
    Ok((Proposal { is_whole: false, ..Proposal::whole(ours, &text) }, overlaps))
}

/// The person has asked for it, so the changes go in at once and wait for review.
pub async fn for_person(services: &Arc<Services>, name: &str) -> Result<String, String> {
    let session = services.session().ok_or("This conversation has no worktrees.")?;
    let Brought { edits, remark } = changes(services, &super::find(&session, name)?).await?;
    let turn = Turn::new(services, session, &format!("The worktree {name}"), Default::default());
    let applied = pipeline::apply_for_review(&turn, edits).await?;
    let report = [Some(applied), remark].into_iter().flatten().collect::<Vec<_>>().join("\n");
    services.workspace.tell(format!("The person brought in the worktree {name}.\n{report}"));
    Ok(report)
}
