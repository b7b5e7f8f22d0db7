//! The symbols of a file, and the lines that each one covers.

use tandem_agent::ports::language::Symbol;
use tree_sitter::{Node, Tree};

use super::definitions::{self, Definition};
use super::grammar::Grammar;
use super::{before, text_of, walk};
use crate::one_line;

const NAME_LENGTH: usize = 120;

/// What a node's children need to know of it.
#[derive(Clone, Copy, Default)]
struct Scope<'tree> {
    symbols: usize,
    in_function: bool,
    /// A node such as `export …` that belongs to the definition in it, and its first line.
    wrapper: Option<(Node<'tree>, usize)>,
}

/// The latest run of comments and attributes.
#[derive(Clone, Copy)]
struct Preface {
    first_line: usize,
    end: usize,
}

pub fn symbols(grammar: Grammar, tree: &Tree, text: &str) -> Vec<Symbol> {
    let mut symbols = Vec::new();
    let mut scopes: Vec<Scope> = Vec::new();
    let mut preface = None;
    walk(tree, |node, depth| {
        if !node.is_named() {
            return false;
        }
        let kind = node.kind();
        if kind.ends_with("comment") || matches!(kind, "attribute_item" | "decorator") {
            if before(node, text).bytes().all(|byte| byte.is_ascii_whitespace()) {
                let end = node.start_byte() + text_of(node, text).trim_end().len();
                preface = Some(Preface { first_line: first_line(node, preface, text), end });
            }
            return false;
        }
        scopes.truncate(depth);
        let mut scope = scopes.last().copied().unwrap_or_default();
        let wrapper = scope.wrapper.take();
        let whole = || wrapper.unwrap_or_else(|| (node, first_line(node, preface, text)));
        if let Some(Definition { name, line }) =
            definitions::find(grammar, node, scope.in_function, text)
        {
            let (whole, first_line) = whole();
            let end = whole.end_position();
            let lines = first_line..end.row + usize::from(end.column > 0);
            let name = one_line(&name, NAME_LENGTH);
            symbols.push(Symbol { name, depth: scope.symbols, line, lines });
            scope.symbols += 1;
        } else if definitions::is_wrapper(node) {
            scope.wrapper = Some(whole());
        }
        scope.in_function |= definitions::is_function(kind);
        scopes.push(scope);
        grammar != Grammar::Json || matches!(kind, "document" | "object" | "ERROR")
    });
    symbols
}

/// That of `preface`, if nothing parts the two, not even an empty line.
fn first_line(node: Node, preface: Option<Preface>, text: &str) -> usize {
    let adjoins = |preface: &Preface| {
        text.get(preface.end..node.start_byte()).is_some_and(|gap| {
            gap.bytes().rev().all(|byte| byte.is_ascii_whitespace())
                && gap.matches('\n').count() < 2
        })
    };
    preface.filter(adjoins).map_or(node.start_position().row, |preface| preface.first_line)
}
