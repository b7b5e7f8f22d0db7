//! What a conversation has used and done. A rewind takes none of it back.

use std::collections::BTreeMap;

use tandem_model::Usage;

use super::Record;

#[derive(Debug, Clone, Default)]
pub struct Totals {
    pub all: Spent,
    pub by_model: BTreeMap<String, Spent>,
    /// In the turns that have ended.
    pub wall_ms: u64,
    pub lines_added: usize,
    pub lines_removed: usize,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Spent {
    pub usage: Usage,
    /// For the requests that had a price.
    pub cost_usd: f64,
    pub has_unpriced: bool,
    pub requests: usize,
    pub side_jobs: usize,
    pub model_ms: u64,
}

impl Totals {
    pub(super) fn apply(&mut self, record: &Record) {
        match record {
            Record::Usage { model, usage, cost_usd, ms, is_side_job } => {
                for spent in [&mut self.all, self.by_model.entry(model.clone()).or_default()] {
                    spent.usage += *usage;
                    spent.cost_usd += cost_usd.unwrap_or_default();
                    spent.has_unpriced |= cost_usd.is_none();
                    spent.requests += 1;
                    spent.side_jobs += usize::from(*is_side_job);
                    spent.model_ms = spent.model_ms.saturating_add(*ms);
                }
            }
            Record::Worked { ms } => self.wall_ms = self.wall_ms.saturating_add(*ms),
            Record::Result { diff: Some(diff), .. } => self.count_lines(diff),
            Record::Delegated { added, removed } => {
                self.lines_added = self.lines_added.saturating_add(*added);
                self.lines_removed = self.lines_removed.saturating_add(*removed);
            }
            _ => {}
        }
    }

    /// A removed `-- comment` looks like a file's header, but for the lines after it.
    fn count_lines(&mut self, diff: &str) {
        let lines: Vec<_> = diff.lines().collect();
        let mut is_in_hunk = false;
        for (index, line) in lines.iter().enumerate() {
            let has = |ahead: usize, start| {
                lines.get(index + ahead).is_some_and(|line| line.starts_with(start))
            };
            is_in_hunk &= !(has(0, "--- ") && has(1, "+++ ") && has(2, "@@"));
            is_in_hunk |= has(0, "@@");
            self.lines_added += usize::from(is_in_hunk && line.starts_with('+'));
            self.lines_removed += usize::from(is_in_hunk && line.starts_with('-'));
        }
    }
}
