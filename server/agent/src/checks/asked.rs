//! The problems that are there now, for a model or a person who asks outright.

use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use super::FIRST_PATIENCE;
use super::findings::Findings;
use super::servers::{check, gaps, shown};
use crate::ports::language::{Checked, Problem};
use crate::turn::Turn;

const ASKED_WAIT: Duration = Duration::from_secs(15);

/// All that is wrong in one file, or with no `path` in every project file that has a report.
pub async fn current(turn: &Turn, path: Option<&Path>) -> String {
    let (findings, remarks, has_parser) = gather(turn, path, None, ASKED_WAIT).await;
    findings.list(&turn.services.workspace, has_parser, &remarks.join(" "))
}

/// A line for each problem in some lines of a file.
pub async fn problems_at(turn: &Turn, path: &Path, lines: Option<Range<usize>>) -> Vec<String> {
    gather(turn, Some(path), lines, FIRST_PATIENCE).await.0.lines(&turn.services.workspace)
}

async fn gather(
    turn: &Turn,
    path: Option<&Path>,
    lines: Option<Range<usize>>,
    limit: Duration,
) -> (Findings, Vec<String>, bool) {
    let services = &turn.services;
    let (workspace, mut findings) = (&services.workspace, Findings::default());
    let mut add = |path: &Path, mut problems: Vec<Problem>| {
        problems.retain(|problem| lines.as_ref().is_none_or(|lines| lines.contains(&problem.line)));
        findings.compare(path, &[], &problems);
    };
    let mut paths = Vec::from_iter(path.map(Path::to_owned));
    if path.is_none() {
        let open = workspace.buffers.all().into_iter().map(|buffer| buffer.path);
        paths.extend(open.chain(turn.session.lineage().flat_map(|session| session.seen.paths())));
        let is_shown = shown(turn);
        paths.retain(|path| is_shown(path));
        paths.sort();
        paths.dedup();
    }
    let mut has_parser = false;
    for path in &paths {
        if let Ok(file) = workspace.read(path).await
            && let Some(errors) = services.ports.syntax.errors(&file.source()).await
        {
            has_parser = true;
            add(path, errors);
        }
    }
    paths.retain(|other| path.is_some() || services.ports.language_servers.may_check(other));
    let not_ready = || Checked { not_ready: paths.clone(), ..Checked::default() };
    let mut checked = check(turn, &paths, limit).await.unwrap_or_else(not_ready);
    checked.problems.retain(|other, _| path.is_none_or(|path| path == other));
    let (mut remarks, is_checked) = (gaps(services, &checked), !checked.problems.is_empty());
    if remarks.is_empty() && !is_checked {
        remarks.push("No language server has reported on any file.".to_owned());
    }
    checked.problems.into_iter().for_each(|(path, problems)| add(&path, problems));
    findings.is_checked = is_checked;
    (findings, remarks, has_parser)
}
