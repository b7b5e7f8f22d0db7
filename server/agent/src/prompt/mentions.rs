//! `@` references in a prompt: `@file`, `@file:10-20`, `@folder`, `@symbol`, `@server:uri` and
//! `@diagnostics`. One that names nothing, such as a decorator, stays plain text.

use std::ops::Range;

use tandem_text::shorten;

use super::attachment::{Attachment, with_lines};
use crate::ports::language::Symbol;
use crate::turn::Turn;
use crate::workspace::File;
use crate::{Level, checks, mcp, pipeline, symbols};

pub const DIAGNOSTICS: &str = "diagnostics";
const MOST_MENTIONS: usize = 30;
const MOST_DEFINITIONS: usize = 3;
const LONGEST_LISTING: usize = 8000;
const LONGEST_MENTION: usize = 4096;

pub enum Mention {
    Text(Attachment),
    Other { label: String, text: String },
    Image(tandem_model::Image),
}

/// How a prompt refers to `name`, or to some of its lines counted from 0.
pub fn reference(name: &str, lines: Option<Range<usize>>) -> String {
    let name = if name.contains(is_gap) { format!("\"{name}\"") } else { name.to_owned() };
    format!("@{}", with_lines(&name, lines))
}

pub async fn resolve(turn: &Turn, prompt: &str) -> Vec<Mention> {
    let (mut mentions, named) = (Vec::new(), parse(prompt));
    if named.len() > MOST_MENTIONS {
        let text = format!("Only the first {MOST_MENTIONS} @ references are attached.");
        turn.session.events.notice(Level::Warning, text);
    }
    for (name, lines) in named.into_iter().take(MOST_MENTIONS) {
        mentions.extend(look_up(turn, name, lines).await);
    }
    mentions
}

fn parse(prompt: &str) -> Vec<(&str, Option<Range<usize>>)> {
    let mut found = Vec::new();
    let mut is_in_code = false;
    for line in prompt.lines() {
        // Pasted code and logs are not the person's own words.
        is_in_code ^= line.trim_start().starts_with("```");
        for (at, _) in line.match_indices('@').filter(|_| !is_in_code) {
            // Chinese and Japanese put no space between words.
            let is_apart = |c: char| c.is_whitespace() || c == '(' || c >= '\u{3000}';
            if !line[..at].chars().next_back().is_none_or(is_apart) {
                continue;
            }
            let rest = &line[at + 1..line.floor_char_boundary(at + LONGEST_MENTION)];
            let (quoted, rest) = match rest.strip_prefix('"').and_then(|all| all.split_once('"')) {
                Some((name, rest)) => (Some(name), rest),
                None => (None, rest),
            };
            let word = rest.split(is_gap).next().unwrap_or_default();
            let word = word.trim_end_matches([',', '.', ';', ':', '!', '?', ')']);
            // A URI may end in a port or an id.
            let ranged = word
                .rsplit_once(':')
                .filter(|(name, _)| name.matches(':').count() < 2)
                .and_then(|(name, range)| Some((name, Some(line_range(range)?))));
            let (name, lines) = ranged.unwrap_or((word, None));
            let mention = (quoted.unwrap_or(name), lines);
            if !mention.0.is_empty() && !found.contains(&mention) {
                found.push(mention);
            }
            if found.len() > MOST_MENTIONS {
                return found;
            }
        }
    }
    found
}

fn is_gap(c: char) -> bool {
    c.is_whitespace() || "，。；：、！？".contains(c)
}

fn line_range(text: &str) -> Option<Range<usize>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
    Some(first.min(last).saturating_sub(1)..first.max(last))
}

async fn look_up(turn: &Turn, name: &str, lines: Option<Range<usize>>) -> Vec<Mention> {
    let (services, workspace) = (&turn.services, &turn.services.workspace);
    if name == DIAGNOSTICS && lines.is_none() {
        let text = checks::current(turn, None).await;
        return vec![Mention::Other { label: "the diagnostics".to_owned(), text }];
    }
    if let Some(mcp::Shown { text, images }) = mcp::resources::attach(turn, name).await {
        let text = Mention::Other { label: name.to_owned(), text };
        return images.into_iter().map(Mention::Image).chain([text]).collect();
    }
    if let Ok(target) = workspace.target(name)
        && let path = target.real.clone()
        && (services.ports.disk.stamp(&path).is_some() || workspace.buffers.at(&path).is_some())
    {
        if !pipeline::may_attach(turn, target, false).await {
            return Vec::new();
        }
        if services.ports.disk.list(&path).await.is_ok() {
            let files = services
                .ports
                .search
                .files(services.scope(services.screen(), path.clone(), None))
                .await;
            let labels: Vec<_> = files.iter().flatten().map(|file| workspace.label(file)).collect();
            let label = format!("{}/", workspace.label(&path));
            return vec![Mention::Other {
                label,
                text: shorten(&labels.join("\n"), LONGEST_LISTING),
            }];
        }
        return vec![Mention::Text(Attachment { path, lines, buffer: None })];
    }
    let definitions = symbols::in_project(services, services.screen(), name)
        .await
        .into_iter()
        .take(MOST_DEFINITIONS);
    let attach = |(file, symbol): (File, Symbol)| {
        Mention::Text(Attachment { path: file.path, lines: Some(symbol.lines), buffer: None })
    };
    definitions.map(attach).collect()
}
