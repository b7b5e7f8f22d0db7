//! A tool's name may have been cut or changed to suit providers. A rule or a hook that restricts it
//! under its server's own spelling holds all the same. Nothing is allowed that way, since two tools
//! may share a spelling.

use std::collections::BTreeSet;

use tandem_policy::{Call, Cause, Finding, Judgement, Policy, Surroundings, Verdict};

use super::{owner_in, tool_of};
use crate::crew::servers;
use crate::ports::mcp::{PREFIX, valid};
use crate::services::Services;
use crate::session::Session;

/// The same call under each other name that its tool goes by. Most have none.
pub fn of(services: &Services, session: Option<&Session>, call: &Call) -> Vec<Call> {
    let name = &call.tool;
    let own = session.into_iter().flat_map(servers::of).map(|own| own.client.clone());
    let mut clients = own.chain([services.ports.mcp.clone()]);
    let Some(server) = clients.find_map(|client| owner_in(client.as_ref(), name)) else {
        return Vec::new();
    };
    let Some(tool) = tool_of(&server, name) else { return Vec::new() };
    let [raw, plain] =
        [server.name.clone(), valid(&server.name)].map(|id| format!("{PREFIX}{id}__"));
    let ends = [&tool.own_name, &valid(&tool.own_name), &name[server.prefix.len()..]];
    let names = [raw, plain, server.prefix].map(|start| ends.map(|end| format!("{start}{end}")));
    let others: BTreeSet<_> = names.into_iter().flatten().filter(|other| other != name).collect();
    others.into_iter().map(|tool| Call { tool, ..call.clone() }).collect()
}

/// Adds what deny and ask rules say of the `aliases`.
pub fn judge(policy: &Policy, call: &Call, aliases: &[Call], at: &dyn Surroundings) -> Judgement {
    let mut judgement = policy.judge(call, at);
    let restricts =
        |found: &Finding| found.verdict != Verdict::Allow && matches!(found.cause, Cause::Rule(_));
    for found in aliases.iter().flat_map(|alias| policy.judge(alias, at).findings).filter(restricts)
    {
        if judgement.findings.iter().all(|known| known.cause != found.cause) {
            judgement.findings.push(found);
            judgement.suggestions.clear();
        }
    }
    judgement
}
