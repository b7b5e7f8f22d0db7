//! Rules that the person makes on the way: for the conversation, or saved to the settings.

use serde::{Deserialize, Serialize};
use tandem_policy::{Mode, PROJECT_EDITS, Rank, Rule, Source, Verdict};

use super::reload::reload;
use crate::conversation::Record;
use crate::services::Services;
use crate::session::Session;
use crate::{Approval, Level, Settings, lock};

/// A choice's id, where its rules go, and how that is said.
const PLACES: [(&str, Rank, &str); 3] = [
    ("always", Rank::Conversation, "in this conversation"),
    ("project", Rank::Local, "in this project"),
    ("user", Rank::User, "in all projects"),
];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    pub allow: Vec<String>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
}

impl Rules {
    pub fn allowing(allow: Vec<String>) -> Self {
        Self { allow, ..Self::default() }
    }

    pub(crate) fn parse(&self, services: &Services) -> Result<Vec<Rule>, String> {
        let source =
            Source { rank: Rank::Conversation, file: None, anchor: services.workspace.root() };
        let lists =
            [(&self.allow, Verdict::Allow), (&self.ask, Verdict::Ask), (&self.deny, Verdict::Deny)];
        let texts =
            lists.into_iter().flat_map(|(list, verdict)| list.iter().map(move |t| (t, verdict)));
        texts
            .map(|(text, verdict)| {
                Rule::parse(text, verdict, source.clone())
                    .map_err(|cause| format!("{text}: {cause}"))
            })
            .collect()
    }

    /// They hold for the rest of the conversation, after a resume too.
    pub(crate) fn add_to(self, services: &Services, session: &Session) -> Result<(), String> {
        lock(&session.rules).extend(self.parse(services)?);
        session.store(Record::Rules(self))
    }
}

pub(super) fn counts(rule: &Rule, settings: &Settings) -> bool {
    rule.verdict() != Verdict::Allow || !settings.has_only_managed_rules
}

/// Adds an "Always allow" choice for each place where the suggested rules can be kept.
pub fn offer_always(services: &Services, approval: &mut Approval, suggested: &[String]) {
    if suggested.is_empty() || services.settings().has_only_managed_rules {
        return;
    }
    let what = if suggested == [PROJECT_EDITS] { "edits".to_owned() } else { suggested.join(", ") };
    for (id, _, place) in PLACES {
        approval.offer(id, &format!("Always allow {what} {place}"));
    }
}

/// Acts on the choice, if it is one of [`offer_always`].
pub fn remember(services: &Services, session: &Session, choice: &str, suggested: &[String]) {
    let Some(&(_, rank, _)) = PLACES.iter().find(|(id, ..)| *id == choice) else { return };
    let for_now = || Rules::allowing(suggested.to_vec()).add_to(services, session);
    let kept = match rank {
        // The mode is in sight, and as easily left again.
        Rank::Conversation if suggested == [PROJECT_EDITS] && services.mode() == Mode::Default => {
            services.set_mode(Mode::AcceptEdits)
        }
        Rank::Conversation => for_now(),
        _ => match services.ports.configuration.save_rules(rank, suggested) {
            Ok(()) => {
                reload(services, &[]);
                Ok(())
            }
            Err(cause) => for_now().and(Err(format!("{cause} It holds for this conversation."))),
        },
    };
    if let Err(cause) = kept {
        services.events.notice(Level::Error, format!("The rule was not saved. {cause}"));
    }
}
