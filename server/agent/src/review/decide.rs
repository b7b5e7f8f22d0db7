//! Keeping and reverting unreviewed changes.

use std::path::{Path, PathBuf};

use tandem_text::Pick;
use tokio_util::sync::CancellationToken;

use super::{FileChanges, Marked, Unreviewed};
use crate::services::Services;
use crate::workspace::{File, Held, Standing, Version};
use crate::{count, lock};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Keep,
    Revert,
}

/// Each part narrows the choice. The default is everything.
#[derive(Debug, Clone, Default)]
pub struct Selector {
    /// A file or a folder.
    pub path: Option<PathBuf>,
    pub hunk: Option<u64>,
    pub line: Option<usize>,
    pub turn: Option<WhichTurn>,
}

#[derive(Debug, Clone, Copy)]
pub enum WhichTurn {
    Last,
    Number(u64),
}

impl Unreviewed {
    /// A hunk that only deleted is at the lines on both sides of the gap.
    pub fn is_at(&self, line: usize) -> bool {
        match self.new.len() {
            0 => (self.line.saturating_sub(1)..=self.line).contains(&line),
            count => (self.line..self.line + count).contains(&line),
        }
    }
}

/// The files with unreviewed changes, at or under `path`.
pub async fn list(services: &Services, path: Option<&Path>) -> Vec<FileChanges> {
    let review = &services.review;
    review.load(services, None);
    let mut files = Vec::new();
    for file in
        review.paths().into_iter().filter(|file| path.is_none_or(|path| file.starts_with(path)))
    {
        files.extend(review.refresh(services, &services.workspace.hold(&file).await, &file).await);
    }
    files.retain(|file| !file.hunks.is_empty());
    files
}

pub async fn baseline(
    services: &Services,
    path: &Path,
    turn: Option<u64>,
) -> Result<String, String> {
    list(services, Some(path)).await;
    let marked = lock(&services.review.state).files.get(path).cloned();
    let Some(mut marked) = marked.filter(|marked| !marked.marks.is_empty()) else {
        return Ok(services
            .workspace
            .read(path)
            .await
            .map_err(|e| e.to_string())?
            .text()
            .to_owned());
    };
    let text = marked.version().text;
    Ok(marked.marks.revert(&text, Pick { hunk: None, turn }).apply(&text))
}

pub async fn decide(
    services: &Services,
    verdict: Verdict,
    selector: Selector,
) -> Result<String, String> {
    let files = list(services, selector.path.as_deref()).await;
    let mut jobs = Vec::new();
    for (file, turns) in files.iter().zip(turns(services, &files, selector.turn)) {
        let at_line = selector.line.map(|line| file.hunks.iter().find(|hunk| hunk.is_at(line)));
        if at_line.is_some_and(|hunk| hunk.is_none()) {
            continue;
        }
        let hunk = selector.hunk.or(at_line.flatten().map(|hunk| hunk.id));
        let path = Path::new(&file.path);
        let job = async move {
            let held = services.workspace.hold(path).await;
            services.review.load(services, Some(path));
            let picks = turns.into_iter().map(|turn| Pick { hunk, turn }).collect();
            let outcome = carry_out(services, &held, path, verdict, picks).await;
            services.review.refresh(services, &held, path).await;
            outcome.map(|is_decided| is_decided.then_some((file, hunk)))
        };
        jobs.push((path, job));
    }
    let (mut decided, mut failures) = (Vec::new(), Vec::new());
    for outcome in services.workspace.side_by_side(jobs).await {
        match outcome {
            Ok(choice) => decided.extend(choice),
            Err(failure) => failures.push(failure),
        }
    }
    services.review.store(services);
    if verdict == Verdict::Revert {
        services.workspace.save_own_edits(&CancellationToken::new()).await;
    }
    let verb = if verdict == Verdict::Keep { "Kept" } else { "Reverted" };
    match decided.as_slice() {
        _ if !failures.is_empty() => Err(failures.join("\n")),
        [] => Ok("There are no unreviewed changes there.".to_owned()),
        [(file, Some(_hunk))] => Ok(format!("{verb} a change in {}.", file.label)),
        [(file, _)] => Ok(format!("{verb} the changes in {}.", file.label)),
        _ => Ok(format!("{verb} the changes in {}.", count(decided.len(), "file"))),
    }
}

/// For each file, the turns that are meant, the latest first. `None` stands for any. The person's
/// last turn includes those of the agents that worked in it.
fn turns(
    services: &Services,
    files: &[FileChanges],
    which: Option<WhichTurn>,
) -> Vec<Vec<Option<u64>>> {
    let state = lock(&services.review.state);
    let marked = |file: &FileChanges| &state.files[Path::new(&file.path)];
    let leads = files.iter().flat_map(|f| f.hunks.iter().map(|hunk| marked(f).lead_of(hunk.turn)));
    let last = leads.max();
    let of = |file| match which {
        None => vec![None],
        Some(WhichTurn::Number(number)) => vec![Some(number)],
        Some(WhichTurn::Last) => {
            let all = marked(file).prompts.keys().rev().copied();
            all.filter(|turn| Some(marked(file).lead_of(*turn)) == last).map(Some).collect()
        }
    };
    files.iter().map(of).collect()
}

/// Returns whether any marks were decided.
async fn carry_out(
    services: &Services,
    held: &Held,
    path: &Path,
    verdict: Verdict,
    picks: Vec<Pick>,
) -> Result<bool, String> {
    let mut is_decided = false;
    for pick in picks {
        is_decided |= match verdict {
            Verdict::Keep => keep(services, path, pick),
            Verdict::Revert => revert(services, held, path, pick).await?,
        };
    }
    Ok(is_decided)
}

/// Acts on a file's marks, and returns whether that changed them.
fn update(services: &Services, path: &Path, act: impl FnOnce(&mut Marked)) -> bool {
    let mut state = lock(&services.review.state);
    let Some(marked) = state.files.get_mut(path) else { return false };
    let before = marked.marks.clone();
    act(marked);
    marked.note_change();
    marked.marks != before
}

fn keep(services: &Services, path: &Path, pick: Pick) -> bool {
    update(services, path, |marked| marked.marks.keep(&marked.version().text, pick))
}

async fn revert(services: &Services, held: &Held, path: &Path, pick: Pick) -> Result<bool, String> {
    let workspace = &services.workspace;
    let mut is_to_delete = false;
    let changes = |file: &File| {
        let mut changes = Default::default();
        update(services, path, |marked| {
            marked.follow(&file.version);
            changes = marked.marks.clone().revert(file.text(), pick);
            let is_saved = !file.standing().is_some_and(Standing::is_unsaved);
            is_to_delete = marked.created
                && is_saved
                && !changes.is_empty()
                && changes.apply(file.text()).trim().is_empty();
        });
        if is_to_delete { Default::default() } else { changes }
    };
    let Some(landed) = workspace.retry_edit(held, path, changes).await? else {
        if is_to_delete {
            let failed = |cause| format!("{} was not deleted: {cause}.", workspace.label(path));
            workspace.replace(held, path, None).await.map_err(failed)?;
        }
        return Ok(is_to_delete);
    };
    // The same revert again, on the text that it finally met.
    let met = &landed.proposal.file.version;
    Ok(update(services, path, |marked| {
        marked.follow(met);
        let reverted = marked.marks.revert(&met.text, pick).apply(&met.text);
        marked.move_to(Version::plain(&reverted));
        marked.follow(&landed.after);
    }))
}
