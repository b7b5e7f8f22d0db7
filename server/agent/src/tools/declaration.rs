//! The tools as the model sees them: schemas from their types, words from `prompt/texts`.
//!
//! In `tools.md` a tool has a heading `# Name`, a line about it, and a line `- name: text` for each
//! argument that needs one. The lean profile declares only the tools in `lean_tools.md`, and of
//! their optional arguments only those that it names.

use serde_json::Value;
use tandem_model::ToolSpec;

use super::registry::{bare_specs, is_everyday};
use crate::prompt::texts::{Texts, fill};

/// Of no use before another tool has been found, and so not worth naming in every request.
const SEQUELS: [&str; 8] = [
    "CronList",
    "CronDelete",
    "TeamDelete",
    "TaskGet",
    "TaskList",
    "TaskUpdate",
    "ExitWorktree",
    "ApplyWorktree",
];

struct Words<'a> {
    tool: &'a str,
    description: &'a str,
    arguments: Vec<(&'a str, &'a str)>,
}

pub(super) fn described(texts: &Texts) -> Vec<ToolSpec> {
    let all = parse(texts.tools);
    let describe = |spec: &ToolSpec| {
        let words = all.iter().find(|words| words.tool == spec.name);
        words.map_or_else(|| spec.clone(), |words| words.put_on(spec))
    };
    bare_specs().map(describe).collect()
}

pub fn specs(texts: &Texts, is_offered: impl Fn(&str) -> bool) -> Vec<ToolSpec> {
    let offered = described(texts).into_iter().filter(|spec| is_offered(&spec.name));
    let (declared, others): (_, Vec<_>) = offered.partition(|spec| is_everyday(&spec.name));
    let is_named =
        |name: &&str| !(super::mcp::RESOURCE_TOOLS.contains(name) || SEQUELS.contains(name));
    let others = others.iter().map(|spec| spec.name.as_str());
    naming(declared, others.filter(is_named).collect())
}

pub fn lean_specs(texts: &Texts, is_offered: impl Fn(&str) -> bool) -> Vec<ToolSpec> {
    let all = parse(texts.lean_tools);
    let (mut declared, mut others) = (Vec::new(), Vec::new());
    for spec in bare_specs().filter(|spec| is_offered(&spec.name)) {
        match all.iter().find(|words| words.tool == spec.name) {
            Some(words) => declared.push(words.narrow(words.put_on(spec))),
            None => others.extend(is_everyday(&spec.name).then_some(spec.name.as_str())),
        }
    }
    naming(declared, others)
}

pub fn declare_also(declared: &mut Vec<ToolSpec>, texts: &Texts, is_wanted: impl Fn(&str) -> bool) {
    for spec in described(texts) {
        if is_wanted(&spec.name) && declared.iter().all(|other| other.name != spec.name) {
            declared.extend(naming(vec![spec], Vec::new()));
        }
    }
}

/// Tells the model of the tools that are not declared.
fn naming(mut declared: Vec<ToolSpec>, others: Vec<&str>) -> Vec<ToolSpec> {
    for spec in &mut declared {
        spec.description =
            fill(&spec.description, [("others", &others.join(", "))]).trim().to_owned();
    }
    declared
}

fn parse<'a>(file: &'a str) -> Vec<Words<'a>> {
    let section = |section: &'a str| {
        let mut lines = section.lines();
        let (tool, description) = (lines.next()?.trim_start_matches("# "), lines.next()?);
        let arguments = lines.filter_map(|line| line.strip_prefix("- "));
        let arguments = arguments.map(|line| line.split_once(": ").unwrap_or((line, ""))).collect();
        Some(Words { tool, description, arguments })
    };
    file.split("\n\n").filter_map(section).collect()
}

impl Words<'_> {
    fn put_on(&self, spec: &ToolSpec) -> ToolSpec {
        let mut spec = ToolSpec { description: self.description.to_owned(), ..spec.clone() };
        for (name, text) in self.arguments.iter().filter(|(_, text)| !text.is_empty()) {
            if let Some(Value::Object(argument)) = spec.schema["properties"].get_mut(name) {
                argument.insert("description".to_owned(), (*text).into());
            }
        }
        spec
    }

    fn narrow(&self, mut spec: ToolSpec) -> ToolSpec {
        let required = spec.schema["required"].as_array().cloned().unwrap_or_default();
        if let Some(arguments) = spec.schema["properties"].as_object_mut() {
            arguments.retain(|name, _| {
                required.iter().any(|own| own == name) || self.arguments.iter().any(|a| a.0 == name)
            });
        }
        spec
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::PromptLanguage;

    /// Each tool with its arguments, and whether those have words.
    fn keys(file: &str) -> Vec<(&str, Vec<(&str, bool)>)> {
        let tools = parse(file).into_iter();
        tools
            .map(|w| (w.tool, w.arguments.iter().map(|a| (a.0, a.1.is_empty())).collect()))
            .collect()
    }

    #[test]
    fn both_languages_describe_every_tool_and_only_real_arguments() {
        let [en, zh] = [PromptLanguage::En, PromptLanguage::Zh].map(Texts::of);
        assert_eq!(keys(en.tools), keys(zh.tools));
        assert_eq!(keys(en.lean_tools), keys(zh.lean_tools));
        for (tool, arguments) in [keys(en.tools), keys(en.lean_tools)].concat() {
            let spec = bare_specs().find(|spec| spec.name == tool).expect(tool);
            for (name, _) in arguments {
                assert!(spec.schema["properties"][name].is_object(), "{tool} has no {name}");
            }
        }
        for spec in specs(zh, |_| true) {
            assert!(!spec.description.is_ascii(), "{} is missing from tools.md", spec.name);
        }
        for ToolSpec { name, schema, .. } in bare_specs() {
            let has_words = schema.to_string().contains(r#""description":""#);
            assert!(!has_words, "the doc comments of {name} belong in tools.md");
        }
    }
}
