//! What can follow a `$`.

use super::cursor::{Parser, UNCLOSED, UNEXPECTED};
use super::word::push_bare;
use super::{Parsed, Piece, is_name_char};

const SPECIAL: &str = "@*#?-$!";

impl Parser<'_> {
    pub fn dollar(&mut self, quoted: bool) -> Parsed<Piece> {
        if self.eat("((") {
            return self.arithmetic();
        } else if self.eat("(") {
            return Ok(Piece::Output { command: self.substitution()?, quoted });
        } else if self.eat("{") {
            return self.nested(|parser| parser.braced(quoted));
        }
        let name = match self.peek() {
            Some('[') => return Err(UNEXPECTED),
            Some(c) if c.is_ascii_digit() || SPECIAL.contains(c) => {
                self.next().into_iter().collect()
            }
            Some(c) if is_name_char(c) => self.take_while(is_name_char),
            _ if quoted => return Ok(Piece::Quoted("$".into())),
            _ => return Ok(Piece::Bare("$".into())),
        };
        Ok(Piece::Variable { name, quoted })
    }

    fn braced(&mut self, quoted: bool) -> Parsed<Piece> {
        let is_indirect = !self.sees("!}") && self.eat("!");
        let is_length = !self.sees("#}") && self.eat("#");
        let mut name = self.take_while(is_name_char);
        if name.is_empty() {
            let special = self.next().filter(|c| SPECIAL.contains(*c));
            name.push(special.filter(|c| *c != '$' || self.sees("}")).ok_or(UNEXPECTED)?);
        }
        let is_element = self.attempt(|parser| {
            parser.eat("[")
                && !parser.take_while(|c| c.is_ascii_digit() || c == '@').is_empty()
                && parser.eat("]")
        });
        if !(is_indirect || is_length || is_element) && self.eat("}") {
            return Ok(Piece::Variable { name, quoted });
        }
        let operators = ["}", ":-", ":+", ":?", "-", "+", "?", "#", "%", "/", "^", ","];
        let is_harmless = !is_indirect && operators.iter().any(|operator| self.sees(operator));
        let inner = self.inside('}')?;
        Ok(if is_harmless {
            Piece::Derived { name, inner, quoted: quoted && !is_element }
        } else {
            Piece::Evaluated(inner)
        })
    }

    /// What follows `((`.
    pub fn arithmetic(&mut self) -> Parsed<Piece> {
        let inner = self.nested(|parser| parser.inside(')'))?;
        self.eat(")").then_some(Piece::Arithmetic(inner)).ok_or(UNEXPECTED)
    }

    /// The rest of `${…}` or `((…))`. What quotes mean there depends on the operator and on the
    /// quotes outside, so only text that reads the same either way is accepted.
    fn inside(&mut self, closer: char) -> Parsed<Vec<Piece>> {
        let (mut pieces, mut open) = (Vec::new(), 0);
        loop {
            match self.next().ok_or(UNCLOSED)? {
                c if c == closer && open == 0 => return Ok(pieces),
                '\\' => pieces.push(Piece::Quoted(self.next_raw().ok_or(UNCLOSED)?.into())),
                '\'' => match self.single_quoted()? {
                    text if text.contains(['$', '`', '"', '\\', '(', ')', '}']) => {
                        return Err(UNEXPECTED);
                    }
                    text => pieces.push(Piece::Quoted(text.into())),
                },
                '"' => {
                    let start = self.at;
                    pieces.extend(self.quoted(Some('"'))?);
                    if self.text[start..self.at].contains('\\') {
                        return Err(UNEXPECTED);
                    }
                }
                '$' if self.sees("'") || self.sees("\"") => return Err(UNEXPECTED),
                '$' => pieces.push(self.dollar(false)?),
                '`' => pieces.push(self.backquoted(false, false)?),
                '<' | '>' if closer == '}' && self.sees("(") => return Err(UNEXPECTED),
                c => {
                    if closer == ')' {
                        open += i32::from(c == '(') - i32::from(c == ')');
                    }
                    push_bare(&mut pieces, c);
                }
            }
        }
    }
}
