use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use tandem_model::{Findings, Model, WebQuery};
use tandem_policy::Effect;
use tandem_text::shorten;
use tokio::time::{Instant, timeout};

use crate::services::Services;
use crate::tools::{Action, Context, Outcome, Tool};
use crate::turn::Turn;
use crate::{cost, count, lock, side_job};

const TIME_LIMIT: Duration = Duration::from_secs(120);
const MOST_HITS: usize = 15;
const LONGEST_SNIPPET: usize = 400;

#[derive(Deserialize, JsonSchema)]
pub struct WebSearch {
    query: String,
    #[serde(default)]
    allowed_domains: Vec<String>,
    #[serde(default)]
    blocked_domains: Vec<String>,
}

impl Tool for WebSearch {
    const NAME: &str = "WebSearch";
    const IS_EVERYDAY: bool = false;

    fn is_read_only(&self) -> bool {
        true
    }

    async fn plan(self, cx: Context) -> Result<Action, String> {
        if !is_possible(&cx.turn.services) {
            return Err(
                "This provider has no web search, and the setting webSearch names no service."
                    .into(),
            );
        }
        let search = WebQuery::new(&self.query, &self.allowed_domains, &self.blocked_domains)?;
        Ok(Action::run([Effect::Search], async move {
            Ok(listed(search.narrow(find(&cx.turn, &search).await?)))
        }))
    }
}

pub fn is_possible(services: &Services) -> bool {
    services.settings().web_search.is_some() || searching_model(services).is_some()
}

fn searching_model(services: &Services) -> Option<Arc<dyn Model>> {
    lock(&services.model).clone().ok().filter(|model| model.can_search())
}

/// An account or a gateway can have the provider's search switched off.
async fn find(turn: &Turn, search: &WebQuery) -> Result<Findings, String> {
    let provided = ask_provider(turn, search).await;
    let (Err(_), Some(config)) = (&provided, &turn.services.settings().web_search) else {
        return provided;
    };
    let hits = turn.services.ports.web.search(config, &search.with_operators()).await?;
    Ok(Findings { hits, ..Findings::default() })
}

/// Beside the conversation, whose tools must stay as they are.
async fn ask_provider(turn: &Turn, search: &WebQuery) -> Result<Findings, String> {
    let Turn { services, session, .. } = turn;
    let main = searching_model(services).ok_or("This provider has no web search.")?;
    let small = side_job::model(services, None).await.ok().filter(|model| model.can_search());
    let model = small.unwrap_or(main);
    cost::check(services, model.as_ref())?;
    let failed = |cause: &str| format!("The search through {} failed: {cause}", model.name());
    let sent = Instant::now();
    let searched = timeout(TIME_LIMIT, model.search(search)).await;
    let (findings, usage) =
        searched.map_err(|_| failed("it took too long."))?.map_err(|e| failed(&e.message))?;
    // If the log has failed, the turn's next record reports it.
    let _ = cost::charge(services, session, model.as_ref(), usage, sent, true);
    findings.map_err(|cause| failed(&cause))
}

fn listed(Findings { summary, mut hits }: Findings) -> Outcome {
    if hits.is_empty() {
        return Outcome::success("No results. Try other words.", "no results");
    }
    hits.truncate(MOST_HITS);
    let mut parts = vec![summary];
    parts.extend(hits.iter().map(|hit| {
        let lines = [&hit.title, &hit.url, &shorten(&hit.snippet, LONGEST_SNIPPET)];
        lines.map(|line| tandem_text::on_one_line(line)).join("\n")
    }));
    let parts: Vec<_> = parts.iter().map(|part| part.trim()).filter(|p| !p.is_empty()).collect();
    Outcome::success(parts.join("\n\n"), count(hits.len(), "result"))
}
