//! Takes a command line apart.

mod syntax;

use std::path::PathBuf;

use syntax::{Node, Piece, Redirect, Simple};

fn simples<'a>(node: &'a Node, found: &mut Vec<&'a Simple>) -> bool {
    match node {
        Node::Simple(simple) => {
            found.push(simple);
            true
        }
        Node::Sequence(nodes) | Node::Pipeline(nodes) => {
            nodes.iter().all(|node| simples(node, found))
        }
        Node::Chain(links) => links.iter().all(|(_, node)| simples(node, found)),
        _ => false,
    }
}

/// The parts of a command, if they are all plain words.
pub fn split(command: &str) -> Option<Vec<String>> {
    let (node, mut found) = (syntax::parse(command).ok()?, Vec::new());
    simples(&node, &mut found).then_some(())?;
    let text = |simple: &Simple| {
        let is_plain = simple
            .words
            .iter()
            .flat_map(|word| &word.pieces)
            .all(|piece| matches!(piece, Piece::Bare(_) | Piece::Quoted(_)));
        (is_plain && simple.redirects.is_empty() && simple.assignments.is_empty())
            .then(|| simple.words.iter().map(|word| &*word.source).collect::<Vec<_>>().join(" "))
    };
    found.into_iter().map(text).collect()
}

/// The files that a command's redirections write, where they are plain words, as written.
pub fn redirection_targets(command: &str) -> Vec<PathBuf> {
    let (Ok(node), mut found) = (syntax::parse(command), Vec::new()) else { return Vec::new() };
    simples(&node, &mut found);
    let target = |redirect: &Redirect| match redirect {
        Redirect::Write(word) => Some(word.source.clone().into()),
        _ => None,
    };
    found.iter().flat_map(|simple| &simple.redirects).filter_map(target).collect()
}
