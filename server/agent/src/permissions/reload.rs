//! Keeps the settings in step with their files.

use std::sync::Arc;

use tandem_policy::Rank;

use super::trust;
use crate::ports::configuration::{ChangedFile, Loaded};
use crate::services::Services;
use crate::{Level, hooks, lock};

/// Takes in the files that have changed, unless a ConfigChange hook holds them back.
pub async fn refresh(services: &Arc<Services>) {
    let alone = services.reloading.clone().lock_owned().await;
    let changed = services.ports.configuration.changed();
    if changed.is_empty() {
        return;
    }
    // A task of its own, so that a cancel cannot lose a change that has been reported.
    let services = services.clone();
    let _ = tokio::spawn(async move {
        let (_alone, mut accepted) = (alone, Vec::new());
        for file in changed {
            match hooks::lifecycle::config_changed(&services, &file).await {
                Some(reason) if file.rank != Rank::Managed => {
                    let text = format!(
                        "A hook holds back the change to {}: {reason}",
                        file.path.display()
                    );
                    services.events.notice(Level::Warning, text);
                }
                _ => accepted.push(file),
            }
        }
        reload(&services, &accepted);
        if services.session().is_some() {
            trust::offer(&services);
        }
    })
    .await;
}

/// A command may just have changed the script that a hook is about to run.
pub fn recheck_trust(services: &Arc<Services>) {
    let old = services.settings();
    let is_projects = |hook: &hooks::Hook| matches!(hook.source.rank, Rank::Project | Rank::Local);
    if old.hooks.iter().any(is_projects)
        && services.ports.configuration.reload(&[]).settings.trust != old.trust
    {
        reload(services, &[]);
        trust::offer(services);
    }
}

pub(super) fn reload(services: &Services, files: &[ChangedFile]) {
    let Loaded { settings: new, problems } = services.ports.configuration.reload(files);
    let new = Arc::new(new);
    let old = std::mem::replace(&mut *lock(&services.settings), new.clone());
    problems.into_iter().for_each(|(level, text)| services.events.notice(level, text));
    // What the person has chosen since the start outranks a default.
    if new.mode != old.mode && services.mode() == old.mode {
        lock(&services.modes).enter(new.mode);
    }
    if new.model != old.model {
        *lock(&services.model) = services.ports.machine.model(new.model.as_deref());
    } else if new.models != old.models {
        let mut model = lock(&services.model);
        let name = model.as_ref().map(|model| model.name()).ok().or(new.model.as_deref());
        *model = services.ports.machine.model(name);
    }
    if new.effort != old.effort {
        *lock(&services.effort) = new.effort;
    }
    crate::mcp::configure(services);
    services.send_status();
}
