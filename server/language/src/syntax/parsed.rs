//! One text as one grammar reads it, parsed anew only where it differs from an earlier one.

use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use tandem_agent::ports::language::{Problem, Source, Symbol};
use tandem_text::{Text, diff};
use tree_sitter::{InputEdit, ParseOptions, ParseState, Parser, Point, Tree};

use super::grammar::Grammar;
use super::{dialect, errors, indentation, outline};

const PARSE_LIMIT: Duration = Duration::from_secs(2);
const EVERYWHERE: Range<usize> = 0..usize::MAX;

pub struct Parsed {
    pub grammar: Grammar,
    pub source: Source,
    /// What the parser was given.
    plain: String,
    tree: Tree,
    pub errors: Vec<Problem>,
    misindented: Vec<Problem>,
    symbols: OnceLock<Vec<Symbol>>,
}

impl Parsed {
    pub fn new(grammar: Grammar, source: &Source, earlier: Option<&Self>) -> Option<Self> {
        let plain = dialect::plain(grammar, source);
        let (old_tree, edited) = earlier.map(|earlier| earlier.edited(&plain)).unzip();
        let tree = parse(grammar, &plain, old_tree.as_ref())?;
        let errors = errors::find(grammar, &tree, &source.text);
        // How a parser recovers depends on what it could reuse, so new errors are found afresh.
        let are_known = |earlier: &Self| messages(&earlier.errors).eq(messages(&errors));
        if !errors.is_empty() && !earlier.is_none_or(are_known) {
            return Self::new(grammar, source, None);
        }
        let mut misindented = Vec::new();
        if grammar == Grammar::Python && errors.is_empty() {
            let was_sound = earlier.is_some_and(|earlier| earlier.problems().is_empty());
            let changed = old_tree.zip(edited).filter(|_| was_sound).map(|(old_tree, edited)| {
                let reshaped = old_tree.changed_ranges(&tree);
                reshaped.fold(edited, |all, one| {
                    all.start.min(one.start_byte)..all.end.max(one.end_byte)
                })
            });
            misindented = indentation::errors(&tree, &source.text, changed.unwrap_or(EVERYWHERE));
        }
        let (source, symbols) = (source.clone(), OnceLock::new());
        Some(Self { grammar, source, plain, tree, errors, misindented, symbols })
    }

    pub fn problems(&self) -> &[Problem] {
        if self.errors.is_empty() { &self.misindented } else { &self.errors }
    }

    pub fn symbols(&self) -> &[Symbol] {
        self.symbols.get_or_init(|| outline::symbols(self.grammar, &self.tree, &self.source.text))
    }

    /// The tree, told how the text becomes `new`, and the part of `new` that holds all changes.
    fn edited(&self, new: &str) -> (Tree, Range<usize>) {
        let (mut tree, changes) = (self.tree.clone(), diff::changes(&self.plain, new));
        let (mut at, mut point) = (0, Point::default());
        for (change, place) in changes.changes().iter().zip(changes.new_ranges()) {
            (at, point) = (place.start, after(point, &new[at..place.start]));
            tree.edit(&InputEdit {
                start_byte: at,
                old_end_byte: at + change.range.len(),
                new_end_byte: place.end,
                start_position: point,
                old_end_position: after(point, &self.plain[change.range.clone()]),
                new_end_position: after(point, &change.text),
            });
        }
        (tree, changes.span().start..changes.map(changes.span().end))
    }
}

fn messages(problems: &[Problem]) -> impl Iterator<Item = &String> {
    problems.iter().map(|problem| &problem.message)
}

/// Where `text` ends if it starts at `point`.
fn after(point: Point, text: &str) -> Point {
    match text.line_feeds(0..text.len()) {
        0 => Point::new(point.row, point.column + text.len()),
        rows => Point::new(point.row + rows, text.len() - text.line_start(text.len())),
    }
}

fn parse(grammar: Grammar, text: &str, old_tree: Option<&Tree>) -> Option<Tree> {
    let (mut parser, deadline) = (Parser::new(), Instant::now() + PARSE_LIMIT);
    parser.set_language(&grammar.language()).ok()?;
    let mut in_time = |_: &ParseState| match Instant::now() < deadline {
        true => ControlFlow::Continue(()),
        false => ControlFlow::Break(()),
    };
    let options = ParseOptions::new().progress_callback(&mut in_time);
    let mut read = |at, _| text.as_bytes().get(at..).unwrap_or_default();
    parser.parse_with_options(&mut read, old_tree, Some(options))
}
