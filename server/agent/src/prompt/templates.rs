//! Slash commands that stand for a prompt. The inline code actions are these.

pub struct Template {
    pub name: &'static str,
    pub purpose: &'static str,
    pub instruction: &'static str,
    pub wants_problems: bool,
    /// Edits that go in cleanly end the turn, with no closing request.
    pub ends_with_edits: bool,
}

pub const TEMPLATES: [Template; 5] = [
    Template {
        name: "fix",
        purpose: "fix what is wrong at a place",
        instruction: "fix what is wrong in the attached lines. Make all the edits in one reply, \
            with a sentence before them: if they go in cleanly, the turn ends there.",
        wants_problems: true,
        ends_with_edits: true,
    },
    Template {
        name: "edit",
        purpose: "change a place as you say",
        instruction: "change the attached lines as the prompt says. Make all the edits in one \
            reply: if they go in cleanly, the turn ends there.",
        wants_problems: false,
        ends_with_edits: true,
    },
    Template {
        name: "explain",
        purpose: "explain a place",
        instruction: "explain what the attached lines do and why, and any problem reported in \
            them. Change nothing.",
        wants_problems: true,
        ends_with_edits: false,
    },
    Template {
        name: "tests",
        purpose: "write tests for a place",
        instruction: "write tests for the attached lines, where and how this project keeps its \
            tests, and run them.",
        wants_problems: false,
        ends_with_edits: false,
    },
    Template {
        name: "document",
        purpose: "write doc comments for a place",
        instruction: "add doc comments to the attached lines, in the style of the file, and change \
            no code. Make all the edits in one reply: if they go in cleanly, the turn ends there.",
        wants_problems: false,
        ends_with_edits: true,
    },
];

pub fn find(prompt: &str) -> Option<&'static Template> {
    let name = prompt.split_whitespace().next()?.strip_prefix('/')?;
    TEMPLATES.iter().find(|template| template.name == name)
}
