//! `/context`: what fills the window.

use tandem_model::{Block, Role};

use super::Budget;
use crate::conversation::{is_note, weight_of_block};
use crate::cost::report::grouped;
use crate::lock;
use crate::services::Services;

const BAR_WIDTH: u64 = 24;
const KINDS: [&str; 7] = [
    "System prompt",
    "Project and instructions",
    "Tools",
    "Your prompts",
    "Attachments and notes",
    "Replies and calls",
    "Tool results",
];

pub fn show(services: &Services) -> Result<String, String> {
    let model = lock(&services.model).clone()?;
    let Some(session) = services.session() else {
        return Ok(format!("Nothing yet of {} tokens.", grouped(model.profile().context_window)));
    };
    let budget = Budget::of(model.as_ref(), &session);
    let history = lock(&session.conversation).history.clone();
    let prefix = history.prefix.clone().unwrap_or_default();
    let mut system = prefix.system.iter().map(String::len);
    let mut weights =
        [system.next().unwrap_or(0), system.sum(), prefix.weight_of_tools(), 0, 0, 0, 0];
    for message in history.messages.iter() {
        for block in &message.blocks {
            let kind = match block {
                _ if message.role == Role::Assistant => 5,
                Block::Result(_) => 6,
                Block::Text { text } if !is_note(text) => 3,
                _ => 4,
            };
            weights[kind] += weight_of_block(block);
        }
    }
    let (used, window) = (history.meter.tokens(), budget.window.max(1));
    let whole = weights.iter().sum::<usize>().max(1) as f64;
    let mut lines = vec![format!(
        "{}  {} of {} tokens ({}%)",
        bar(used, window),
        grouped(used),
        grouped(window),
        used.saturating_mul(100).div_ceil(window)
    )];
    for (kind, weight) in KINDS.into_iter().zip(weights).filter(|(_, weight)| *weight > 0) {
        let tokens = (used as f64 * weight as f64 / whole) as u64;
        lines.push(format!("{}  {kind}: {}", bar(tokens, used.max(1)), grouped(tokens)));
    }
    lines.push(format!(
        "The parts are estimates.\nCompaction begins at {} tokens.",
        grouped(budget.threshold())
    ));
    Ok(lines.join("\n"))
}

fn bar(part: u64, whole: u64) -> String {
    let filled = part.saturating_mul(BAR_WIDTH).div_ceil(whole).min(BAR_WIDTH) as usize;
    "█".repeat(filled) + &"░".repeat(BAR_WIDTH as usize - filled)
}
