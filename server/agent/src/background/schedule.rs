//! Prompts that come by the clock. Each waits until the agent is idle, and is set again only when
//! its turn is over, so none piles up.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use croner::Cron;
use jiff::{SignedDuration, ZonedDateTime};
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

use crate::services::Services;
use crate::{Level, Prompt, TaskKind, TaskState, lock, time};

const MOST_JOBS: usize = 50;
/// Of one that repeats, so that a forgotten one stops costing money.
const LIFETIME: SignedDuration = SignedDuration::from_hours(7 * 24);
/// A timer stands still while the machine sleeps, so the clock is looked at this often.
const LONGEST_NAP: Duration = Duration::from_secs(60);
const TIME: &str = "%a %d %b %H:%M";

pub enum When {
    /// For `/loop`: at once, and then this long after each turn has ended.
    Every(SignedDuration),
    Repeatedly(Cron),
    Once(Cron),
}

#[derive(Default)]
pub struct Schedule {
    made: AtomicU32,
    jobs: Mutex<BTreeMap<u32, Job>>,
    shrinks: Notify,
    /// Of all that is scheduled until the person next writes, so that a prompt which schedules the
    /// next one ends too.
    expiry: Mutex<Option<ZonedDateTime>>,
}

struct Job {
    shown: TaskState,
    is_loop: bool,
    _timer: AbortOnDropHandle<()>,
}

impl When {
    fn next(&self, now: &ZonedDateTime) -> Option<ZonedDateTime> {
        match self {
            Self::Every(pause) => now.checked_add(*pause).ok(),
            Self::Repeatedly(cron) | Self::Once(cron) => cron.find_next_occurrence(now, false).ok(),
        }
    }

    fn describe(&self, due: &ZonedDateTime) -> String {
        let due = due.strftime(TIME);
        match self {
            Self::Every(pause) => format!("every {}", time::duration(pause.as_secs_f64())),
            Self::Repeatedly(cron) => format!("at {}, next {due}", cron.pattern),
            Self::Once(_) => format!("once, {due}"),
        }
    }
}

impl Schedule {
    /// `words` is the prompt as the person should see it.
    pub fn add(
        &self,
        services: &Arc<Services>,
        when: When,
        words: &str,
        prompt: Prompt,
    ) -> Result<TaskState, String> {
        let now = services.ports.machine.now();
        let expiry = lock(&self.expiry).get_or_insert_with(|| now.saturating_add(LIFETIME)).clone();
        let next = when.next(&now).ok_or("That time never comes.")?;
        if next > expiry {
            let (next, expiry) = (next.strftime(TIME), expiry.strftime(TIME));
            return Err(format!(
                "It would come on {next}, but schedules last 7 days, to {expiry}."
            ));
        }
        let mut jobs = lock(&self.jobs);
        if jobs.len() == MOST_JOBS {
            return Err(format!("{MOST_JOBS} prompts are scheduled already. Delete one first."));
        }
        let number = self.made.fetch_add(1, Ordering::Relaxed) + 1;
        let shown = TaskState::new(TaskKind::Schedule, &id(number), words, &when.describe(&next));
        let is_loop = matches!(when, When::Every(_));
        let timer = Timer { services: services.clone(), number, when, prompt, expiry };
        let _timer =
            AbortOnDropHandle::new(tokio::spawn(timer.run(if is_loop { now } else { next })));
        jobs.insert(number, Job { shown: shown.clone(), is_loop, _timer });
        drop(jobs);
        super::announce(services);
        Ok(shown)
    }

    /// The person has written.
    pub fn renew(&self) {
        *lock(&self.expiry) = None;
    }

    pub fn list(&self) -> Vec<TaskState> {
        lock(&self.jobs).values().map(|job| job.shown.clone()).collect()
    }

    pub fn remove(&self, services: &Services, id: &str) -> Result<(), String> {
        let removed = lock(&self.jobs).extract_if(.., |_, job| job.shown.id == id).next();
        removed.ok_or_else(|| format!("No prompt is scheduled as {id}."))?;
        self.shrinks.notify_waiters();
        super::announce(services);
        Ok(())
    }

    pub fn clear(&self) {
        lock(&self.jobs).clear();
        self.shrinks.notify_waiters();
    }

    /// Waits until the person's loops have ended. False if there were none.
    pub async fn await_loops(&self) -> bool {
        let has_loops = || lock(&self.jobs).values().any(|job| job.is_loop);
        let had_any = has_loops();
        while let shrinks = self.shrinks.notified()
            && has_loops()
        {
            shrinks.await;
        }
        had_any
    }
}

struct Timer {
    services: Arc<Services>,
    number: u32,
    when: When,
    prompt: Prompt,
    expiry: ZonedDateTime,
}

impl Timer {
    async fn run(self, mut due: ZonedDateTime) {
        let Self { services, number, when, prompt, expiry } = self;
        let Some(session) = services.session() else { return };
        let now = || services.ports.machine.now();
        loop {
            while let Ok(left) = Duration::try_from(now().duration_until(&due))
                && !left.is_zero()
            {
                tokio::time::sleep(left.min(LONGEST_NAP)).await;
            }
            services.inbox.push_when_idle(prompt.clone()).await;
            if let When::Once(_) = when {
                break;
            }
            services.inbox.settled().await;
            let Some(next) = when.next(&now()).filter(|next| *next <= expiry) else {
                let text = format!("{} has expired, as each does after 7 days.", id(number));
                services.events.notice(Level::Info, text);
                break;
            };
            due = next;
            if let Some(job) = lock(&session.schedule.jobs).get_mut(&number) {
                job.shown.state = when.describe(&due);
            }
            super::announce(&services);
        }
        let _ = session.schedule.remove(&services, &id(number));
    }
}

fn id(number: u32) -> String {
    format!("cron{number}")
}

/// `/loop INTERVAL PROMPT`. The prompt is the person's own, so it may be a slash command.
pub fn command(services: &Arc<Services>, words: &str) -> Result<String, String> {
    const USAGE: &str = "Give an interval and a prompt, such as /loop 10m check the build";
    let (interval, text) = words.split_once(char::is_whitespace).ok_or(USAGE)?;
    let pause = time::parse(interval).filter(|pause| pause.as_secs() >= 1);
    let pause = pause.ok_or_else(|| format!("{interval} is no interval of 1s or more. {USAGE}"))?;
    let prompt = Prompt::new(text.trim());
    if prompt.command().is_some_and(|command| command.is_called("loop")) {
        return Err("A loop cannot start loops.".to_owned());
    }
    let session = services.session_or_new().map_err(|error| error.to_string())?;
    session.schedule.renew();
    let job = session.schedule.add(services, When::Every(pause), text.trim(), prompt)?;
    Ok(format!("Running it now and {}, for up to 7 days. /stop {} ends it.", job.state, job.id))
}
