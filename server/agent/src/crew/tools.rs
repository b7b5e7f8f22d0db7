//! Which tools a conversation has.

use crate::ports::mcp::PREFIX;

#[derive(Clone, Default)]
pub struct Tools {
    /// With `None`, all.
    only: Option<Vec<String>>,
    except: Vec<&'static str>,
}

impl Tools {
    /// `Bash(git *)` counts as `Bash`: what a tool may do is for the rules to say.
    pub fn only(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let name = |entry: &str| match entry.split('(').next().unwrap_or_default().trim() {
            name if name.eq_ignore_ascii_case("Task") => "Agent".to_owned(),
            name => name.to_owned(),
        };
        let only: Vec<_> = names.into_iter().map(|entry| name(entry.as_ref())).collect();
        Self {
            only: Some(only).filter(|only| !only.iter().any(|name| name == "*")),
            except: Vec::new(),
        }
    }

    pub fn all_but(except: Vec<&'static str>) -> Self {
        Self { only: None, except }
    }

    pub fn has(&self, tool: &str) -> bool {
        let covers = |entry: &String| match entry.strip_prefix(PREFIX) {
            // MCP tools are not declared, so these are the way to them.
            Some(_) if matches!(tool, "ToolSearch" | "CallTool") => true,
            Some(_) if entry.ends_with('*') => tool.starts_with(entry.trim_end_matches('*')),
            Some(server) if !server.contains("__") => tool.starts_with(&format!("{entry}__")),
            Some(_) => entry == tool,
            None => entry.eq_ignore_ascii_case(tool),
        };
        !self.except.contains(&tool)
            && self.only.as_ref().is_none_or(|only| only.iter().any(covers))
    }

    pub fn names(&self, tool: &str) -> bool {
        self.only.iter().flatten().any(|entry| entry.eq_ignore_ascii_case(tool))
    }
}
