//! `/cost`. Its lines are short, since chat panes are narrow.

use super::ms_since;
use crate::conversation::Spent;
use crate::services::Services;
use crate::time::duration;
use crate::{count, lock};

pub fn show(services: &Services) -> String {
    let Some(session) = services.session() else { return format!("Cost: {}", total(services)) };
    let totals = lock(&session.conversation).totals.clone();
    let running_ms = lock(&session.tab.turn_began).map_or(0, ms_since);
    let mut lines = vec![
        format!("Cost: {}", total(services)),
        format!(
            "Time: {} in turns, {} waiting for models",
            span(totals.wall_ms.saturating_add(running_ms)),
            span(totals.all.model_ms)
        ),
        format!("Lines edited: +{} -{}", totals.lines_added, totals.lines_removed),
    ];
    lines.extend(totals.by_model.iter().map(|(name, spent)| of_model(name, spent)));
    lines.join("\n")
}

/// The open conversation's cost, and its budget.
pub fn total(services: &Services) -> String {
    let spent = services.session().map(|session| lock(&session.conversation).totals.all);
    let budget = services.settings().max_budget_usd.map(|usd| format!(" of a ${usd} budget"));
    price(&spent.unwrap_or_default()) + &budget.unwrap_or_default()
}

fn of_model(name: &str, spent: &Spent) -> String {
    let usage = spent.usage;
    let side_jobs = match spent.side_jobs {
        0 => String::new(),
        number => format!(" ({})", count(number, "side job")),
    };
    format!(
        "\n{name}: {}\n  {}{side_jobs} in {}\n  Tokens: {} in, {} out\n  \
         Cache: {:.0}% hit, {} read, {} written",
        price(spent),
        count(spent.requests, "request"),
        span(spent.model_ms),
        grouped(usage.prompt()),
        grouped(usage.output),
        (usage.cache_read as f64 * 100.0 / usage.prompt().max(1) as f64).floor(),
        grouped(usage.cache_read),
        grouped(usage.cache_write),
    )
}

fn span(ms: u64) -> String {
    duration(ms as f64 / 1000.0)
}

pub fn price(spent: &Spent) -> String {
    match spent.has_unpriced {
        false => dollars(spent.cost_usd),
        true if spent.cost_usd > 0.0 => format!("unknown, at least {}", dollars(spent.cost_usd)),
        true => "unknown".to_owned(),
    }
}

pub fn dollars(usd: f64) -> String {
    let places = if usd > 0.0 && usd < 0.1 { 4 } else { 2 };
    format!("${usd:.places$}")
}

/// `1,234,567`.
pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
