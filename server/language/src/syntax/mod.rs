//! Syntax errors and outlines, from tree-sitter.

mod definitions;
mod dialect;
mod errors;
mod grammar;
mod indentation;
mod outline;
mod parsed;
mod recent;

use std::sync::{Arc, LazyLock};
use std::thread::available_parallelism;

use async_trait::async_trait;
use tandem_agent::ports::language::{Problem, Source, Symbol, Syntax};
use tokio::sync::Semaphore;
use tree_sitter::{Node, Tree};

use grammar::Grammar;
use parsed::Parsed;
use recent::Recent;

/// A tree takes some thirty times the memory of its text.
const LARGEST_TEXT: usize = 8 << 20;

/// A parse has a time limit, which must not run while it waits for other parses.
static CORES: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(available_parallelism().map_or(1, usize::from)));

/// A file that is too large or too slow to parse is treated like one with no grammar.
#[derive(Default)]
pub struct TreeSitter(Arc<Recent>);

#[async_trait]
impl Syntax for TreeSitter {
    async fn errors(&self, source: &Source) -> Option<Vec<Problem>> {
        self.read(source, |parsed| parsed.problems().to_vec()).await
    }

    async fn outline(&self, source: &Source) -> Option<Vec<Symbol>> {
        self.read(source, |parsed| parsed.symbols().to_vec()).await
    }

    fn rest(&self) {
        let large = self.0.take_large();
        if !large.is_empty() {
            tokio::task::spawn_blocking(|| drop(large));
        }
    }
}

impl TreeSitter {
    async fn read<T: Send + 'static>(&self, source: &Source, read: fn(&Parsed) -> T) -> Option<T> {
        let grammars = Grammar::candidates(&source.path, &source.text);
        if grammars.is_empty() || source.text.len() > LARGEST_TEXT {
            return None;
        }
        let (recent, source) = (self.0.clone(), source.clone());
        let core = CORES.acquire().await.ok()?;
        let work = move || {
            let _core = core;
            Some(read(&*best_parse(&recent, grammars, &source)?))
        };
        tokio::task::spawn_blocking(work).await.ok()?
    }
}

/// By the first grammar that finds the fewest errors.
fn best_parse(recent: &Recent, grammars: &[Grammar], source: &Source) -> Option<Arc<Parsed>> {
    let mut best: Option<Arc<Parsed>> = None;
    for &grammar in grammars {
        let parsed = match recent.find(&source.path, grammar) {
            Some(same) if same.source == *source => same,
            earlier => Arc::new(Parsed::new(grammar, source, earlier.as_deref())?),
        };
        recent.keep(parsed.clone());
        if parsed.errors.is_empty() {
            return Some(parsed);
        }
        if best.as_ref().is_none_or(|best| parsed.errors.len() < best.errors.len()) {
            best = Some(parsed);
        }
    }
    best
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
