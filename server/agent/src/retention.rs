//! When old conversations are deleted, if the person has asked for that.

use std::time::Duration;

use crate::services::Services;
use crate::{Level, count, off_thread};

const DAY: Duration = Duration::from_secs(24 * 3600);
const PAUSE_MS: u64 = 3600 * 1000;

#[derive(Default)]
pub struct Retention {
    next_ms: u64,
}

impl Retention {
    /// Only then, so that no request waits, and the conversation that was asked for is open.
    pub async fn after_turn(&mut self, services: &Services) {
        let settings = services.settings();
        // A file that cannot be understood may keep them for longer.
        let Some(days) = settings.retention_days.filter(|_| settings.broken.is_none()) else {
            return;
        };
        let (store, now_ms) = (services.ports.store.clone(), services.ports.machine.now_ms());
        if now_ms < self.next_ms {
            return;
        }
        self.next_ms = now_ms + PAUSE_MS;
        let outcomes = off_thread(move || store.expire(DAY * days.get())).await;
        let deleted = outcomes.iter().flatten().count();
        if deleted > 0 {
            let (deleted, age) =
                (count(deleted, "conversation"), count(days.get() as usize, "day"));
            let text = format!("Deleted {deleted} not used for {age}, as retentionDays asks.");
            services.events.notice(Level::Info, text);
        }
        if let Some(error) = outcomes.into_iter().find_map(Result::err) {
            let text = format!("Cannot delete an old conversation. {error}");
            services.events.notice(Level::Warning, text);
        }
    }
}
