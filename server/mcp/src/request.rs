//! One request, to its final answer: the retry, and the rounds in which a server asks for input.

use std::sync::atomic::Ordering;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use tandem_agent::ports::mcp::{Caller, Elicitation, Reply, Request};

use crate::content;
use crate::failure::Failure;
use crate::server::{Handle, Phase};

const USUAL_LIMIT: Duration = Duration::from_secs(30 * 60);
const ERRORS_TO_RECONNECT: u32 = 3;
const MOST_ROUNDS: u32 = 10;
/// Before a round in which the server asked for nothing but to be called again.
const ROUND_PAUSE: Duration = Duration::from_millis(250);

pub async fn send(
    server: &Handle,
    request: Request<'_>,
    caller: &dyn Caller,
) -> Result<Reply, String> {
    let (method, first) = encode(request);
    let mut params = first.clone();
    for _ in 0..MOST_ROUNDS {
        let result = round(server, method, &params, caller).await?;
        if result["resultType"] != "input_required" {
            return Ok(content::reply(request, &result));
        }
        params = first.clone();
        if let Some(state) = result.get("requestState") {
            params["requestState"] = state.clone();
        }
        match result["inputRequests"].as_object().filter(|requests| !requests.is_empty()) {
            Some(requests) => {
                let answers = answer(requests, caller).await;
                params["inputResponses"] = answers.map_err(|failure| server.explain(&failure))?;
            }
            None => tokio::time::sleep(ROUND_PAUSE).await,
        }
    }
    Err(server.explain(&Failure::Refused(format!("it asked for input {MOST_ROUNDS} times over"))))
}

fn encode(request: Request) -> (&'static str, Value) {
    match request {
        Request::Call { tool, arguments } => {
            ("tools/call", json!({"name": tool, "arguments": arguments}))
        }
        Request::Read { uri } => ("resources/read", json!({"uri": uri})),
        Request::Prompt { name, arguments } => {
            ("prompts/get", json!({"name": name, "arguments": arguments}))
        }
        Request::Complete { prompt, argument, earlier } => {
            let params = json!({
                "ref": {"type": "ref/prompt", "name": prompt},
                "argument": {"name": argument, "value": ""},
                "context": {"arguments": earlier},
            });
            ("completion/complete", params)
        }
    }
}

async fn round(
    server: &Handle,
    method: &str,
    params: &Value,
    caller: &dyn Caller,
) -> Result<Value, String> {
    let (limit, mut may_retry) = (server.config.timeout.unwrap_or(USUAL_LIMIT), true);
    loop {
        let connection = server.connection().await?;
        let answer = connection.exchange(method, params, Some(caller), limit).await;
        if matches!(answer, Ok(_) | Err(Failure::Refused(_))) {
            connection.errors.store(0, Ordering::Relaxed);
        }
        let failure = match answer {
            Ok(result) => return Ok(result),
            Err(failure) => failure,
        };
        let text = server.explain(&failure);
        match failure {
            Failure::Forgotten => {
                server.leave(&connection, Phase::Pending);
                if std::mem::take(&mut may_retry) {
                    continue;
                }
            }
            Failure::SignIn(_) => server.leave(&connection, Phase::Down(failure)),
            Failure::Lost(_) => {
                if connection.errors.fetch_add(1, Ordering::Relaxed) + 1 >= ERRORS_TO_RECONNECT {
                    server.leave(&connection, Phase::Pending);
                }
                if method == "tools/call" {
                    return Err(
                        text + "\nThe call may have taken effect. Check before repeating it."
                    );
                }
            }
            Failure::Refused(_) => {}
        }
        return Err(text);
    }
}

async fn answer(requests: &Map<String, Value>, caller: &dyn Caller) -> Result<Value, Failure> {
    let mut answers = Map::new();
    for (key, request) in requests {
        let method = &request["method"];
        let question = Elicitation::deserialize(&request["params"]).ok();
        let question = question.filter(|_| method == "elicitation/create").ok_or_else(|| {
            Failure::Refused(format!("it asked for {method}, which Tandem does not offer"))
        })?;
        answers.insert(key.clone(), json!(caller.elicit(question).await));
    }
    Ok(answers.into())
}
