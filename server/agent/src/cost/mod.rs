//! Every request is checked against the budgets before it is sent, and charged afterwards.

pub mod report;

use std::io;
use std::sync::Mutex;

use tandem_model::{Model, Usage};
use tokio::time::Instant;

use crate::conversation::{Conversation, Record};
use crate::services::Services;
use crate::session::Session;
use crate::{Level, lock};
use report::dollars;

const NOTICE_USD: f64 = 5.0;

/// What the log does not tell.
pub struct Tab {
    /// Spent before this run opened the conversation.
    earlier_usd: f64,
    turn_began: Mutex<Option<Instant>>,
}

impl Tab {
    pub fn new(conversation: &Conversation) -> Self {
        Self { earlier_usd: conversation.totals.all.cost_usd, turn_began: Mutex::default() }
    }

    pub fn begin_turn(&self) {
        *lock(&self.turn_began) = Some(Instant::now());
    }

    pub fn end_turn(&self) -> Record {
        Record::Worked { ms: lock(&self.turn_began).take().map_or(0, ms_since) }
    }
}

/// An error says why no request may go to this model.
pub fn check(services: &Services, model: &dyn Model) -> Result<(), String> {
    let (for_run, for_conversation) =
        (services.limits.budget_usd, services.settings().max_budget_usd);
    if for_run.or(for_conversation).is_some() && model.profile().price.is_none() {
        return Err(format!("A budget cannot be kept: the price of {} is unknown.", model.name()));
    }
    let spent = spent(services);
    let in_run = spent - services.session().map_or(0.0, |session| session.tab.earlier_usd);
    match (for_run, for_conversation) {
        (Some(budget), _) if in_run >= budget => {
            Err(format!("Spent {} of a ${budget} budget.", dollars(in_run)))
        }
        (_, Some(budget)) if spent >= budget => Err(format!(
            "This conversation has spent {} of a ${budget} budget. Raise maxBudgetUsd, or /clear.",
            dollars(spent)
        )),
        _ => Ok(()),
    }
}

/// Records a request that was sent at `sent` and has just been answered.
pub fn charge(
    services: &Services,
    session: &Session,
    model: &dyn Model,
    usage: Usage,
    sent: Instant,
    is_side_job: bool,
) -> io::Result<()> {
    // Some servers report nothing, and a budget must hold for them too.
    let estimate = || Usage { input: lock(&session.conversation).history.meter.tokens(), ..usage };
    let billed = if usage.prompt() == 0 { estimate() } else { usage };
    let (before, cost_usd) =
        (spent(services), model.profile().price.map(|price| price.of(&billed)));
    let (model, ms) = (model.name().to_owned(), ms_since(sent));
    let stored = session.record(Record::Usage { model, usage, cost_usd, ms, is_side_job });
    let now = spent(services);
    if before < NOTICE_USD && now >= NOTICE_USD {
        let text = format!("This conversation has cost {} so far. /cost says how.", dollars(now));
        services.events.notice(Level::Warning, text);
    }
    services.send_status();
    stored
}

/// By the open conversation, to which its helpers' requests count.
fn spent(services: &Services) -> f64 {
    services.session().map_or(0.0, |session| lock(&session.conversation).totals.all.cost_usd)
}

fn ms_since(start: Instant) -> u64 {
    start.elapsed().as_millis() as u64
}
