//! Offers a model that needs no key to a person who has none.

use crate::services::Services;
use crate::{Answer, Approval, ApprovalKind, Level, lock};

const QUESTION: &str = "No model is configured. Use an open one that needs no key?";
const TERMS: &str = "Your choice is saved. For a hosted model, decline and set its key.";

pub(super) async fn offer_model(services: &Services) {
    let settings = services.settings();
    if lock(&services.model).is_ok() || settings.model.is_some() || settings.broken.is_some() {
        return;
    }
    let offers = services.ports.machine.offers().await;
    let Some((first, _)) = offers.first() else { return };
    let mut approval = Approval::new(ApprovalKind::Question, QUESTION);
    approval.explain(TERMS);
    for (name, cost) in &offers {
        approval.offer(name, &format!("{name} ({cost})"));
    }
    match services.approvals.ask(approval).await {
        Answer::Chose(name) => {
            *lock(&services.model) = services.ports.machine.model(Some(&name));
            if let Err(cause) = services.ports.configuration.save_model(&name) {
                services
                    .events
                    .notice(Level::Warning, format!("The choice was not saved. {cause}"));
            }
        }
        Answer::Unattended => {
            services.events.notice(Level::Info, format!("--model {first} needs no key here."));
        }
        _ => {}
    }
}
