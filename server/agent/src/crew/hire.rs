//! Makes an agent: checks the limits, chooses its model, and opens its conversation.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use tandem_model::{Block, Model, Role, ToolResult};
use tandem_text::{first_line, printable};

use super::report::Report;
use super::{Badge, Definition, Member, library, mail, role, team, work};
use crate::conversation::{Conversation, Record};
use crate::prompt::texts::fill;
use crate::services::Services;
use crate::session::Session;
use crate::turn::Turn;
use crate::{lock, worktree};

/// An agent of an agent of an agent starts no more.
pub(super) const DEEPEST: usize = 3;
const LONGEST_NAME: usize = 40;

#[derive(Default)]
pub struct Order {
    /// With `None`, a fork.
    pub kind: Option<Arc<Definition>>,
    pub title: String,
    pub name: Option<String>,
    pub model: Option<String>,
    pub team: Option<String>,
    pub must_plan: bool,
    pub is_for_skill: bool,
    pub is_isolated: bool,
}

/// An agent that has not begun. If this is dropped, it never does.
pub struct Hired {
    pub member: Arc<Member>,
    /// Its first turn.
    pub turn: Turn,
}

// Boxed, as an agent's skills may hire in their turn.
pub fn hire(by: &Turn, order: Order) -> BoxFuture<'_, Result<Hired, String>> {
    async move {
        let Turn { services, session: parent, .. } = by;
        let is_fork = order.kind.is_none();
        if parent.lineage().count() > DEEPEST {
            return Err(format!("Agents nest {DEEPEST} deep at most. Do this yourself."));
        }
        if is_fork && parent.agent().is_some_and(|own| own.badge.is_fork) {
            return Err("A fork cannot fork. Do this yourself, or name a subagent_type.".to_owned());
        }
        let role = match &order.kind {
            Some(kind) => {
                let admit = async {
                    role::consent(by, kind, true).await?;
                    role::admit(services, kind).await
                };
                let admitted = by.cancel.run_until_cancelled(admit).await;
                Some(Arc::new(admitted.ok_or("Cancelled by the person.")??))
            }
            None => None,
        };
        let model = model(by, &order, role.as_deref()).await?;
        let is_isolated = order.is_isolated || role.as_ref().is_some_and(|role| role.is_isolated);
        let badge = Badge {
            id: String::new(),
            kind: role.as_ref().map_or("fork", |role| role.name()).to_owned(),
            title: printable(&first_line(&order.title, 60)),
            model: model.name().to_owned(),
            parent: parent.agent().map(|own| own.badge.id.clone()),
            name: order.name,
            team: order.team,
            is_for_skill: order.is_for_skill,
            must_plan: order.must_plan,
            worktree: worktree::current(parent).filter(|_| !is_isolated).map(|tree| tree.name),
            is_isolated,
            is_fork,
        };
        let member = Member::new(services, parent.clone(), register(parent, badge)?);
        let transcript = parent.log.branch(&member.badge.id, true).map_err(cannot_store)?;
        let session = work::session(
            services,
            &member,
            transcript,
            Conversation::default(),
            role.clone(),
            model,
        );
        let opening = if is_fork { inheritance(services, parent) } else { Vec::new() };
        let notes =
            notes(services, &session, &member.badge).into_iter().map(|text| Record::Note { text });
        opening
            .into_iter()
            .chain(notes)
            .try_for_each(|record| session.record(record))
            .map_err(cannot_store)?;
        if let Some(name) = &member.badge.worktree {
            worktree::move_to(&session, Some(name))?;
        }
        let turn = by.for_agent(session, &member.badge.caption());
        if let Some(role) = role {
            role::load_skills(&turn, &role).await?;
        }
        Ok(Hired { member, turn })
    }
    .boxed()
}

impl Hired {
    /// Returns the way to its report, which goes to its parent's inbox if this is dropped.
    pub fn begin(self, task: String) -> Result<tokio::sync::oneshot::Receiver<Report>, String> {
        let Self { member, turn } = self;
        let record = Record::User {
            text: task,
            attached: Vec::new(),
            context: Vec::new(),
            images: Vec::new(),
        };
        turn.session.record(record).map_err(cannot_store)?;
        let crew = turn.session.crew.clone();
        let _deciding = lock(&crew.deciding);
        crew.has_room()?;
        let is_in_use = |other: Arc<Member>| other.is_working() || team::has(&turn.session, &other);
        if let Some(name) =
            member.badge.name.as_ref().filter(|name| crew.get(name).is_some_and(is_in_use))
        {
            return Err(format!("An agent is called {name} already. SendMessage reaches it."));
        }
        let report = member.expect_report();
        member.inbox.deliver(String::new());
        work::employ(turn.services.clone(), member, Some(turn));
        Ok(report)
    }
}

/// Gives it an id, and stores it.
fn register(parent: &Session, mut badge: Badge) -> Result<Badge, String> {
    let (crew, root) = (&parent.crew, parent.root());
    let _deciding = lock(&crew.deciding);
    crew.has_room()?;
    if let Some(name) = &badge.name {
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        let is_id = ["agent", "task", "cron"]
            .iter()
            .any(|kind| name.strip_prefix(kind).is_some_and(|n| n.parse::<u32>().is_ok()));
        if !is_plain
            || is_id
            || !(1..=LONGEST_NAME).contains(&name.len())
            || mail::RESERVED.contains(&name.as_str())
        {
            return Err(format!("{name} cannot be a name. Take a short word that tells its job."));
        }
    }
    badge.id = format!("agent{}", lock(&root.conversation).agents.len() + 1);
    root.record(Record::Hired(badge.clone())).map_err(cannot_store)?;
    Ok(badge)
}

async fn model(
    by: &Turn,
    order: &Order,
    role: Option<&Definition>,
) -> Result<Arc<dyn Model>, String> {
    let services = &by.services;
    let named = services.settings().subagent_model.clone().or(order.model.clone());
    if let Some(name) = named.filter(|name| name != "inherit") {
        return services.ports.machine.model(Some(&name));
    }
    let own = match role {
        Some(role) => role::model(services, role).await,
        None => None,
    };
    own.map_or_else(|| by.model().map_err(|ending| ending.message.unwrap_or_default()), Ok)
}

/// The parent's history up to its last reply, so that the provider's cache serves both.
fn inheritance(services: &Services, parent: &Session) -> Vec<Record> {
    let history = lock(&parent.conversation).history.clone();
    let last = history.messages.iter().rposition(|message| message.role == Role::Assistant);
    let (Some(last), Some(prefix)) = (last, history.prefix) else { return Vec::new() };
    let blocks = history.messages[last].blocks.clone();
    let known = history.messages[last..].iter().flat_map(|message| &message.blocks);
    let result = |id: &String| {
        let found = known.clone().find_map(|block| match block {
            Block::Result(result) if result.id == *id => Some(result.clone()),
            _ => None,
        });
        let content = services.texts().agent_fork_result.to_owned();
        let result = found.unwrap_or(ToolResult { id: id.clone(), content, ok: true });
        Record::Result { result, summary: String::new(), diff: None, images: Vec::new() }
    };
    let results: Vec<_> =
        blocks.iter().filter_map(Block::call).map(|call| result(&call.id)).collect();
    let earlier =
        history.messages[..last].iter().map(|m| (m.role == Role::Assistant, m.blocks.clone()));
    let inherited = Record::Inherited { messages: earlier.collect(), briefings: history.briefings };
    [vec![Record::Prefix((*prefix).clone()), inherited, Record::Reply { blocks }], results].concat()
}

fn notes(services: &Services, session: &Session, badge: &Badge) -> Vec<String> {
    let texts = services.texts();
    let scratch = role::scratch(services, session);
    [
        badge.is_fork.then(|| texts.agent_fork.to_owned()),
        badge
            .team
            .as_ref()
            .map(|team| fill(texts.agent_teammate, [("name", badge.label()), ("team", team)])),
        badge.must_plan.then(|| texts.agent_planner.to_owned()),
        scratch.map(|folder| fill(texts.agent_scratch, [("folder", &folder.to_string_lossy())])),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// The agents of a stored conversation, which a message can resume.
pub fn restore(services: &Arc<Services>, root: &Arc<Session>) {
    let badges = lock(&root.conversation).agents.clone();
    for badge in badges.into_iter().filter(|badge| badge.parent.is_none()) {
        let member = Member::new(services, root.clone(), badge);
        let text = "It belongs to an earlier run of Tandem. SendMessage resumes it.".to_owned();
        lock(&member.state).report = Some(Report::bare(super::report::Status::Stopped, text));
        team::release(root, &member);
        work::employ(services.clone(), member, None);
    }
}

pub async fn kind_for_skill(services: &Services, name: &str) -> Option<Arc<Definition>> {
    library::all(services).await.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name))
}

fn cannot_store(error: std::io::Error) -> String {
    format!("The agent's transcript cannot be stored: {error}")
}
