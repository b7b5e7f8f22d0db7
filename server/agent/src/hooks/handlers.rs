//! Runs one hook, of any type.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use super::{Handler, Hook, HookEvent, Said};
use crate::conversation::digest;
use crate::crew::Tools;
use crate::ports::hooks::{Finished, Post, Program};
use crate::services::Services;
use crate::session::{Helper, Session};
use crate::side_job::{self, Ruling};
use crate::{lock, turn};

const CHECKER_TOOLS: [&str; 5] = ["Read", "Glob", "Grep", "LSP", "Bash"];
const CHECKER_REPLIES: u32 = 50;

pub(super) async fn run(
    services: &Arc<Services>,
    session: &Arc<Session>,
    hook: &Hook,
    input: &Value,
) -> Result<Said, String> {
    let json = &input.to_string();
    let ruling = match &hook.config.handler {
        Handler::Command { command, args, variables } => {
            let finished =
                run_program(services, session, command, args.as_deref(), variables, json).await;
            return Ok(Said::of_program(hook.event, finished.map_err(|error| error.to_string())?));
        }
        Handler::Http { url, headers, allowed_env_vars } => {
            let post = Post { url, headers, allowed_variables: allowed_env_vars, json };
            let body = services.ports.hooks.post(post).await.map_err(|error| error.to_string())?;
            return Ok(Said::of_output(hook.event, &body));
        }
        Handler::McpTool { server, tool, input: template } => {
            let text = crate::mcp::hook::run(services, server, tool, template, input).await?;
            return Ok(Said::of_output(hook.event, &text));
        }
        Handler::Prompt { prompt, model } => {
            let with_transcript = matches!(hook.event, HookEvent::Stop | HookEvent::SubagentStop);
            let (instruction, question) = (services.texts().hook_judge, fill(prompt, json));
            ask_model(services, session, model.as_deref(), instruction, question, with_transcript)
                .await?
        }
        Handler::Agent { prompt, model } => {
            let helper = Helper {
                parent: session.clone(),
                model: side_job::model(services, model.as_deref()).await?,
                tools: Tools::only(CHECKER_TOOLS),
                agent: None,
                most_replies: CHECKER_REPLIES,
            };
            let (system, task) = (services.texts().hook_checker, fill(prompt, json));
            Ruling::find(&turn::run_helper(services.clone(), helper, system, task).await?)?
        }
    };
    let blocks = Vec::from_iter((!ruling.ok).then(|| ruling.reason().to_owned()));
    Ok(Said { blocks, ..Said::default() })
}

pub async fn run_program(
    services: &Services,
    session: &Session,
    command: &str,
    arguments: Option<&[String]>,
    more: &[(String, String)],
    input: &str,
) -> io::Result<Finished> {
    let root = services.workspace.root();
    let mut variables = vec![
        ("TANDEM_PROJECT_DIR", root.to_string_lossy().into()),
        ("CLAUDE_PROJECT_DIR", root.to_string_lossy().into()),
        ("CLAUDE_ENV_FILE", environment_file(session).to_string_lossy().into()),
    ];
    variables.extend(more.iter().map(|(name, value)| (name.as_str(), value.clone())));
    // Not where the last command ended: a guard named by a relative path would be lost by a `cd`.
    let program = Program { command, arguments, folder: &root, variables: &variables, input };
    services.ports.hooks.run(program).await
}

/// Hooks may write shell code there, which runs before each command.
pub fn environment_file(session: &Session) -> PathBuf {
    session.log.path().with_file_name("environment.sh")
}

pub async fn ask_model(
    services: &Services,
    session: &Session,
    model: Option<&str>,
    instruction: &str,
    mut question: String,
    with_transcript: bool,
) -> Result<Ruling, String> {
    let model = side_job::model(services, model).await?;
    if with_transcript {
        let room = side_job::room(model.as_ref(), session).saturating_sub(question.len());
        let transcript = digest::ending(&lock(&session.conversation).history.messages, room);
        question = format!("<transcript>\n{transcript}\n</transcript>\n\n{question}");
    }
    Ruling::of(side_job::ask(services, session, model.as_ref(), instruction, question).await)
}

fn fill(prompt: &str, json: &str) -> String {
    match prompt.contains("$ARGUMENTS") {
        true => prompt.replace("$ARGUMENTS", json),
        false => format!("{prompt}\n\n{json}"),
    }
}
