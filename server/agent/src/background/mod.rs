//! Work that goes on beside the turns, as the person sees and stops it.

mod commands;
pub mod schedule;

use crate::services::Services;
use crate::{Event, TaskKind, TaskState};
pub use commands::Tasks;

pub fn list(services: &Services) -> Vec<TaskState> {
    let Some(session) = services.session() else { return Vec::new() };
    [session.tasks.list(), session.schedule.list()].concat()
}

pub fn announce(services: &Services) {
    services.events.send(Event::Tasks { tasks: list(services) });
}

/// `/stop`.
pub async fn stop(services: &Services, id: &str) -> Result<String, String> {
    let session = services.session().ok_or("Nothing has been started.")?;
    let all = list(services);
    match all.iter().find(|task| task.id == id).map(|task| task.kind) {
        Some(TaskKind::Schedule) => session.schedule.remove(services, id)?,
        _ => session.tasks.job(id)?.stop().await,
    }
    Ok(format!("Stopped {id}."))
}
