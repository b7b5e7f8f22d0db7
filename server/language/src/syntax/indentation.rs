//! Python's indentation errors, which its grammar lets pass and which edits often cause.

use std::ops::Range;

use tandem_agent::ports::language::Problem;
use tree_sitter::{Node, Tree};

use super::errors::problem;
use super::{before, children, walk};

/// Functions and classes that do not meet `changed` are taken to be sound.
pub fn errors(tree: &Tree, text: &str, changed: Range<usize>) -> Vec<Problem> {
    let mut problems = Vec::new();
    walk(tree, |node, _| match node.kind() {
        "module" | "block" => {
            problems.extend(first_error(node, text));
            true
        }
        "function_definition" | "class_definition" => {
            node.start_byte() <= changed.end && changed.start <= node.end_byte()
        }
        kind => kind != "expression_statement",
    });
    problems.sort();
    problems
}

fn first_error(block: Node, text: &str) -> Option<Problem> {
    let mut statements = children(block);
    statements.retain(|child| child.is_named() && !child.is_extra());
    let mut expected = (block.kind() == "module").then_some("");
    if statements.is_empty() && expected.is_none() {
        return Some(problem(block, "missing an indented block after the `:`", text));
    }
    statements.into_iter().find_map(|statement| {
        let indent = before(statement, text).trim_start_matches(['\u{c}', '\u{feff}']);
        let above = &text[..statement.start_byte() - before(statement, text).len()];
        let starts_line = indent.trim().is_empty() && !above.trim_end().ends_with('\\');
        let is_wrong = starts_line && indent != *expected.get_or_insert(indent);
        is_wrong.then(|| problem(statement, "indentation that matches no block", text))
    })
}
