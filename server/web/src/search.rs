//! SearXNG and Brave.

use reqwest::StatusCode;
use reqwest::header::{ACCEPT, HeaderMap, HeaderValue};
use serde_json::Value;
use tandem_agent::ports::web::SearchConfig::{self, Brave, Searxng};
use tandem_model::Hit;
use tandem_text::shorten;
use url::Url;

use crate::{html, request};

/// These two bound the work of an answer. The tool shows less.
const MOST_RESULTS: usize = 100;
const LONGEST_FIELD: usize = 2000;

/// An error never quotes the answer, which may quote the key.
pub async fn ask(config: &SearchConfig, query: &str) -> Result<Vec<Hit>, String> {
    let mut headers =
        HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("application/json"))]);
    let (base, option) = match config {
        Searxng { url } => (url, ("format", "json")),
        Brave { url, key_variable } => {
            headers.insert("x-subscription-token", key(key_variable)?);
            (url, ("text_decorations", "false"))
        }
    };
    let url = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or("its url must start with http:// or https://")?;
    let folder = url.path().trim_end_matches('/').trim_end_matches("/search");
    url.set_path(&format!("{folder}/search"));
    url.query_pairs_mut().extend_pairs([("q", query), option]);

    let response = request::get(&url, None, headers).await?;
    let status = response.status();
    if let (Searxng { .. }, StatusCode::FORBIDDEN) = (config, status) {
        return Err(format!("it answers {status}, as it does if its search.formats lacks json"));
    } else if !status.is_success() {
        return Err(format!("it answers {status}"));
    }
    let answer: Value = serde_json::from_slice(&request::body(response).await?.bytes)
        .map_err(|_| "its answer is not JSON")?;
    let (results, snippet) = match config {
        Searxng { .. } => (&answer["results"], "content"),
        Brave { .. } => (&answer["web"]["results"], "description"),
    };
    let words = |value: &Value| match (config, value.as_str().unwrap_or_default()) {
        (Brave { .. }, text) => html::to_markdown(&shorten(text, LONGEST_FIELD), url.clone()).text,
        (_, text) => shorten(text, LONGEST_FIELD),
    };
    let hit = |result: &Value| {
        let (title, snippet) = (words(&result["title"]), words(&result[snippet]));
        Some(Hit { url: result["url"].as_str()?.to_owned(), title, snippet, site: None })
    };
    Ok(results.as_array().into_iter().flatten().take(MOST_RESULTS).filter_map(hit).collect())
}

fn key(variable: &str) -> Result<HeaderValue, String> {
    let key = std::env::var(variable).ok().filter(|key| !key.trim().is_empty());
    let key = key.ok_or(format!("{variable} is not set"))?;
    let mut value = HeaderValue::try_from(key.trim())
        .map_err(|_| format!("{variable} holds a character that HTTP cannot carry"))?;
    value.set_sensitive(true);
    Ok(value)
}
