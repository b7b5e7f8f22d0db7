//! The conversations of subagents, which run beside the main script.

use super::request::list;
use super::{Reply, Request, Responder, rules};

/// Its requests are those that hold `task` as a user's text.
pub(super) struct Lane {
    pub task: String,
    pub respond: Responder,
    pub latest: Option<Request>,
    pub first: Option<Request>,
}

/// The last task counts, as a fork holds its parent's too.
pub(super) fn of<'a>(lanes: &'a mut [Lane], request: &Request) -> Option<&'a mut Lane> {
    let own = request.messages().iter().filter(|message| message["role"] == "user");
    let texts = own
        .flat_map(|message| list(&message["content"]))
        .filter_map(|block| block["text"].as_str());
    let index = texts.rev().find_map(|text| lanes.iter().position(|lane| text == lane.task))?;
    Some(&mut lanes[index])
}

impl Lane {
    pub fn take(&mut self, request: &Request) -> Result<Reply, String> {
        let named = |fault| format!("the agent of {:?}: {fault}", self.task);
        rules::check(request).map_err(named)?;
        self.latest
            .iter()
            .try_for_each(|latest| rules::check_extends(latest, request))
            .map_err(named)?;
        self.first.get_or_insert_with(|| request.clone());
        self.latest = Some(request.clone());
        Ok((self.respond)(request))
    }
}
