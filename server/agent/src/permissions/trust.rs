//! Asks whether what the folder holds may take effect.

use std::sync::{Arc, Mutex};

use tokio_util::task::AbortOnDropHandle;

use super::reload::reload;
use crate::services::Services;
use crate::{Answer, Approval, ApprovalKind, Level, Trust, commands, lock};

/// The fingerprint last asked about, and the wait for the answer.
#[derive(Default)]
pub struct TrustQuestion(Mutex<(String, Option<AbortOnDropHandle<()>>)>);

impl TrustQuestion {
    pub fn withdraw(&self) {
        lock(&self.0).1 = None;
    }
}

/// Asks once for each state of what is waiting. Nothing waits for the answer.
pub fn offer(services: &Arc<Services>) {
    let trust = services.settings().trust.clone();
    let mut question = lock(&services.trust_question.0);
    if question.0 == trust.fingerprint {
        return;
    }
    *question = (trust.fingerprint.clone(), None);
    if trust.waiting.is_empty() {
        return;
    }
    if services.ports.editor.is_none() || trust.is_refused_by_editor {
        let how = match trust.is_refused_by_editor {
            true => "Trust it in the editor to use them",
            false => "--trust uses them for one run, and /trust from now on",
        };
        let text = format!("This folder is not trusted with these. {how}:{}", list(&trust));
        return services.events.notice(Level::Warning, text);
    }
    let services = services.clone();
    question.1 = Some(AbortOnDropHandle::new(tokio::spawn(async move {
        if let Answer::Chose(_) = services.approvals.ask(approval(&services, &trust)).await {
            commands::report(&services, accept(&services, &trust));
        }
    })));
}

/// For `/trust`.
pub fn grant(services: &Services) -> Result<String, String> {
    services.trust_question.withdraw();
    accept(services, &services.settings().trust)
}

/// For what needs a trusted folder in an editor. Waits for the person if it is not.
pub async fn require(services: &Services, purpose: &str) -> Result<(), String> {
    let trust = services.settings().trust.clone();
    if trust.is_granted || services.ports.editor.is_none() {
        return Ok(());
    }
    let refusal = format!("{purpose} needs a trusted folder.");
    if trust.is_refused_by_editor {
        return Err(refusal);
    }
    services.trust_question.withdraw();
    let mut approval = approval(services, &trust);
    approval.explain(&refusal);
    match services.approvals.ask(approval).await {
        Answer::Chose(_) => accept(services, &trust).map(drop),
        _ => Err(refusal),
    }
}

fn accept(services: &Services, trust: &Trust) -> Result<String, String> {
    if trust.is_refused_by_editor {
        return Err("The editor restricts this folder. Trust it there.".to_owned());
    }
    services.ports.configuration.trust(&trust.fingerprint)?;
    reload(services, &[]);
    let with = if trust.waiting.is_empty() { "." } else { ", with:" };
    Ok(format!("{} is trusted{with}{}", services.workspace.root().display(), list(trust)))
}

fn approval(services: &Services, trust: &Trust) -> Approval {
    let root = services.workspace.root();
    let name = root.file_name().unwrap_or(root.as_os_str()).to_string_lossy();
    let title = match trust.is_granted {
        true => format!("Trust what has changed in the settings of {name}?"),
        false => format!("Trust the folder {name}?"),
    };
    let mut approval = Approval::new(ApprovalKind::Trust, &title);
    if !trust.waiting.is_empty() {
        approval.explain(&format!("These take effect only if you do:{}", list(trust)));
    }
    approval.offer("allow", "Allow: Trust this folder");
    approval
}

fn list(trust: &Trust) -> String {
    trust.waiting.iter().map(|line| format!("\n- {line}")).collect()
}
