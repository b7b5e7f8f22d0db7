//! Groups, conditions, loops and functions.

use super::cursor::{Parser, UNEXPECTED};
use super::{Node, Parsed, Piece, Simple, Word, is_name};

impl Parser<'_> {
    pub fn compound(&mut self) -> Parsed<Option<Node>> {
        self.blanks();
        Ok(Some(if self.sees("((") {
            self.arithmetic_command()?
        } else if self.eat("(") {
            let list = self.list()?;
            self.expect(")")?;
            Node::Subshell(list.into())
        } else if self.keyword("{") {
            self.list_until("}")?
        } else if self.keyword("if") {
            self.conditional()?
        } else if self.keyword("while") || self.keyword("until") {
            Node::Repeat(Node::Sequence(vec![self.list()?, self.body()?]).into())
        } else if self.keyword("for") {
            self.for_loop()?
        } else if self.keyword("case") {
            self.case()?
        } else if self.keyword("[[") {
            self.test()?
        } else if self.keyword("function") {
            let name = self.required_word()?.source;
            self.function(name)?
        } else if ["select", "coproc", "!"].iter().any(|word| self.keyword(word)) {
            return Err(UNEXPECTED);
        } else {
            return Ok(None);
        }))
    }

    fn list_until(&mut self, closer: &str) -> Parsed<Node> {
        let list = self.list()?;
        self.expect_keyword(closer).map(|()| list)
    }

    fn body(&mut self) -> Parsed<Node> {
        self.blanks();
        self.eat(";");
        self.lines()?;
        self.expect_keyword("do")?;
        Ok(Node::Maybe(self.list_until("done")?.into()))
    }

    fn conditional(&mut self) -> Parsed<Node> {
        let mut nodes = vec![self.list_until("then")?, Node::Maybe(self.list()?.into())];
        while self.keyword("elif") {
            nodes.push(Node::Maybe(self.list_until("then")?.into()));
            nodes.push(Node::Maybe(self.list()?.into()));
        }
        if self.keyword("else") {
            nodes.push(Node::Maybe(self.list()?.into()));
        }
        self.expect_keyword("fi").map(|()| Node::Sequence(nodes))
    }

    fn for_loop(&mut self) -> Parsed<Node> {
        self.blanks();
        if self.sees("((") {
            let nodes = vec![self.arithmetic_command()?, self.body()?];
            return Ok(Node::Repeat(Node::Sequence(nodes).into()));
        }
        let name =
            Some(self.required_word()?.source).filter(|name| is_name(name)).ok_or(UNEXPECTED)?;
        self.lines()?;
        self.expect_keyword("in")?;
        let mut values = Vec::new();
        while self.at_word() {
            values.push(self.word()?);
        }
        Ok(Node::For { name, values, body: self.body()?.into() })
    }

    fn case(&mut self) -> Parsed<Node> {
        let mut nodes = vec![Node::Words(vec![self.required_word()?])];
        self.lines()?;
        self.expect_keyword("in")?;
        while !self.lines().map(|()| self.keyword("esac"))? {
            self.eat("(");
            let mut patterns = vec![self.required_word()?];
            while self.bar() {
                patterns.push(self.required_word()?);
            }
            self.expect(")")?;
            nodes.extend([Node::Words(patterns), Node::Maybe(self.list()?.into())]);
            let _ = self.eat(";;&") || self.eat(";;") || self.eat(";&");
        }
        Ok(Node::Sequence(nodes))
    }

    fn bar(&mut self) -> bool {
        self.blanks();
        self.eat("|")
    }

    /// `[[ … ]]`, as a simple command whose operators are words.
    fn test(&mut self) -> Parsed<Node> {
        let literal =
            |text: &str| Word { pieces: vec![Piece::Quoted(text.into())], source: text.into() };
        let mut words = vec![literal("[[")];
        while !self.lines().map(|()| self.keyword("]]"))? {
            if self.at_word() {
                let word = self.word()?;
                // In a regular expression, `|#` and `(#` start no comment.
                let is_regex = word.source == "=~";
                words.push(word);
                if is_regex
                    && self.rest().split("]]").next().is_some_and(|regex| regex.contains('#'))
                {
                    return Err(UNEXPECTED);
                }
            } else {
                let operator =
                    ["&&", "||", "(", ")", "<", ">", "|"].into_iter().find(|text| self.eat(text));
                words.push(literal(operator.ok_or(UNEXPECTED)?));
            }
        }
        words.push(literal("]]"));
        Ok(Node::Simple(Simple { words, ..Simple::default() }))
    }

    fn arithmetic_command(&mut self) -> Parsed<Node> {
        let start = self.at;
        self.expect("((")?;
        let pieces = vec![self.arithmetic()?];
        Ok(Node::Words(vec![Word { pieces, source: self.since(start) }]))
    }

    pub fn function(&mut self, name: String) -> Parsed<Node> {
        self.blanks();
        if self.eat("(") {
            self.blanks();
            self.expect(")")?;
        }
        self.lines()?;
        Ok(Node::Function { name, body: self.nested(Self::command)?.into() })
    }
}
