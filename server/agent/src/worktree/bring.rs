//! A worktree's changes as proposals for the project, merged with what has changed there since.

use std::sync::Arc;

use tandem_text::{Stored, printable};

use super::{Worktree, git};
use crate::pipeline;
use crate::rewind::merge::{self, Body};
use crate::services::Services;
use crate::turn::Turn;
use crate::workspace::Proposal;

/// Of the files that stay behind. The others are counted.
const MOST_NAMED: usize = 50;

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
            Ok((edit, rest)) => {
                edits.extend(edit);
                left.extend((!rest.is_empty()).then(|| format!("{name} ({})", rest.join("; "))));
            }
            Err(why) => left.push(format!("{name} ({why})")),
        }
    }
    let ignored = git::ignored(services, tree).await?;
    left.extend(ignored.into_iter().map(|name| format!("{name} (ignored)")));
    let remark = (!left.is_empty()).then(|| remark(tree, base, &left));
    match edits.is_empty() {
        true => Err(format!("There is nothing to bring in. {}", remark.unwrap_or_default())
            .trim_end()
            .to_owned()),
        false => Ok(Brought { edits, remark }),
    }
}

fn remark(tree: &Worktree, base: &str, left: &[String]) -> String {
    let (named, others) = left.split_at(left.len().min(MOST_NAMED));
    let mut text = format!("Left in {}: {}", tree.path.display(), printable(&named.join(", ")));
    if !others.is_empty() {
        text += &format!(
            ", and {} more. `git diff {base}` and `git status --ignored` there show all",
            others.len()
        );
    }
    text
}

/// With what of the file's changes an edit cannot carry.
async fn merged(
    services: &Services,
    tree: &Worktree,
    base: &str,
    name: &str,
) -> Result<(Option<Proposal>, Vec<&'static str>), String> {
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
    if !theirs.exists() {
        return Err("deleted there".to_owned());
    }
    let show = ["cat-file", "--filters", &format!("{base}:{name}")];
    let decode = |bytes: Option<Vec<u8>>| Stored::decode(bytes?).ok();
    let stored = decode(services.ports.machine.git(&tree.path, &show).await.ok());
    let latest = decode(disk.read(&there).await.ok().flatten());
    let first = stored.as_ref().map(|stored| Body::of_text(stored.text()));
    let now = ours.exists().then(|| Body::of_text(ours.text()));
    // To take out the way back from theirs is to put in the way there.
    let (result, overlaps) = merge::without(now, Some(Body::of_text(theirs.text())), &first);
    let text = match result.and_then(|body| body.text()) {
        Some(_) if !ours.exists() => theirs.text().to_owned(),
        text => text.unwrap_or_default(),
    };
    let is_program = |path| disk.mode(path).is_some_and(|mode| mode & 0o100 != 0);
    let rest = [
        overlaps.then_some("where the project's own changes overlap"),
        (is_program(&there) != is_program(&here)).then_some("its mode"),
        latest.and_then(|latest| change_of_form(stored.as_ref(), &latest)),
    ];
    let is_new = !(ours.exists() || overlaps);
    let edit = Proposal { is_whole: false, ..Proposal::whole(ours, &text) };
    Ok(((is_new || !edit.changes.is_empty()).then_some(edit), rest.into_iter().flatten().collect()))
}

/// An edit keeps a file's encoding and line endings, and makes a new one in UTF-8.
fn change_of_form(first: Option<&Stored>, latest: &Stored) -> Option<&'static str> {
    let has_returns = |stored: &Stored| stored.text().contains('\r');
    if first.is_none_or(Stored::is_plain_utf8) != latest.is_plain_utf8() {
        return Some("its encoding");
    }
    first.filter(|first| has_returns(first) != has_returns(latest)).map(|_| "its line endings")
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
