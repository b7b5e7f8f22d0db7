//! `Tool` and `Tool(specifier)`: reading a rule, and what it speaks of.

mod command;
mod path;
mod source;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

pub(crate) use command::CommandPattern;
pub(crate) use path::PathPattern;
pub use source::{Rank, Source};

use crate::glob::Glob;
use crate::host::canonical;
use crate::{Call, Policy, Verdict};

/// The tools whose specifiers have a meaning of their own.
const SPECIFIED: &str = "Bash Read Grep Glob LSP Edit Write NotebookEdit WebFetch Agent Task Skill";

#[derive(Debug, Clone, PartialEq)]
pub struct Rule(Arc<Parsed>);

#[derive(Debug, PartialEq)]
struct Parsed {
    text: String,
    verdict: Verdict,
    source: Source,
    tool: Glob,
    /// Whether the rule is about the whole tool.
    bare: bool,
    scope: Scope,
    /// `Tool(parameter:value)`. Only a call shows whether the specifier means that.
    parameter: Option<(String, Glob)>,
}

#[derive(Debug, PartialEq)]
enum Scope {
    Command(CommandPattern),
    Files(Usage, PathPattern),
    Domain(Glob),
    /// Of an agent or a skill.
    Name(CommandPattern),
    Nothing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    Read,
    Edit,
}

impl Usage {
    fn of(tool: &str) -> Option<Self> {
        match tool {
            "Read" | "Grep" | "Glob" | "LSP" => Some(Self::Read),
            "Edit" | "Write" | "NotebookEdit" => Some(Self::Edit),
            _ => None,
        }
    }
}

impl Rule {
    /// The error names the cause, without the source.
    pub fn parse(text: &str, verdict: Verdict, source: Source) -> Result<Self, String> {
        let text = text.trim();
        let (tool, specifier) = split(text)?;
        let restricts = verdict != Verdict::Allow;
        let names_server =
            |rest: &str| rest.split_once("__").is_some_and(|(server, _)| !server.contains('*'));
        if !restricts && tool.contains('*') && !tool.strip_prefix("mcp__").is_some_and(names_server)
        {
            return Err(format!("{text} must name its tool or MCP server, since it allows"));
        }
        // A command pasted from a web page can look right and match nothing. File names do hold wide
        // spaces among wide letters, and macOS puts a narrow one in those of screenshots.
        let odd_space = text.chars().zip(text.chars().skip(1)).find(|(before, c)| {
            before.is_ascii() && c.is_whitespace() && !c.is_ascii() && *c != '\u{202f}'
        });
        if let Some((_, odd)) = odd_space.filter(|_| tool == "Bash") {
            return Err(format!("{text} has U+{:04X} in place of a space", u32::from(odd)));
        }
        let bare = specifier.is_none();
        let scope = match (tool, specifier, Usage::of(tool)) {
            ("Bash", ..) => Scope::Command(CommandPattern::new(specifier.unwrap_or("*"))),
            (_, _, Some(usage)) if matches!(tool, "Read" | "Edit") || (restricts && !bare) => {
                Scope::Files(
                    usage,
                    PathPattern::new(specifier.unwrap_or("//**"), restricts, &source.anchor),
                )
            }
            ("WebFetch", Some(specifier), _) => match specifier.strip_prefix("domain:") {
                Some(domain) if !restricts && without_port(domain) != domain => {
                    return Err(format!("{text} names a port, but a rule is for a whole host"));
                }
                Some(domain) => hosts(domain),
                None if restricts
                    && !specifier.starts_with("http")
                    && parameter(specifier).is_some() =>
                {
                    Scope::Nothing
                }
                // Not the documented form, but clear enough about what it keeps out.
                None if restricts && let Some((_, url)) = specifier.split_once("://") => {
                    hosts(url.split('/').next().unwrap_or(url))
                }
                None => return Err(format!("{text} should be like WebFetch(domain:example.com)")),
            },
            ("Agent" | "Skill", Some(name), _) => Scope::Name(CommandPattern::new(name)),
            _ => Scope::Nothing,
        };
        // `Bash(timeout:*)` is about the program of that name.
        let parameter = specifier
            .filter(|specifier| restricts && !(tool == "Bash" && specifier.ends_with(":*")))
            .and_then(parameter);
        let tool = match tool.strip_prefix("mcp__") {
            Some(server) if !server.contains("__") && !server.contains('*') => {
                Glob::stars(&format!("{tool}__*"))
            }
            _ => Glob::stars(tool),
        };
        Ok(Self(Arc::new(Parsed {
            text: text.into(),
            verdict,
            source,
            tool,
            bare,
            scope,
            parameter,
        })))
    }

    pub fn verdict(&self) -> Verdict {
        self.0.verdict
    }

    pub fn source(&self) -> &Source {
        &self.0.source
    }

    pub(crate) fn restricts(&self) -> bool {
        self.0.verdict != Verdict::Allow
    }

    /// Whether it speaks of every call of this tool. `Read` and `Edit` speak for their families.
    pub(crate) fn covers_tool(&self, tool: &str) -> bool {
        let of_family = self.usage().is_some() && self.usage() == Usage::of(tool);
        self.0.bare && (of_family || self.names_tool(tool))
    }

    /// The names of MCP tools are not Tandem's own, and two may differ in case alone.
    fn names_tool(&self, tool: &str) -> bool {
        match tool.starts_with("mcp__") && !self.restricts() {
            true => self.0.tool.matches(tool),
            false => self.0.tool.matches_any_case(tool),
        }
    }

    /// Whether it speaks of this call as a whole, whatever its effects.
    pub(crate) fn covers_call(&self, call: &Call) -> bool {
        let by_parameter = |(name, value): &(String, Glob)| match &call.input[name] {
            Value::Null => false,
            Value::String(text) => value.matches(text),
            other => value.matches(&other.to_string()),
        };
        let by_name = || match &self.0.scope {
            Scope::Name(pattern) => names(call).iter().any(|name| pattern.matches(name)),
            _ => false,
        };
        self.covers_tool(&call.tool)
            || (self.names_tool(&call.tool)
                && (by_name() || self.0.parameter.as_ref().is_some_and(by_parameter)))
    }

    pub(crate) fn covers_host(&self, host: &str) -> bool {
        matches!(&self.0.scope, Scope::Domain(domain) if domain.matches_any_case(host))
    }

    /// Whether it covers the host by more than wildcards.
    pub(crate) fn names_host(&self, host: &str) -> bool {
        let spells = |domain: &Glob| domain.without_wildcards().contains(char::is_alphanumeric);
        matches!(&self.0.scope, Scope::Domain(domain) if spells(domain)) && self.covers_host(host)
    }

    pub(crate) fn covers_path(&self, path: &Path, policy: &Policy) -> bool {
        self.paths().is_some_and(|pattern| pattern.covers(path, policy))
    }

    pub(crate) fn usage(&self) -> Option<Usage> {
        if let Scope::Files(usage, _) = self.0.scope { Some(usage) } else { None }
    }

    pub(crate) fn paths(&self) -> Option<&PathPattern> {
        if let Scope::Files(_, pattern) = &self.0.scope { Some(pattern) } else { None }
    }

    pub(crate) fn commands(&self) -> Option<&CommandPattern> {
        if let Scope::Command(pattern) = &self.0.scope { Some(pattern) } else { None }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.text)
    }
}

/// The tool, and the specifier unless it is absent or `*`.
fn split(text: &str) -> Result<(&str, Option<&str>), String> {
    let (tool, specifier) = match text.split_once('(') {
        None => (text, "*"),
        Some((tool, rest)) => match rest.strip_suffix(')') {
            Some(specifier) => (tool.trim_end(), specifier.trim()),
            None => return Err(format!("{text} does not end with a closing parenthesis")),
        },
    };
    // A full stop or full-width letters would make it a rule that matches nothing.
    let is_name = tool.chars().all(|c| c.is_alphanumeric() || "_-.*".contains(c))
        && (tool.is_ascii() || tool.starts_with("mcp__"))
        && !tool.ends_with('.');
    if tool.is_empty() || !is_name {
        return Err(format!("\"{text}\" is not a rule. Write Tool or Tool(specifier)"));
    }
    if specifier.is_empty() {
        return Err(format!("{text} has nothing between its parentheses"));
    }
    let tool = SPECIFIED.split(' ').find(|own| own.eq_ignore_ascii_case(tool)).unwrap_or(tool);
    // Older settings have `Task` for `Agent`.
    Ok((if tool == "Task" { "Agent" } else { tool }, Some(specifier).filter(|text| *text != "*")))
}

fn hosts(pattern: &str) -> Scope {
    Scope::Domain(Glob::stars(&canonical(without_port(pattern))))
}

/// The colons of an IPv6 address are its own, up to a closing bracket.
fn without_port(host: &str) -> &str {
    let is_whole = |start: &&str| !start.contains(':') || start.ends_with(']');
    host.rsplit_once(':').map(|(start, _)| start).filter(is_whole).unwrap_or(host)
}

fn parameter(specifier: &str) -> Option<(String, Glob)> {
    let (name, value) = specifier.split_once(':')?;
    let name = name.trim();
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    (is_name && !value.starts_with("//")).then(|| (name.into(), Glob::stars(value.trim())))
}

/// What `Agent(…)` and `Skill(…)` are matched against.
fn names(call: &Call) -> Vec<String> {
    let text = |key: &str| call.input[key].as_str();
    match text("skill").map(|skill| skill.trim_start_matches('/')) {
        Some(skill) if call.tool == "Skill" => {
            vec![skill.into(), format!("{skill} {}", text("args").unwrap_or_default())]
        }
        _ => vec![text("subagent_type").unwrap_or("general-purpose").into()],
    }
}
