//! A parser for bash, as far as judging needs it: what may run, and with which words.
//!
//! It never backtracks, so its time is linear, and its depth is capped. Where bash is quirky it
//! gives up rather than guess, and the command is then asked about.

mod command;
mod compound;
mod cursor;
mod dollar;
mod redirect;
mod word;

use std::cell::OnceCell;
use std::rc::Rc;

use cursor::Parser;

/// Why the text was not understood, as words that follow "it has".
pub type Parsed<T> = Result<T, &'static str>;

pub fn parse(text: &str) -> Parsed<Node> {
    // Bash uses some of these as its own marks for quoting.
    if text.bytes().any(|byte| matches!(byte, 0 | 1 | 0x7f)) {
        return Err("a control character");
    }
    Parser::new(text, 0).script()
}

#[derive(Debug)]
pub enum Node {
    Simple(Simple),
    Sequence(Vec<Node>),
    /// Joined by `&&` (true) or `||` (false). The first one's flag means nothing.
    Chain(Vec<(bool, Node)>),
    Pipeline(Vec<Node>),
    /// Also what runs in the background.
    Subshell(Box<Node>),
    /// A branch of `if` or `case`.
    Maybe(Box<Node>),
    /// The condition and body of `while` or `until`.
    Repeat(Box<Node>),
    For {
        name: String,
        values: Vec<Word>,
        body: Box<Node>,
    },
    Function {
        name: String,
        body: Box<Node>,
    },
    /// Words that are expanded but given to no program, as in `case`.
    Words(Vec<Word>),
    Redirected(Box<Node>, Vec<Redirect>),
}

#[derive(Debug, Default)]
pub struct Simple {
    pub assignments: Vec<Assignment>,
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
}

#[derive(Debug)]
pub struct Assignment {
    pub name: String,
    pub value: Word,
    pub source: String,
}

#[derive(Debug)]
pub enum Redirect {
    Read(Word),
    Write(Word),
    /// A here-string, or a here-document, whose text comes only after the end of the line.
    Text(Rc<OnceCell<Word>>),
    /// Juggling of descriptors, by which `/dev/stdout` could come to mean any file.
    Unusual(String),
}

#[derive(Debug, Default)]
pub struct Word {
    pub pieces: Vec<Piece>,
    pub source: String,
}

#[derive(Debug)]
pub enum Piece {
    Bare(String),
    Quoted(String),
    Variable {
        name: String,
        quoted: bool,
    },
    /// `${name…}` with a default, a pattern or the like, which is `inner`.
    Derived {
        name: String,
        inner: Vec<Piece>,
        quoted: bool,
    },
    Output {
        command: Node,
        quoted: bool,
    },
    /// `<(…)` and `>(…)`.
    Process(Node),
    Arithmetic(Vec<Piece>),
    /// An expansion that can assign, or run what a variable holds, such as `${!name}`.
    Evaluated(Vec<Piece>),
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_name_char)
}

pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
