//! The events of a conversation as a whole.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::{Value, json};
use tandem_policy::Rank;

use super::{Firing, HookEvent, Said, exist};
use crate::ports::configuration::ChangedFile;
use crate::services::Services;
use crate::session::{Origin, Session};
use crate::{Level, lock};

const IDLE_AFTER: Duration = Duration::from_secs(60);
const WATCH_INTERVAL: Duration = Duration::from_secs(1);

/// Runs the Setup and SessionStart hooks that are due.
pub async fn start(services: &Arc<Services>, session: &Arc<Session>) -> Said {
    let mut said = Said::default();
    if services.wants_setup.swap(false, Ordering::Relaxed) {
        let firing = Firing::of(services, session, HookEvent::Setup).about("init");
        said = firing.fire(|| json!({"trigger": "init"})).await;
    }
    let source = match session.origin {
        Origin::Resume => "resume",
        Origin::Clear => "clear",
        _ => "startup",
    };
    let firing = Firing::of(services, session, HookEvent::SessionStart).about(source);
    let mut due = firing.matching().await;
    due.retain(|hook| !lock(&session.hooks.started).contains(&hook.config.handler));
    lock(&session.hooks.started).extend(due.iter().map(|hook| hook.config.handler.clone()));
    let model = lock(&services.model).as_ref().ok().map(|model| model.name().to_owned());
    said = said.and(firing.run(due, || json!({"source": source, "model": model})).await);
    look_at_files(services, session);
    show_blocks(services, &mut said);
    said
}

pub async fn end(services: &Arc<Services>, session: &Arc<Session>, reason: &str) {
    let firing = Firing::of(services, session, HookEvent::SessionEnd).about(reason);
    let last_ones = session.hooks.let_finish();
    let (mut said, _) = tokio::join!(firing.fire(|| json!({"reason": reason})), last_ones);
    show_blocks(services, &mut said);
}

/// For an event that hooks can only take note of. The turn does not wait for them.
pub fn announce(
    services: &Arc<Services>,
    session: &Arc<Session>,
    event: HookEvent,
    subject: Option<&str>,
    fields: Value,
) {
    if exist(services, session, &[event]) {
        let (services, owner, subject) =
            (services.clone(), session.clone(), subject.map(str::to_owned));
        session.hooks.spawn(async move {
            let firing =
                Firing { subject: subject.as_deref(), ..Firing::of(&services, &owner, event) };
            let mut said = firing.fire(|| fields).await;
            show_blocks(&services, &mut said);
            owner.hooks.tell(said.context);
        });
    }
}

pub fn notify(services: &Arc<Services>, session: &Arc<Session>, kind: &str, message: &str) {
    let fields = json!({"notification_type": kind, "title": "Tandem", "message": message});
    announce(services, session, HookEvent::Notification, Some(kind), fields);
}

/// Notifies if the person has not come back a while after a turn.
pub fn await_person(services: &Arc<Services>, session: &Arc<Session>) {
    if exist(services, session, &[HookEvent::Notification]) {
        let (services, owner) = (services.clone(), session.clone());
        let records = lock(&session.conversation).records;
        session.hooks.spawn_idle(async move {
            tokio::time::sleep(IDLE_AFTER).await;
            if lock(&owner.conversation).records == records {
                notify(&services, &owner, "idle_prompt", "Tandem is waiting for you.");
            }
        });
    }
}

/// A hook's reason to hold the change back.
pub fn config_changed<'a>(
    services: &'a Arc<Services>,
    file: &'a ChangedFile,
) -> BoxFuture<'a, Option<String>> {
    let source = match file.rank {
        Rank::Managed => "policy_settings",
        Rank::Project => "project_settings",
        Rank::Local => "local_settings",
        _ => "user_settings",
    };
    async move {
        let session = services.session()?;
        let firing = Firing::of(services, &session, HookEvent::ConfigChange).about(source);
        let fields = || json!({"source": source, "file_path": file.path.to_string_lossy()});
        firing.fire(fields).await.block()
    }
    .boxed()
}

/// Fires FileChanged for the files that its matchers name. From the first look it keeps looking.
pub fn look_at_files(services: &Arc<Services>, session: &Arc<Session>) {
    let (settings, root) = (services.settings(), services.workspace.root());
    let hooks = settings.hooks.iter().filter(|hook| hook.event == HookEvent::FileChanged);
    let mut watched = lock(&session.hooks.watched);
    let was_watching = !watched.is_empty();
    for name in hooks.flat_map(|hook| hook.matcher.names()) {
        let path = root.join(name);
        let now = services.ports.disk.stamp(&path);
        let event = match (watched.insert(path.clone(), now).unwrap_or(now), now) {
            (before, now) if before == now => continue,
            (None, _) => "add",
            (_, None) => "unlink",
            _ => "change",
        };
        let fields = json!({"file_path": path.to_string_lossy(), "event": event});
        announce(services, session, HookEvent::FileChanged, Some(name), fields);
    }
    if !was_watching && !watched.is_empty() {
        let (services, owner) = (services.clone(), session.clone());
        session.hooks.spawn_idle(async move {
            loop {
                tokio::time::sleep(WATCH_INTERVAL).await;
                look_at_files(&services, &owner);
            }
        });
    }
}

/// Where there is nothing to block, the reason is for the person.
fn show_blocks(services: &Services, said: &mut Said) {
    for text in said.blocks.drain(..) {
        services.events.notice(Level::Warning, format!("A hook says: {text}"));
    }
}
