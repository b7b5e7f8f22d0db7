//! Keeps an entry's keys out of errors. A server that fails often repeats what it was given, and
//! errors go to the model and into the conversation's log.

use std::cmp::Reverse;

use tandem_agent::ports::mcp::{Config, Transport};
use tandem_model::{note_address, note_key, note_setting};

/// Shorter values are ports and switches.
const SHORTEST: usize = 6;

/// Has the values that are plainly keys hidden everywhere, not only in this server's errors.
pub fn note(config: &Config) {
    match &config.transport {
        Transport::Stdio { args, env, .. } => {
            env.iter().for_each(|(name, value)| note_setting(name, value));
            args.windows(2).for_each(|pair| note_setting(&pair[0], &pair[1]));
            let joined = args.iter().filter_map(|argument| argument.split_once(['=', ':']));
            joined.for_each(|(name, value)| note_setting(name, value));
        }
        Transport::Http(remote) | Transport::Sse(remote) | Transport::WebSocket(remote) => {
            note_address(&remote.url);
            remote.headers.iter().for_each(|(name, value)| note_setting(name, value));
            remote.oauth.client_secret.iter().for_each(|secret| note_key(secret));
        }
    }
}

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
