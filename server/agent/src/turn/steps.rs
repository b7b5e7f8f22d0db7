//! A request and its calls, over and over.

use tandem_model::{Block, Stop};

use super::Turn;
use super::stopping::Holds;
use crate::crew::Member;
use crate::goal::Pursuit;
use crate::{Ending, Level, Reason, lock, tools};

const CONTINUATIONS: u32 = 3;
const CONTINUE: &str = "Your reply was cut off by the output limit, and none of its tool calls ran. \
    Go on from where it stopped, without repeating yourself. Split large calls into smaller ones.";

impl Turn {
    /// With `ends_with_edits`, edits that go in cleanly are the last word.
    pub(super) async fn steps(
        &self,
        ends_with_edits: bool,
        pursuit: &mut Pursuit,
    ) -> Result<Ending, Ending> {
        let Self { services, session, .. } = self;
        let replies =
            session.helper().map_or(services.limits.replies, |helper| helper.most_replies);
        let (mut cuts, mut holds) = (0, Holds::default());
        for _ in 0..replies {
            let (mut reply, early) = self.next_reply(cuts > 0).await?;
            match reply.stop {
                Stop::Refused(explanation) => {
                    self.keep(Vec::new())?;
                    let cause =
                        explanation.unwrap_or_else(|| "The model declined to answer.".into());
                    return Ok(Reason::Refusal.because(cause));
                }
                Stop::Cut => {
                    reply.blocks.retain(|block| block.text().is_some());
                    self.keep(reply.blocks)?;
                    cuts += 1;
                    if cuts > CONTINUATIONS {
                        return Ok(
                            Reason::ModelError.because("The reply kept hitting the output limit.")
                        );
                    }
                    self.notice(Level::Warning, "The reply hit the output limit. Continuing it.");
                    self.tell([CONTINUE.to_owned()])?;
                }
                Stop::Finished | Stop::Paused => {
                    cuts = 0;
                    lock(&session.conversation).name_calls(&mut reply.blocks);
                    let calls: Vec<_> =
                        reply.blocks.iter().filter_map(Block::call).map(tools::unwrapped).collect();
                    let words: String = reply.blocks.iter().filter_map(Block::text).collect();
                    self.keep(reply.blocks)?;
                    let ran = self.run_calls(&calls, early).await?;
                    self.may_go_on()?;
                    if !calls.is_empty() {
                        pursuit.step(self, &ran.succeeded).map_or(Ok(()), Err)?;
                    }
                    let awaits_lead = |own: &Member| own.awaits_lead() && !own.inbox.has_steering();
                    if session.agent().is_some_and(awaits_lead) {
                        return Ok(Reason::Done.into());
                    }
                    let is_finished = reply.stop == Stop::Finished
                        && (calls.is_empty() || (ends_with_edits && ran.only_clean_edits));
                    if is_finished && self.may_stop(&words, &mut holds, pursuit).await? {
                        return Ok(Reason::Done.into());
                    }
                }
            }
        }
        let noun = if replies == 1 { "reply" } else { "replies" };
        Ok(Reason::TurnCap.because(format!("Reached the limit of {replies} {noun}.")))
    }
}
