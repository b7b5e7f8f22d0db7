//! `/status`: what this conversation runs with.

use crate::cost::report::{grouped, total};
use crate::services::Services;
use crate::{count, lock, memory};

pub async fn show(services: &Services) -> String {
    let memory = memory::command::state(services).await;
    let (settings, session) = (services.settings(), services.session());
    let model = lock(&services.model).clone();
    let mut lines = vec![format!("Tandem {}", env!("CARGO_PKG_VERSION"))];
    let mut add = |name: &str, value: String| lines.push(format!("{name}: {value}"));

    for root in services.workspace.roots() {
        add("Project", root.display().to_string());
    }
    let trust = match settings.trust.waiting.len() {
        0 if settings.trust.is_granted => "granted".to_owned(),
        0 => "not granted, and nothing waits for it".to_owned(),
        waiting => format!("{} waiting for /trust", count(waiting, "item")),
    };
    add("Trust", trust);
    add("Model", model.as_ref().map_or_else(Clone::clone, |model| model.name().to_owned()));
    add("Effort", lock(&services.effort).map_or("auto", |effort| effort.name()).to_owned());
    add("Mode", services.mode().to_string());
    let sandbox = match services.ports.surroundings.can_confine() {
        Ok(()) if settings.sandbox.is_enabled => "for every command".to_owned(),
        Ok(()) => "available".to_owned(),
        Err(cause) => format!("not available ({cause})"),
    };
    add("Sandbox", sandbox);
    add("Memory", memory);
    let Some(session) = session else {
        add("Conversation", "none yet".to_owned());
        return lines.join("\n");
    };
    add("Cost", total(services));
    let running = crate::background::list(services).into_iter().filter(|task| task.running);
    let conversation = lock(&session.conversation);
    let window = model.map(|model| format!(" of {}", grouped(model.profile().context_window)));
    let tokens = grouped(conversation.history.meter.tokens());
    add("Context", format!("{tokens}{} tokens", window.unwrap_or_default()));
    if let Some(goal) = &conversation.goal {
        add(if goal.is_paused { "Paused goal" } else { "Goal" }, goal.condition.clone());
    }
    for task in running {
        add("Running", format!("{} ({})", task.title, task.id));
    }
    let title = conversation.title.as_deref().unwrap_or("untitled");
    add("Conversation", format!("{title} ({})", session.log.id()));
    add("Log", session.log.path().display().to_string());
    lines.join("\n")
}
