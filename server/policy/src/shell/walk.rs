//! Follows every way through the syntax tree.

use std::path::Path;

use super::state::State;
use super::syntax::{self, Node, Parsed, Word};
use super::{Arg, Part};
use crate::Surroundings;

/// Loops, globs and variables can multiply the work, so all of it is paid for, roughly by the byte.
const FUEL: usize = 8 << 20;
/// What a word or a step costs beyond its length.
pub const STEP: usize = 256;
const DEEPEST: usize = 160;

pub struct Walker<'a> {
    pub surroundings: &'a dyn Surroundings,
    pub home: &'a Path,
    pub state: State,
    pub parts: Vec<Part>,
    pub is_inner: bool,
    /// The states in which `break` or `continue` was met.
    pub jumps: Option<State>,
    fuel: usize,
    depth: usize,
}

impl<'a> Walker<'a> {
    pub fn parts(
        text: &str,
        folder: &Path,
        home: &'a Path,
        surroundings: &'a dyn Surroundings,
    ) -> Parsed<Vec<Part>> {
        let state = State { folders: vec![folder.into()], ..State::default() };
        let mut walker = Self {
            surroundings,
            home,
            state,
            parts: Vec::new(),
            is_inner: false,
            jumps: None,
            fuel: FUEL,
            depth: 0,
        };
        walker.script(text).map(|()| walker.parts)
    }

    pub fn script(&mut self, text: &str) -> Parsed<()> {
        self.spend(text.len() * 4)?;
        self.node(&syntax::parse(text)?)
    }

    pub fn spend(&mut self, cost: usize) -> Parsed<()> {
        self.fuel = self.fuel.checked_sub(cost).ok_or("too many words or steps")?;
        Ok(())
    }

    pub fn nested(&mut self, walk: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.spend(STEP)?;
        if self.depth >= DEEPEST {
            return Err("too many levels of nesting");
        }
        self.depth += 1;
        let walked = walk(self);
        self.depth -= 1;
        walked
    }

    fn node(&mut self, node: &Node) -> Parsed<()> {
        self.nested(|walker| match node {
            Node::Simple(simple) => walker.in_each_folder(|walker| walker.simple(simple, false)),
            Node::Sequence(nodes) => nodes.iter().try_for_each(|node| walker.node(node)),
            Node::Chain(links) => walker.chain(links),
            Node::Pipeline(stages) => walker.pipeline(stages),
            Node::Subshell(node) => walker.subshell(node),
            Node::Maybe(node) => walker.maybe(|walker| walker.node(node)),
            Node::Repeat(node) => walker.repeat(|walker| walker.node(node)),
            Node::For { name, values, body } => walker.for_loop(name, values, body),
            Node::Function { name, body } => walker.function(name, body),
            Node::Words(words) => walker.aside(|walker, part| {
                words.iter().try_for_each(|word| walker.value(word, part).map(drop))
            }),
            Node::Redirected(node, redirects) => {
                walker.aside(|walker, part| walker.redirects(redirects, part))?;
                walker.maybe(|walker| walker.node(node))
            }
        })
    }

    pub fn subshell(&mut self, node: &Node) -> Parsed<()> {
        let outer = self.state.clone();
        self.node(node)?;
        self.state = outer;
        Ok(())
    }

    pub fn maybe(&mut self, walk: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<()> {
        let before = self.state.clone();
        walk(self)?;
        self.state.join(&before);
        Ok(())
    }

    fn chain(&mut self, links: &[(bool, Node)]) -> Parsed<()> {
        let (mut any, mut all_ran) = (None::<State>, true);
        for (on_success, node) in links {
            all_ran &= on_success;
            if let Some(any) = any.as_ref().filter(|_| !all_ran) {
                self.state = any.clone();
            }
            self.node(node)?;
            any.get_or_insert_with(|| self.state.clone()).join(&self.state);
        }
        self.state = any.unwrap_or_default();
        Ok(())
    }

    fn pipeline(&mut self, stages: &[Node]) -> Parsed<()> {
        let outer = self.state.clone();
        for (at, stage) in stages.iter().enumerate() {
            match stage {
                Node::Simple(simple) => self.nested(|walker| {
                    walker.in_each_folder(|walker| walker.simple(simple, at > 0))
                })?,
                _ => self.node(stage)?,
            }
            self.state = outer.clone();
        }
        Ok(())
    }

    /// Goes round until a round shows nothing new.
    fn repeat(&mut self, round: impl Fn(&mut Self) -> Parsed<()>) -> Parsed<()> {
        loop {
            let before = self.state.clone();
            self.round(&round)?;
            self.state.join(&before);
            if self.state == before {
                return Ok(());
            }
        }
    }

    fn round(&mut self, round: impl Fn(&mut Self) -> Parsed<()>) -> Parsed<()> {
        round(self)?;
        if let Some(jumps) = &self.jumps {
            self.state.join(jumps);
        }
        Ok(())
    }

    fn for_loop(&mut self, name: &str, words: &[Word], body: &Node) -> Parsed<()> {
        let mut values = Vec::new();
        self.aside(|walker, part| {
            part.text = format!("for {name}");
            values.extend(walker.args(words, part)?);
            walker.assign(name, None, part);
            Ok(())
        })?;
        // With no values, the variable keeps whatever it held.
        if !values.iter().any(Arg::is_known) {
            self.state.variables.remove(name);
        }
        // The order of a glob's matches depends on the locale, so any value may come at any time.
        self.repeat(|walker| {
            values.iter().try_for_each(|value| {
                walker.maybe(|walker| {
                    walker.state.set(name, value.is_known().then_some(&value.text));
                    walker.round(|walker| walker.node(body))
                })
            })
        })
    }

    /// The body is judged where it is defined, with nothing known of where it will be called.
    fn function(&mut self, name: &str, body: &Node) -> Parsed<()> {
        self.aside(|_, part| {
            part.text = format!("{name}()");
            part.doubt("defines a function");
            Ok(())
        })?;
        self.state.variables.clear();
        self.maybe(|walker| walker.node(body))
    }

    /// Runs `walk` with one folder in the state at a time.
    fn in_each_folder(&mut self, mut walk: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        if self.state.folders.len() == 1 {
            return walk(self);
        }
        let (before, mut after) = (self.state.clone(), None::<State>);
        for folder in &before.folders {
            self.state = State { folders: vec![folder.clone()], ..before.clone() };
            walk(self)?;
            after.get_or_insert_with(|| self.state.clone()).join(&self.state);
        }
        self.state = after.unwrap_or(before);
        Ok(())
    }

    /// A part for what the shell does itself, with no program. It is left out if it is harmless.
    pub fn aside(
        &mut self,
        mut fill: impl FnMut(&mut Self, &mut Part) -> Parsed<()>,
    ) -> Parsed<()> {
        self.in_each_folder(|walker| {
            let mut part = Part::default();
            fill(walker, &mut part)?;
            if !part.only_reads() || !part.accesses.is_empty() {
                part.spellings.push(part.text.clone());
                walker.finish(part, &walker.state.clone());
            }
            Ok(())
        })
    }
}
