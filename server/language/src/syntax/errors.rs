//! Puts into words the places where a parser had to skip or invent something.

use tandem_agent::ports::language::Problem;
use tree_sitter::{Node, Tree};

use super::grammar::Grammar;
use super::{before, children, dialect, text_of, walk};
use crate::one_line;

const MOST_ERRORS: usize = 200;
const QUOTE_LENGTH: usize = 60;

/// At most one for a line: the rest tend to follow from it.
pub fn find(grammar: Grammar, tree: &Tree, text: &str) -> Vec<Problem> {
    let mut problems: Vec<Problem> = Vec::new();
    let lines: Vec<_> =
        if tree.root_node().has_error() { text.lines().collect() } else { Vec::new() };
    walk(tree, |node, _| {
        if !node.has_error() && !node.is_error() || problems.len() >= MOST_ERRORS {
            return false;
        }
        let children = children(node);
        if children.iter().any(Node::has_error) {
            return true;
        }
        let mut problem = describe(node, &children, text);
        problem.line = problem.line.min(lines.len().saturating_sub(1));
        let is_new = problems.last().is_none_or(|last| last.line != problem.line);
        if is_new && !dialect::excuses(grammar, &lines, problem.line) {
            problems.push(problem);
        }
        false
    });
    problems
}

fn describe(node: Node, children: &[Node], text: &str) -> Problem {
    if node.is_missing() {
        return match node.is_named() {
            true => problem(node, &format!("missing {}", node.kind().replace('_', " ")), text),
            false => problem(node, &format!("missing `{}`", node.kind()), text),
        };
    }
    if !node.is_error() {
        // What is missing is a token that the tree does not show, such as the end of a statement.
        return problem(node, "incomplete code", text);
    }
    if let Some(opener) = unclosed(children) {
        return problem(opener, &format!("unclosed `{}`", text_of(opener, text)), text);
    }
    let skipped = text_of(node, text).trim();
    let (line, quote) = (line_of(node, text).trim(), one_line(skipped, 30));
    let what = if children.len() <= 1 && !skipped.contains(char::is_alphanumeric) {
        format!("unexpected `{quote}`")
    } else if skipped.contains('\n') || skipped == line {
        // The parser gave up at the first token that it could not make part of anything.
        let stray = children.iter().find(|child| !child.is_named());
        return problem(*stray.unwrap_or(&node), "invalid syntax", text);
    } else if line.ends_with(skipped) {
        format!("invalid syntax or missing punctuation after `{quote}`")
    } else {
        format!("invalid syntax near `{quote}`")
    };
    problem(node, &what, text)
}

/// The innermost bracket or quote among `tokens` that is opened and not closed.
fn unclosed<'tree>(tokens: &[Node<'tree>]) -> Option<Node<'tree>> {
    let mut open: Vec<Node> = Vec::new();
    for &token in tokens {
        match (open.last().map(Node::kind), token.kind()) {
            (Some("("), ")")
            | (Some("["), "]")
            | (Some("{" | "${"), "}")
            | (Some("\""), "\"")
            | (Some("'"), "'")
            | (Some("`"), "`")
            | (Some("string_start"), "string_end") => _ = open.pop(),
            (_, "(" | "[" | "{" | "${" | "\"" | "`" | "string_start") => open.push(token),
            _ => {}
        }
    }
    open.pop()
}

/// Says what is wrong at `node`, and quotes its line.
pub fn problem(node: Node, what: &str, text: &str) -> Problem {
    let message = match one_line(line_of(node, text), QUOTE_LENGTH) {
        line if line.is_empty() || what.ends_with(&format!("`{line}`")) => what.to_owned(),
        line => format!("{what} in `{line}`"),
    };
    Problem { line: node.start_position().row, is_error: true, message, checker: "syntax".into() }
}

fn line_of<'text>(node: Node, text: &'text str) -> &'text str {
    let rest = text.get(node.start_byte() - before(node, text).len()..).unwrap_or_default();
    rest.lines().next().unwrap_or_default()
}
