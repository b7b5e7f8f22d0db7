//! Lists, pipelines and simple commands.

use super::cursor::{Parser, UNEXPECTED, is_separator};
use super::{Assignment, Node, Parsed, Piece, Simple, Word, is_name, is_name_char};

const CLOSERS: [&str; 8] = ["}", "then", "elif", "else", "fi", "do", "done", "esac"];

impl Parser<'_> {
    pub fn script(&mut self) -> Parsed<Node> {
        let list = self.list()?;
        if self.peek().is_none() && self.pending.is_empty() { Ok(list) } else { Err(UNEXPECTED) }
    }

    /// Commands, up to whatever closes the construct around them.
    pub fn list(&mut self) -> Parsed<Node> {
        let mut nodes = Vec::new();
        loop {
            self.lines()?;
            if self.at_closer() {
                break;
            }
            let node = self.nested(Self::chain)?;
            let in_background = self.eat("&");
            nodes.push(if in_background { Node::Subshell(node.into()) } else { node });
            if !(in_background || self.at_closer() || self.eat(";") || self.sees("\n")) {
                return Err(UNEXPECTED);
            }
        }
        Ok(Node::Sequence(nodes))
    }

    fn at_closer(&mut self) -> bool {
        let start = self.at;
        let is_keyword = CLOSERS.iter().any(|word| self.keyword(word));
        self.at = start;
        is_keyword || matches!(self.peek(), None | Some(')')) || self.sees(";;") || self.sees(";&")
    }

    fn chain(&mut self) -> Parsed<Node> {
        let mut links = vec![(true, self.pipeline()?)];
        loop {
            let on_success = self.eat("&&");
            if !on_success && !self.eat("||") {
                return Ok(if links.len() == 1 { links.remove(0).1 } else { Node::Chain(links) });
            }
            self.lines()?;
            links.push((on_success, self.pipeline()?));
        }
    }

    fn pipeline(&mut self) -> Parsed<Node> {
        loop {
            if self.keyword("time") {
                self.keyword("-p");
                self.keyword("--");
            } else if !self.keyword("!") {
                break;
            }
        }
        let mut stages = vec![self.command()?];
        while !self.sees("||") && (self.eat("|&") || self.eat("|")) {
            self.lines()?;
            stages.push(self.command()?);
        }
        Ok(if stages.len() == 1 { stages.remove(0) } else { Node::Pipeline(stages) })
    }

    pub fn command(&mut self) -> Parsed<Node> {
        let Some(compound) = self.compound()? else { return self.simple() };
        let mut redirects = Vec::new();
        while self.redirect(&mut redirects)? {}
        Ok(if redirects.is_empty() {
            compound
        } else {
            Node::Redirected(compound.into(), redirects)
        })
    }

    fn simple(&mut self) -> Parsed<Node> {
        let (start, mut simple) = (self.at, Simple::default());
        loop {
            if self.redirect(&mut simple.redirects)? {
                continue;
            } else if !self.at_word() {
                break;
            } else if simple.words.is_empty()
                && let Some(assignment) = self.assignment()?
            {
                simple.assignments.push(assignment);
                continue;
            }
            let word = self.word()?;
            let starts_bare = |start: fn(&str) -> bool| matches!(word.pieces.first(), Some(Piece::Bare(text)) if start(text));
            // `{name}>file` assigns to a variable, and `name[…]=` may hold spaces and arithmetic.
            let names_descriptor =
                starts_bare(|text| text.starts_with('{')) && matches!(self.peek(), Some('<' | '>'));
            let is_element =
                starts_bare(|text| text.split_once('[').is_some_and(|(name, _)| is_name(name)));
            if names_descriptor || (is_element && simple.words.is_empty()) {
                return Err(UNEXPECTED);
            }
            simple.words.push(word);
        }
        match &simple.words[..] {
            [name] if self.sees("(") => self.function(name.source.clone()),
            _ if self.at == start => Err(UNEXPECTED),
            _ => Ok(Node::Simple(simple)),
        }
    }

    pub fn at_word(&mut self) -> bool {
        self.blanks();
        self.peek().is_some_and(|c| !is_separator(c)) || self.sees("<(") || self.sees(">(")
    }

    fn assignment(&mut self) -> Parsed<Option<Assignment>> {
        let start = self.at;
        let name = self.take_while(is_name_char);
        let appends = self.eat("+");
        if !is_name(&name) || !self.eat("=") {
            self.at = start;
            return Ok(None);
        }
        let mut value = if self.eat("(") { self.array()? } else { self.word()? };
        if appends {
            value.pieces.insert(0, Piece::Variable { name: name.clone(), quoted: true });
        }
        Ok(Some(Assignment { name, value, source: self.since(start) }))
    }

    fn array(&mut self) -> Parsed<Word> {
        let (start, mut pieces) = (self.at - 1, Vec::new());
        while self.lines().map(|()| self.at_word())? {
            pieces.extend(self.word()?.pieces);
        }
        self.expect(")")?;
        Ok(Word { pieces: vec![Piece::Evaluated(pieces)], source: self.since(start) })
    }
}
