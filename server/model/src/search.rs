//! A search of the web, and what it finds, whoever runs it.

use std::collections::HashSet;

use url::Url;

use crate::Usage;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct WebQuery {
    pub(crate) words: String,
    /// Each domain counts with its subdomains. If there are any, all others are left out.
    pub(crate) allowed: Vec<String>,
    pub(crate) blocked: Vec<String>,
}

/// A provider's search has its cost even if it comes to nothing. The error says why it did.
pub type Searched = (Result<Findings, String>, Usage);

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Findings {
    /// What a model made of the hits.
    pub summary: String,
    pub hits: Vec<Hit>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Hit {
    pub title: String,
    pub url: String,
    pub snippet: String,
    /// Where the URL leads, if it is only the provider's redirect.
    pub site: Option<String>,
}

impl WebQuery {
    pub fn new(query: &str, allowed: &[String], blocked: &[String]) -> Result<Self, String> {
        let domains = |texts: &[String]| -> Result<_, String> {
            let read = |text: &String| domain(text).ok_or(format!("{text:?} is not a domain."));
            texts.iter().map(read).collect()
        };
        match query.trim() {
            "" => Err("The query is empty.".to_owned()),
            query => Ok(Self {
                words: query.to_owned(),
                allowed: domains(allowed)?,
                blocked: domains(blocked)?,
            }),
        }
    }

    /// The query and the domains, as search engines take them.
    pub fn with_operators(&self) -> String {
        let allowed: Vec<_> = self.allowed.iter().map(|site| format!(" site:{site}")).collect();
        let blocked: String = self.blocked.iter().map(|site| format!(" -site:{site}")).collect();
        format!("{}{}{blocked}", self.words, allowed.join(" OR"))
    }

    /// Not every service heeds the domains. A summary goes with the hits that it may rest on.
    pub fn narrow(&self, mut findings: Findings) -> Findings {
        if !findings.hits.iter().all(|hit| self.admits(hit)) {
            findings.summary.clear();
        }
        let mut seen = HashSet::new();
        findings.hits.retain(|hit| self.admits(hit) && seen.insert(hit.url.clone()));
        findings
    }

    fn admits(&self, hit: &Hit) -> bool {
        let host =
            format!(".{}", domain(hit.site.as_ref().unwrap_or(&hit.url)).unwrap_or_default());
        let is_in = |sites: &[String]| sites.iter().any(|site| host.ends_with(&format!(".{site}")));
        (self.allowed.is_empty() || is_in(&self.allowed)) && !is_in(&self.blocked)
    }
}

/// Models also write `*.example.com`, or a whole URL.
fn domain(text: &str) -> Option<String> {
    let text = text.split_once("://").map_or(text, |(_, rest)| rest).trim();
    let url = Url::parse(&format!("https://{}", text.trim_start_matches(['*', '.']))).ok()?;
    Some(url.host_str()?.trim_end_matches('.').to_owned())
}
