//! The task that works through an agent's inbox.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Weak};

use futures::FutureExt;
use tandem_model::Model;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::report::{self, Report, Status};
use super::{Definition, Member, Tools, hire, library, role};
use crate::conversation::{self, Conversation, Record};
use crate::ports::Log;
use crate::services::Services;
use crate::session::{Agent, Helper, Origin, Session};
use crate::turn::{BUG, Turn};
use crate::{lock, off_thread, worktree};

/// Only the person's own conversation asks, plans, schedules and leads.
const LEADS_OWN: [&str; 11] = [
    "AskUserQuestion",
    "EnterPlanMode",
    "ExitPlanMode",
    "TodoWrite",
    "CronCreate",
    "CronList",
    "CronDelete",
    "TeamCreate",
    "TeamDelete",
    "EnterWorktree",
    "ExitWorktree",
];

/// Adds it to the crew. With no `turn`, its conversation is read when it is next needed.
pub(super) fn employ(services: Arc<Services>, member: Arc<Member>, mut turn: Option<Turn>) {
    let crew = member.parent.crew.clone();
    lock(&crew.members).push(member.clone());
    member.changed.notify_one();
    tokio::spawn(async move {
        while let Some((_, cancel)) = crew.closed.run_until_cancelled(member.inbox.start()).await {
            let work = AssertUnwindSafe(work(&services, &member, &mut turn, cancel)).catch_unwind();
            let report = work.await.unwrap_or_else(|_| Err(BUG.to_owned()));
            let mut report = report.unwrap_or_else(|cause| Report::bare(Status::Failed, cause));
            // A teammate is soon needed again. Others give their memory back.
            if let Some(turn) =
                turn.take_if(|_| member.badge.team.is_none() || report.status != Status::Done)
            {
                turn.close().await;
                if member.badge.is_isolated
                    && let Ok(fate) = worktree::leave(&turn).await
                {
                    report.remark = fate;
                }
            }
            if let Some(turn) = turn.as_ref().filter(|_| member.badge.is_isolated) {
                report
                    .remark
                    .extend(worktree::current(&turn.session).map(|tree| tree.whereabouts()));
            }
            report::deliver(&services, &member, report);
            member.inbox.finish();
        }
    });
}

async fn work(
    services: &Arc<Services>,
    member: &Arc<Member>,
    kept: &mut Option<Turn>,
    cancel: CancellationToken,
) -> Result<Report, String> {
    if lock(&member.state).is_stopping {
        return Ok(Report::bare(Status::Stopped, String::new()));
    }
    let began = Instant::now();
    let turn = match kept {
        Some(turn) => turn,
        None => match cancel.run_until_cancelled(reopen(services, member)).await {
            Some(turn) => kept.insert(turn?),
            None => return Ok(Report::bare(Status::Stopped, String::new())),
        },
    };
    turn.cancel = cancel;
    worktree::ensure(turn, member.badge.is_isolated.then_some(&member.badge.id)).await?;
    let before = lock(&turn.session.conversation).totals.clone();
    let (ending, reply) = turn.serve().await;
    // The end of a turn has ended all powers, its role's too.
    enforce(&turn.session, member);
    let now = lock(&turn.session.conversation).totals.clone();
    let (added, removed) =
        (now.lines_added - before.lines_added, now.lines_removed - before.lines_removed);
    if added + removed > 0 {
        let _ = turn.session.root().record(Record::Delegated { added, removed });
    }
    Ok(Report::new(ending, &reply, &now.all, began.elapsed()))
}

async fn reopen(services: &Arc<Services>, member: &Arc<Member>) -> Result<Turn, String> {
    let badge = &member.badge;
    let unreadable = |error| format!("Its transcript cannot be read: {error}");
    let open = lock(&member.transcript).as_ref().and_then(Weak::upgrade);
    let transcript =
        open.map_or_else(|| member.parent.log.branch(&badge.id, false), Ok).map_err(unreadable)?;
    let (log, shared) = (transcript.clone(), services.clone());
    let loaded = off_thread(move || conversation::load(log.as_ref(), &shared.workspace)).await;
    let conversation = loaded.map_err(unreadable)?.conversation;
    let role = match badge.is_fork {
        true => None,
        false => {
            let kind = library::find(services, &badge.kind).await?;
            let parent = Turn::new(services, member.parent.clone(), "", CancellationToken::new());
            role::consent(&parent, &kind, false).await?;
            Some(role::admit(services, &kind).await?.into())
        }
    };
    let model = services.ports.machine.model(Some(&badge.model))?;
    let session = session(services, member, transcript, conversation, role, model);
    Ok(Turn::new(services, session, &badge.caption(), CancellationToken::new()))
}

/// A fork has no `role` of its own, and plays its parent's.
pub(super) fn session(
    services: &Services,
    member: &Arc<Member>,
    transcript: Arc<dyn Log>,
    conversation: Conversation,
    role: Option<Arc<Definition>>,
    model: Arc<dyn Model>,
) -> Arc<Session> {
    let (parent, badge) = (member.parent.clone(), &member.badge);
    *lock(&member.transcript) = Some(Arc::downgrade(&transcript));
    let mut lacks = LEADS_OWN.to_vec();
    lacks.extend(badge.is_for_skill.then_some("Skill"));
    lacks.extend((!badge.must_plan).then_some("SendPlan"));
    lacks.extend((parent.lineage().count() >= hire::DEEPEST).then_some("Agent"));
    let own_limit = role.as_ref().and_then(|role| role.most_replies);
    let helper = Helper {
        tools: Tools::all_but(lacks),
        most_replies: own_limit.unwrap_or(u32::MAX).min(services.limits.replies),
        agent: Some(Agent { member: member.clone(), transcript }),
        parent: parent.clone(),
        model,
    };
    let session =
        Session::new(services, parent.log.clone(), conversation, Origin::Helper(helper.into()));
    *lock(&session.role) = role.or_else(|| parent.role());
    enforce(&session, member);
    session
}

fn enforce(session: &Session, member: &Member) {
    member.restrictions.iter().for_each(|powers| session.skills.enforce(powers.clone(), None));
    role::enforce(session);
}
