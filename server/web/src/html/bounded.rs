//! Parses HTML at a bounded cost.
//!
//! A small page can ask for a huge tree or text: the parser copies unclosed tags into every later
//! paragraph, and Markdown repeats a quote's depth on every line.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use html5ever::TokenizerResult;
use html5ever::tokenizer::{
    BufferQueue, StartTag, Tag, Token, TokenSink, TokenSinkResult, Tokenizer,
};
use html5ever::tree_builder::{Tracer, TreeBuilder, TreeBuilderOpts};
use markup5ever_rcdom::{Handle, NodeData, RcDom};
use url::Url;

const TIME_LIMIT: Duration = Duration::from_secs(10);
const CHUNK: usize = 16 * 1024;
/// Deeper tags are left out, but not their text. The converter recurses.
const DEEPEST: usize = 256;
/// Costs are roughly in bytes.
const NODE_COST: usize = 100;
const BUDGET_PER_BYTE: usize = 100;
const LARGEST_BUDGET: usize = 100_000_000;

/// The document, and whether it was given up before its end.
pub fn parse(html: &str, url: Url) -> (Handle, bool) {
    let options = TreeBuilderOpts { scripting_enabled: false, ..TreeBuilderOpts::default() };
    let builder = Builder {
        tree: TreeBuilder::new(RcDom::default(), options),
        base: url.into(),
        budget: ((html.len() + CHUNK) * BUDGET_PER_BYTE).min(LARGEST_BUDGET).into(),
        open: Open::default(),
    };
    let (tokenizer, input) = (Tokenizer::new(builder, Default::default()), BufferQueue::default());
    let (start, mut rest) = (Instant::now(), html);
    while !rest.is_empty() && tokenizer.sink.budget.get() > 0 && start.elapsed() < TIME_LIMIT {
        let (chunk, later) = rest.split_at(rest.floor_char_boundary(CHUNK));
        input.push_back(chunk.into());
        while !matches!(tokenizer.feed(&input), TokenizerResult::Done) {}
        rest = later;
    }
    tokenizer.end();
    let Builder { tree, budget, .. } = tokenizer.sink;
    (tree.sink.document, !rest.is_empty() || budget.get() == 0)
}

struct Builder {
    tree: TreeBuilder<Handle, RcDom>,
    base: RefCell<Url>,
    budget: Cell<usize>,
    open: Open,
}

/// The elements that the parser holds on to.
#[derive(Default)]
struct Open {
    count: Cell<usize>,
    cost: Cell<usize>,
}

impl TokenSink for Builder {
    type Handle = Handle;

    fn process_token(&self, mut token: Token, line: u64) -> TokenSinkResult<Handle> {
        let depth = self.open.count.get();
        let repeated = match &mut token {
            _ if self.budget.get() == 0 => return TokenSinkResult::Continue,
            Token::TagToken(tag) if tag.kind == StartTag => {
                if depth >= DEEPEST && !matches!(&*tag.name, "script" | "style") {
                    return TokenSinkResult::Continue;
                }
                self.tidy(tag)
            }
            Token::CharacterTokens(text) => text.matches('\n').count() * depth * 2,
            _ => 0,
        };
        let result = self.tree.process_token(token, line);
        let (before, _) = (self.open.cost.take(), self.open.count.take());
        self.tree.trace_handles(&self.open);
        let cost = depth + repeated + self.open.cost.get().saturating_sub(before);
        self.budget.update(|budget| budget.saturating_sub(cost));
        result
    }

    fn end(&self) {
        self.tree.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.tree.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

impl Builder {
    /// Makes links absolute, and returns their length. Tooltips, and links that lead to no other
    /// page, would only cost tokens.
    fn tidy(&self, tag: &mut Tag) -> usize {
        let mut length = 0;
        tag.attrs.retain_mut(|attribute| {
            if !matches!(&*attribute.name.local, "href" | "src") {
                return &*attribute.name.local != "title";
            }
            let url = self.base.borrow().join(&attribute.value).ok();
            let url = url.filter(|_| !attribute.value.starts_with('#'));
            let url = url.filter(|url| !matches!(url.scheme(), "data" | "javascript"));
            let Some(url) = url else { return false };
            attribute.value = url.as_str().into();
            length += attribute.value.len();
            if &*tag.name == "base" {
                self.base.replace(url);
            }
            true
        });
        length
    }
}

impl Tracer for Open {
    type Handle = Handle;

    fn trace_handle(&self, node: &Handle) {
        let NodeData::Element { attrs, .. } = &node.data else { return };
        let attributes: usize = attrs.borrow().iter().map(|it| 40 + it.value.len()).sum();
        self.count.update(|count| count + 1);
        self.cost.update(|cost| cost + NODE_COST + attributes);
    }
}
