//! Keeps an entry's keys out of errors. A server that fails often repeats what it was given, and
//! errors go to the model and into the conversation's log.

use std::cmp::Reverse;

use tandem_agent::ports::mcp::{Config, Transport};

/// Shorter values are ports and switches.
const SHORTEST: usize = 6;

pub fn hide(config: &Config, text: &str) -> String {
    let mut values = given(config);
    values.retain(|value| value.len() >= SHORTEST && !value.starts_with('/'));
    values.sort_by_key(|value| Reverse(value.len()));
    values.into_iter().fold(text.to_owned(), |text, value| text.replace(value, "[hidden]"))
}

fn given(config: &Config) -> Vec<&str> {
    // The entry as it was written lacks what came from a variable.
    let is_filled_in = |part: &&str| !config.summary.contains(part);
    match &config.transport {
        Transport::Stdio { args, env, .. } => {
            let arguments = args.iter().map(String::as_str).filter(is_filled_in);
            env.values().map(String::as_str).chain(arguments).collect()
        }
        Transport::Http(remote) | Transport::Sse(remote) | Transport::WebSocket(remote) => {
            let parts = remote.url.split(['/', '?', '&', '=']).filter(is_filled_in);
            // Without a scheme such as `Bearer`.
            let keys = remote.headers.values().flat_map(|value| value.split_whitespace().last());
            keys.chain(parts).chain(remote.oauth.client_secret.as_deref()).collect()
        }
    }
}
