//! Slash commands that stand for a prompt. The inline code actions are these.

use super::texts::Texts;

pub struct Template {
    pub name: &'static str,
    pub purpose: &'static str,
    pub instruction: fn(&Texts) -> &str,
    pub wants_problems: bool,
    /// Edits that go in cleanly end the turn, with no closing request.
    pub ends_with_edits: bool,
}

pub const TEMPLATES: [Template; 5] = [
    Template {
        name: "fix",
        purpose: "fix what is wrong at a place",
        instruction: |texts| texts.template_fix,
        wants_problems: true,
        ends_with_edits: true,
    },
    Template {
        name: "edit",
        purpose: "change a place as you say",
        instruction: |texts| texts.template_edit,
        wants_problems: false,
        ends_with_edits: true,
    },
    Template {
        name: "explain",
        purpose: "explain a place",
        instruction: |texts| texts.template_explain,
        wants_problems: true,
        ends_with_edits: false,
    },
    Template {
        name: "tests",
        purpose: "write tests for a place",
        instruction: |texts| texts.template_tests,
        wants_problems: false,
        ends_with_edits: false,
    },
    Template {
        name: "document",
        purpose: "write doc comments for a place",
        instruction: |texts| texts.template_document,
        wants_problems: false,
        ends_with_edits: true,
    },
];

pub fn find(prompt: &str) -> Option<&'static Template> {
    let name = prompt.split_whitespace().next()?.strip_prefix('/')?;
    TEMPLATES.iter().find(|template| template.name == name)
}
