//! A model that counts tokens, and refuses a request that does not fit its window.

use std::sync::{Arc, Mutex};

use serde_json::json;
use tandem_harness::{Project, Reply, Request};

use crate::scenario::project;

pub const SMALL: [&str; 2] = ["anthropic/small", "chat/small"];
/// Neither holds anything of the task, so what survives of that is Tandem's doing.
pub const SUMMARY: &str = "## State\nSummed up on the spot.";
pub const NOTES: &str = "## State\nNoted along the way.";

/// What the model has been sent, beside ordinary requests that fit.
#[derive(Default)]
pub struct Tally {
    pub refusals: usize,
    pub most_refusals_in_a_row: usize,
    pub summaries: usize,
    refusals_in_a_row: usize,
}

/// A project whose [`SMALL`] models Tandem believes to have this window.
pub fn believing(window: u64) -> Project {
    let mut project = project();
    project.set_env("TANDEM_MODEL", SMALL[0]);
    let model = json!({"contextWindow": window});
    project.settings(json!({"models": {SMALL[0]: model, SMALL[1]: model}}));
    project
}

pub fn tokens(request: &Request) -> u64 {
    request.size as u64 * 3 / 10
}

pub fn is_for_summary(request: &Request) -> bool {
    [json!("none"), json!({"type": "none"})].contains(&request.body["tool_choice"])
}

/// `respond` gets the ordinary requests that fit. Without `takes_notes`, side jobs fail.
pub fn enforce(
    project: &Project,
    window: u64,
    takes_notes: bool,
    mut respond: impl FnMut(&Request) -> Reply + Send + 'static,
) -> Arc<Mutex<Tally>> {
    let tally = Arc::new(Mutex::new(Tally::default()));
    let refusal = move |request: &Request| {
        let message = format!("prompt is too long: {} tokens > {window} maximum", tokens(request));
        let is_over = tokens(request) + request.max_tokens().unwrap_or(0) > window;
        is_over.then(|| Reply::error(400, "invalid_request_error", &message))
    };
    project.model.aside(move |request| match takes_notes {
        true => refusal(request).unwrap_or(Reply::text(NOTES)),
        false => Reply::error(400, "invalid_request_error", "No side jobs."),
    });
    let shared = tally.clone();
    project.model.otherwise(move |request| {
        let mut tally = shared.lock().unwrap();
        if let Some(refusal) = refusal(request) {
            (tally.refusals, tally.refusals_in_a_row) =
                (tally.refusals + 1, tally.refusals_in_a_row + 1);
            tally.most_refusals_in_a_row =
                tally.most_refusals_in_a_row.max(tally.refusals_in_a_row);
            return refusal.fresh_prefix();
        }
        tally.refusals_in_a_row = 0;
        tally.summaries += usize::from(is_for_summary(request));
        let reply = if is_for_summary(request) { Reply::text(SUMMARY) } else { respond(request) };
        reply.usage(tokens(request), 50).fresh_prefix()
    });
    tally
}

/// Text that says where it is from, in lines of about 60 bytes.
pub fn filler(name: &str, bytes: usize) -> String {
    (0..bytes / 60).map(|line| format!("{:-<59}\n", format!("{name} line {line} é "))).collect()
}
