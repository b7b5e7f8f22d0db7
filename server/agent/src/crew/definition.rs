//! One kind of agent, as its file defines it.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value};
use tandem_policy::{Mode, Rank, Source};

use super::Tools;
use super::remote::Command;
use super::servers::{self, Servers};
use crate::skills::fields::{Fault, Fields};
use crate::skills::folders::{Home, Place};
use crate::skills::powers::Powers;
use crate::skills::{Variables, with_variables};

/// Authors fill these with examples of when to use the agent.
const LONGEST_DESCRIPTION: usize = 600;

#[derive(Clone)]
pub struct Definition {
    pub place: Place,
    pub description: String,
    /// In place of Tandem's system prompt, unless it is empty.
    pub prompt: String,
    pub tools: Tools,
    /// The most that it may do unasked. It never gets more than its parent has.
    pub mode: Option<Mode>,
    pub most_replies: Option<u32>,
    pub skills: Vec<String>,
    /// The MCP servers that it needs.
    pub servers: Vec<String>,
    /// Those that it brings along, as they are written and, once it is admitted, running.
    pub server_entries: Map<String, Value>,
    pub own_servers: Option<Arc<Servers>>,
    /// It is another program.
    pub command: Option<Command>,
    pub is_background: bool,
    /// It works in a worktree of its own.
    pub is_isolated: bool,
    pub powers: Powers,
}

impl Definition {
    /// Whatever may have lost a restriction is an error.
    pub fn parse(
        mut place: Place,
        text: &str,
        variables: &Variables,
        root: &Path,
    ) -> Result<Self, Fault> {
        let (fields, body) = Fields::of(text)?;
        let field = |key| fields.values.text(key);
        if let Some(name) = field("name") {
            let name = name.replace(char::is_whitespace, "-");
            place.name = match &place.home {
                Home::Plugin(plugin) => format!("{}:{name}", plugin.name),
                _ => name,
            };
        }
        let description = field("description").ok_or_else(|| {
            fields.fault("description", "it is needed, to say when to use the agent")
        })?;
        let description = tandem_text::on_one_line(&description);
        let mode = field("permissionMode").map(|name| name.replace("manual", "default").parse());
        let most_replies = field("maxTurns").map(|text| {
            let number = text.parse().ok().filter(|number| *number > 0);
            number.ok_or_else(|| fields.fault("maxTurns", format!("{text} is no number above 0")))
        });
        let has_list = fields.values.get("tools").is_some_and(|tools| !tools.is_null());
        let source =
            Source { rank: Rank::Skill, file: Some(place.file.clone()), anchor: root.into() };
        let (powers, slip) = Powers::read(&fields, &source, variables, false)?;
        slip.map_or(Ok(()), Err)?;
        Ok(Self {
            description: tandem_text::shorten(&description, LONGEST_DESCRIPTION),
            prompt: with_variables(body.trim(), variables),
            tools: if has_list { Tools::only(fields.words("tools")) } else { Tools::default() },
            mode: mode
                .transpose()
                .map_err(|cause: String| fields.fault("permissionMode", cause))?,
            most_replies: most_replies.transpose()?,
            skills: fields.words("skills"),
            servers: fields.words("mcpServers"),
            server_entries: servers::entries(&fields, variables),
            own_servers: None,
            command: Command::read(&fields, variables)?,
            is_background: fields.flag("background")?.unwrap_or(false),
            is_isolated: match field("isolation").as_deref() {
                None => false,
                Some("worktree") => true,
                Some(other) => {
                    return Err(fields.fault("isolation", format!("{other} is not worktree")));
                }
            },
            // An agent is granted nothing that its parent lacks.
            powers: Powers { allow: Vec::new(), ..powers },
            place,
        })
    }

    pub fn name(&self) -> &str {
        &self.place.name
    }
}
