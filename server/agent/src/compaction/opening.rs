//! The message that a compacted history starts with.

use std::path::PathBuf;

use tandem_model::{Block, ToolCall};

use super::Budget;
use crate::conversation::digest::without_middle;
use crate::conversation::{Boundary, History, Notes};
use crate::page::Page;
use crate::turn::Turn;
use crate::workspace::Content;
use crate::{TodoStatus, background, lock, plan, tools};

/// For all that is restored, and then for each part.
const RESTORED: u64 = 50_000;
const REQUESTS: u64 = 25_000;
const PLAN: u64 = 8_000;
const TOOLS: u64 = 8_000;
const SKILL: u64 = 5_000;
const SKILLS: u64 = 25_000;
const FILE: u64 = 5_000;
const FILES: usize = 5;

pub struct Parts<'a> {
    pub history: &'a History,
    pub tail_from: usize,
    pub notes: Option<&'a Notes>,
    /// The notes do not reach the tail.
    pub has_gap: bool,
}

impl Parts<'_> {
    /// A bare one has no files.
    pub async fn compose(&self, turn: &Turn, budget: Budget, is_bare: bool) -> Boundary {
        let Turn { services, session, .. } = turn;
        let bytes = |tokens| self.history.meter.bytes_in(budget.scaled(tokens));
        let texts = services.texts();
        let mut parts = vec![texts.compacted.to_owned()];
        parts.extend(self.has_gap.then(|| texts.compacted_gap.to_owned()));
        parts.extend(self.notes.map(|notes| format!("# Notes\n{}", notes.text)));
        let restored_from = parts.len();
        parts.extend(self.requests(bytes(REQUESTS)));
        if let Some(goal) = lock(&session.conversation).goal.as_ref().filter(|goal| !goal.is_paused)
        {
            parts.push(format!("# The goal to work toward\n{}", goal.condition));
        }
        parts.extend(self.todos());
        let running = background::list(services).into_iter();
        let own = session.agent().map(|member| &member.badge.id);
        let running = running.filter(|task| task.running && task.parent.as_ref() == own);
        parts.extend(running.map(|task| format!("Still running: {} ({})", task.id, task.title)));
        if let Ok(plan) = plan::read(services, session).await {
            let (label, text) = (services.workspace.label(&plan.path), plan.text().trim_end());
            parts.push(format!("# The plan, in {label}\n{}", without_middle(text, bytes(PLAN))));
        }
        let (tools, manuals): (_, Vec<_>) =
            self.found_tools(turn, bytes(TOOLS)).into_iter().unzip();
        parts.extend(manuals);
        if !is_bare {
            parts.extend(self.skills(bytes(SKILL), bytes(SKILLS)));
        }
        let (policy, mut files) = (turn.policy(), Vec::new());
        for path in self.recent_files(turn).filter(|_| !is_bare) {
            let used: usize = parts[restored_from..].iter().map(String::len).sum();
            if files.len() == FILES || used + bytes(FILE) > bytes(RESTORED) {
                break;
            }
            let is_wanted = !files.contains(&path) && policy.plan_file.as_ref() != Some(&path);
            if is_wanted
                && policy.may_read(&path)
                && !policy.screen().hides(&path)
                && let Ok(Content::Text(file)) = services.workspace.content(&path).await
                && file.exists()
            {
                let page = Page::within(file.text(), None, bytes(FILE));
                session.seen.read(&path, &file.version, &page);
                parts.push(format!(
                    "# {}, as it stands now\n{}",
                    services.workspace.label(&path),
                    page.text
                ));
                files.push(path);
            }
        }
        Boundary {
            opening: parts.join("\n\n"),
            tail_from: self.tail_from,
            notes: self.notes.cloned(),
            files,
            tools,
        }
    }

    /// The latest is whole, whatever its size. Then come the one that began the turn, the first of
    /// all, and the rest from the newest, for as long as there is room.
    fn requests(&self, mut room: usize) -> Option<String> {
        let all = &self.history.requests;
        let latest = all.len().checked_sub(1)?;
        let mut kept = std::collections::BTreeMap::new();
        for index in [latest, self.turns_request(), 0].into_iter().chain((0..latest).rev()) {
            let request = &all[index];
            let is_in_tail = request.message.is_some_and(|message| message >= self.tail_from);
            let limit = if index == latest { usize::MAX } else { room / 3 * 2 };
            if !is_in_tail && !kept.contains_key(&index) && limit >= request.text.len().min(200) {
                let text = without_middle(&request.text, limit);
                room = room.saturating_sub(if index == latest { 0 } else { text.len() + 24 });
                kept.insert(index, format!("<request>\n{text}\n</request>"));
            }
        }
        let heading = "# What the person has asked, in their words, the latest last";
        (!kept.is_empty())
            .then(|| format!("{heading}\n{}", Vec::from_iter(kept.into_values()).join("\n")))
    }

    /// The index of the request that began the turn.
    fn turns_request(&self) -> usize {
        self.history.requests.iter().rposition(|request| request.began_turn).unwrap_or(0)
    }

    /// The latest have the first claim on the room. A skill keeps its start.
    fn skills(&self, longest: usize, mut room: usize) -> Vec<String> {
        let tail = self.history.messages.iter().skip(self.tail_from).flat_map(|m| &m.blocks);
        let is_in_tail =
            |text: &str| tail.clone().filter_map(Block::text).any(|own| own.contains(text));
        let mut kept = Vec::new();
        for (_, text) in self.history.skills.iter().rev().filter(|(_, text)| !is_in_tail(text)) {
            let text = tandem_text::shorten(text, longest);
            let Some(rest) = room.checked_sub(text.len()) else { break };
            room = rest;
            kept.insert(0, format!("# A skill that was used earlier\n{text}"));
        }
        kept
    }

    fn todos(&self) -> Option<String> {
        let line = |todo: &crate::Todo| match todo.status {
            TodoStatus::Pending => format!("\n[ ] {}", todo.content),
            TodoStatus::InProgress => format!("\n[in progress] {}", todo.content),
            TodoStatus::Completed => format!("\n[x] {}", todo.content),
        };
        let lines: String = self.history.todos.iter().map(line).collect();
        (!lines.is_empty()).then(|| format!("# The to-do list{lines}"))
    }

    /// The undeclared tools that have been used, the latest first, each with its manual.
    fn found_tools(&self, turn: &Turn, mut room: usize) -> Vec<(String, String)> {
        let mut unseen = tools::catalog::all(turn);
        let declared = self.history.prefix.iter().flat_map(|prefix| &prefix.tools);
        unseen.retain(|tool| declared.clone().all(|other| other.name != tool.name));
        let used =
            self.calls().map(|call| call.name).chain(self.history.restored_tools.iter().cloned());
        let found = used.filter_map(|name| {
            let tool = unseen.remove(unseen.iter().position(|tool| tool.name == name)?);
            let manual = format!("# A tool that you have used\n{}", tools::catalog::manual(&tool));
            room = room.checked_sub(manual.len())?;
            Some((name, manual))
        });
        found.collect()
    }

    /// The latest first.
    fn calls(&self) -> impl Iterator<Item = ToolCall> {
        let blocks = self.history.messages.iter().flat_map(|message| &message.blocks);
        blocks.rev().filter_map(Block::call).map(tools::unwrapped)
    }

    /// The latest first, with repeats.
    fn recent_files(&self, turn: &Turn) -> impl Iterator<Item = PathBuf> {
        let named = self.calls().filter_map(|call| {
            let arguments = tools::arguments(&call).ok()?;
            turn.services.workspace.resolve(arguments.get("file_path")?.as_str()?).ok()
        });
        // What the person attached may be the task itself.
        let requests = &self.history.requests[self.turns_request()..];
        let labels = requests.iter().rev().flat_map(|request| &request.attached);
        let attached = labels
            .filter_map(|label| turn.services.workspace.resolve(label.split(':').next()?).ok());
        let earlier = self.history.restored_files.iter().cloned();
        attached.chain(named).chain(earlier)
    }
}
