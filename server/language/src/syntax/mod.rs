//! Syntax errors and outlines, from tree-sitter.

mod definitions;
mod dialect;
mod errors;
mod grammar;
mod indentation;
mod outline;

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use tandem_agent::ports::language::{Problem, Source, Symbol, Syntax};
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use grammar::Grammar;

const PARSE_LIMIT: Duration = Duration::from_secs(2);
/// A tree takes some thirty times the memory of its text.
const LARGEST_TEXT: usize = 8 << 20;

/// A file that is too large or too slow to parse is treated like one with no grammar.
pub struct TreeSitter;

struct Parsed {
    grammar: Grammar,
    tree: Tree,
    errors: Vec<Problem>,
}

#[async_trait]
impl Syntax for TreeSitter {
    async fn errors(&self, source: &Source) -> Option<Vec<Problem>> {
        with_tree(source, |parsed, text| match parsed.grammar {
            Grammar::Python if parsed.errors.is_empty() => indentation::errors(&parsed.tree, text),
            _ => parsed.errors,
        })
        .await
    }

    async fn outline(&self, source: &Source) -> Option<Vec<Symbol>> {
        with_tree(source, |parsed, text| outline::symbols(parsed.grammar, &parsed.tree, text)).await
    }
}

async fn with_tree<T: Send + 'static>(source: &Source, read: fn(Parsed, &str) -> T) -> Option<T> {
    let grammars = Grammar::candidates(&source.path, &source.text);
    if grammars.is_empty() || source.text.len() > LARGEST_TEXT {
        return None;
    }
    let source = source.clone();
    let work = move || Some(read(best_parse(grammars, &source)?, &source.text));
    tokio::task::spawn_blocking(work).await.ok()?
}

/// By the first grammar that finds the fewest errors.
fn best_parse(grammars: &[Grammar], source: &Source) -> Option<Parsed> {
    let deadline = Instant::now() + PARSE_LIMIT;
    let mut best: Option<Parsed> = None;
    for &grammar in grammars {
        let tree = parse(grammar, &dialect::plain(grammar, source), deadline)?;
        let errors = errors::find(grammar, &tree, &source.text);
        if errors.is_empty() {
            return Some(Parsed { grammar, tree, errors });
        }
        if best.as_ref().is_none_or(|best| errors.len() < best.errors.len()) {
            best = Some(Parsed { grammar, tree, errors });
        }
    }
    best
}

fn parse(grammar: Grammar, text: &[u8], deadline: Instant) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&grammar.language()).ok()?;
    let mut in_time = |_: &ParseState| match Instant::now() < deadline {
        true => ControlFlow::Continue(()),
        false => ControlFlow::Break(()),
    };
    let options = ParseOptions::new().progress_callback(&mut in_time);
    parser.parse_with_options(&mut |at, _| text.get(at..).unwrap_or_default(), None, Some(options))
}

/// Visits nodes in the order of the text, with their depth, and the children of those for which
/// `visit` is true. Does not recurse, so no nesting is too deep.
fn walk<'tree>(tree: &'tree Tree, mut visit: impl FnMut(Node<'tree>, usize) -> bool) {
    let (mut cursor, mut depth) = (tree.walk(), 0);
    loop {
        if visit(cursor.node(), depth) && cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
            depth -= 1;
        }
    }
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

fn text_of<'text>(node: Node, text: &'text str) -> &'text str {
    text.get(node.start_byte()..node.end_byte().min(text.len())).unwrap_or_default()
}

/// What stands before `node` on its first line.
fn before<'text>(node: Node, text: &'text str) -> &'text str {
    let start = node.start_byte();
    text.get(start.saturating_sub(node.start_position().column)..start).unwrap_or_default()
}
