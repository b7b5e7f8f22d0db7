//! Every tool that can be called, declared or not, and `ToolSearch` to find one.

use schemars::JsonSchema;
use serde::Deserialize;
use tandem_model::ToolSpec;

use super::mcp::RESOURCE_TOOLS;
use super::{Action, Context, Outcome, Tool, declaration};
use crate::count;
use crate::turn::Turn;

/// These come with their schemas. Further matches are only named.
const MOST_DESCRIBED: usize = 5;
const MOST_NAMED: usize = 40;

/// Without those that a rule denies outright.
pub fn all(turn: &Turn) -> Vec<ToolSpec> {
    let services = &turn.services;
    let mut tools = declaration::described(services.texts());
    let servers = crate::mcp::offered_to(turn);
    tools.retain(|tool| !(servers.is_empty() && RESOURCE_TOOLS.contains(&tool.name.as_str())));
    tools.extend(
        servers.iter().flat_map(|server| &server.offer.tools).map(|tool| tool.spec.clone()),
    );
    let policy = services.policy();
    tools.retain(|tool| policy.offers(&tool.name) && super::is_available(services, &tool.name));
    tools
}

/// What the model needs in order to call a tool that is not declared.
pub fn manual(ToolSpec { name, description, schema }: &ToolSpec) -> String {
    format!("{name}: {description}\nArguments: {schema}")
}

#[derive(Deserialize, JsonSchema)]
pub struct ToolSearch {
    query: String,
}

impl Tool for ToolSearch {
    const NAME: &str = "ToolSearch";

    fn is_read_only(&self) -> bool {
        true
    }

    async fn plan(self, cx: Context) -> Result<Action, String> {
        Ok(Action::run([], async move {
            crate::mcp::settled(&cx.turn).await;
            let mut tools = all(&cx.turn);
            tools.retain(|tool| cx.turn.session.has_tool(&tool.name));
            let found = search(&tools, &self.query);
            if found.is_empty() {
                return Ok(Outcome::success("No tool matches. Try other words.", "no tools"));
            }
            let (best, rest) = found.split_at(found.len().min(MOST_DESCRIBED));
            let mut parts: Vec<_> = best.iter().map(|tool| manual(tool)).collect();
            let names: Vec<_> = rest.iter().take(MOST_NAMED).map(|tool| &*tool.name).collect();
            if !names.is_empty() {
                parts.push(format!("{} more, among them: {}", rest.len(), names.join(", ")));
            }
            Ok(Outcome::success(parts.join("\n\n"), count(found.len(), "tool")))
        }))
    }
}

/// The tools of these very names, or else those with its words: the rarer, the better.
fn search<'a>(tools: &'a [ToolSpec], query: &str) -> Vec<&'a ToolSpec> {
    let query = query.trim().trim_start_matches("select:").to_lowercase();
    let names: Vec<_> = query.split([',', ' ']).filter(|name| !name.is_empty()).collect();
    let named = |name: &&str| {
        let short = format!("__{name}");
        tools.iter().filter(move |tool| {
            let own = tool.name.to_lowercase();
            own == short[2..] || own.ends_with(&short)
        })
    };
    if names.iter().all(|name| named(name).next().is_some()) && !names.is_empty() {
        return names.iter().flat_map(named).collect();
    }
    let texts: Vec<_> =
        tools.iter().map(|t| (t.name.to_lowercase(), t.description.to_lowercase())).collect();
    let mut scores = vec![0.0; tools.len()];
    for word in query.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 1) {
        let stem = word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word);
        let weight = |(name, about): &(String, String)| {
            3 * u8::from(name.contains(stem)) + u8::from(about.contains(stem))
        };
        let holders = texts.iter().filter(|text| weight(text) > 0).count().max(1) as f64;
        for (score, text) in scores.iter_mut().zip(&texts) {
            *score += f64::from(weight(text)) * (1.0 + tools.len() as f64 / holders).ln();
        }
    }
    let mut found: Vec<_> = tools.iter().zip(scores).filter(|(_, score)| *score > 0.0).collect();
    found.sort_by(|a, b| b.1.total_cmp(&a.1));
    found.into_iter().map(|(tool, _)| tool).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_win_outright_and_rare_words_outrank_common_ones() {
        let tools = [
            ("mcp__hub__list_issues", "List the issues of a repository."),
            ("mcp__hub__create_issue", "Open a new issue in a repository."),
            ("mcp__hub__merge", "Merge a pull request in a repository."),
            ("Read", "Read a text file."),
        ];
        let tools = tools.map(|(name, about)| ToolSpec {
            name: name.into(),
            description: about.into(),
            schema: ().into(),
        });
        for (query, first, all) in [
            ("select:read,merge", "Read", 2),
            ("create_issue", "mcp__hub__create_issue", 1),
            ("repository pull requests", "mcp__hub__merge", 3),
            ("create an issue", "mcp__hub__create_issue", 2),
        ] {
            let found = search(&tools, query);
            assert_eq!((&*found[0].name, found.len()), (first, all), "{query}");
        }
        assert!(search(&tools, "zebra").is_empty() && search(&tools, "").is_empty());
    }
}
