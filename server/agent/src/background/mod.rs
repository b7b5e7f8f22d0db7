//! Work that goes on beside the turns, as the person sees and stops it.

mod commands;
pub mod schedule;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::crew::board;
use crate::services::Services;
use crate::{Event, TaskState, lock};
pub use commands::Tasks;

/// Agents change often, so what happens within this time is announced together.
const PAUSE: Duration = Duration::from_millis(100);

pub fn list(services: &Services) -> Vec<TaskState> {
    let Some(session) = services.session() else { return Vec::new() };
    let id_of = |name: &str| session.crew.get(name).map(|member| member.badge.id.clone());
    let tasks = board::look(&session, |board| board.shown(id_of));
    [session.crew.list(), tasks, session.tasks.list(), session.schedule.list()].concat()
}

pub fn announce(services: &Services) {
    // So that an older list cannot be sent after a newer one.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = lock(&ONE_AT_A_TIME);
    services.events.send(Event::Tasks { tasks: list(services) });
}

/// After a `conversation` event, which has cleared the view.
pub fn announce_again(services: &Services) {
    if !list(services).is_empty() {
        announce(services);
    }
}

pub async fn watch(services: Arc<Services>) {
    loop {
        services.background_changed.notified().await;
        announce(&services);
        tokio::time::sleep(PAUSE).await;
    }
}

/// `/stop`.
pub async fn stop(services: &Services, id: &str) -> Result<String, String> {
    let session = services.session().ok_or("Nothing has been started.")?;
    let is_scheduled = session.schedule.list().iter().any(|job| job.id == id);
    match session.crew.get(id) {
        Some(member) => member.stop(),
        None if is_scheduled => session.schedule.remove(services, id)?,
        None => session.tasks.job(id)?.stop().await,
    }
    Ok(format!("Stopped {id}."))
}
