//! Finding symbols with parsers alone.

use std::fmt::Write;
use std::path::PathBuf;

use futures::future::join_all;
use tandem_text::shorten;

use tandem_policy::Screen;

use crate::ports::Pattern;
use crate::ports::language::Symbol;
use crate::services::Services;
use crate::workspace::File;

const LONGEST_OUTLINE: usize = 12_000;
const LONGEST_SIGNATURE: usize = 100;
/// Files that mention a name are parsed to find its definition, up to this many.
pub const MOST_FILES_PARSED: usize = 200;
const PARSED_AT_ONCE: usize = 8;

/// A line for each symbol: its lines, and the line that declares it. Inner symbols are left out
/// until it fits.
pub async fn outline(services: &Services, file: &File) -> Option<String> {
    let symbols =
        services.ports.syntax.outline(&file.source()).await.filter(|all| !all.is_empty())?;
    let lines: Vec<_> = file.text().lines().collect();
    let down_to = |depth: usize| {
        let mut text = String::new();
        for symbol in symbols.iter().filter(|symbol| symbol.depth <= depth) {
            let declaration =
                lines.get(symbol.line).unwrap_or(&"").trim().trim_end_matches([' ', '{', ':']);
            let (indent, first, last) =
                (" ".repeat(symbol.depth), symbol.lines.start + 1, symbol.lines.end);
            let _ = writeln!(
                text,
                "{indent}{first}-{last} {}",
                shorten(declaration, LONGEST_SIGNATURE)
            );
        }
        text
    };
    let fitting = (0..=3).rev().map(down_to).find(|text| text.len() <= LONGEST_OUTLINE);
    Some(shorten(fitting.unwrap_or_else(|| down_to(0)).trim_end(), LONGEST_OUTLINE))
}

/// The last part of `Type.method` or `module::name`.
pub fn bare(name: &str) -> &str {
    name.rsplit(['.', ':']).next().unwrap_or(name)
}

/// The symbols of this name in a file. The name may start with that of an enclosing one.
pub async fn in_file(services: &Services, file: &File, name: &str) -> Vec<Symbol> {
    let symbols = services.ports.syntax.outline(&file.source()).await.unwrap_or_default();
    let owner = bare(name[..name.len() - bare(name).len()].trim_end_matches(['.', ':']));
    let is_owned = |symbol: &Symbol| {
        let owns =
            |outer: &Symbol| outer.depth < symbol.depth && outer.lines.contains(&symbol.line);
        owner.is_empty()
            || symbol.name == name
            || symbols.iter().any(|o| owns(o) && whole_words(&o.name, owner).next().is_some())
    };
    symbols
        .iter()
        .filter(|symbol| bare(&symbol.name) == bare(name) && is_owned(symbol))
        .cloned()
        .collect()
}

/// Where the project defines a symbol of this name.
pub async fn in_project(services: &Services, screen: Screen, name: &str) -> Vec<(File, Symbol)> {
    let paths = mentioning(services, screen, services.workspace.roots(), name).await;
    in_files(services, &paths, name).await
}

pub async fn in_files(services: &Services, paths: &[PathBuf], name: &str) -> Vec<(File, Symbol)> {
    let mut found = Vec::new();
    for some in paths[..paths.len().min(MOST_FILES_PARSED)].chunks(PARSED_AT_ONCE) {
        let of_each = some.iter().map(|path| async move {
            let file = services.workspace.read(path).await.ok()?;
            Some((in_file(services, &file, name).await, file))
        });
        for (symbols, file) in join_all(of_each).await.into_iter().flatten() {
            found.extend(symbols.into_iter().map(|symbol| (file.clone(), symbol)));
        }
    }
    found
}

/// The files that hold the name as a whole word.
pub async fn mentioning(
    services: &Services,
    screen: Screen,
    roots: Vec<PathBuf>,
    name: &str,
) -> Vec<PathBuf> {
    let (word, mut paths) = (bare(name), Vec::new());
    if word.is_empty() || !word.chars().all(is_word) {
        return paths;
    }
    for root in roots {
        let pattern = Pattern {
            regex: format!(r"\b{word}\b"),
            ignore_case: false,
            context: 0,
            line_limit: 0,
        };
        let matches =
            services.ports.search.grep(services.scope(screen.clone(), root, None), pattern).await;
        paths.extend(matches.into_iter().flatten().map(|(path, _)| path));
    }
    paths
}

/// The offsets at which `name` stands as a whole word.
pub fn whole_words(line: &str, name: &str) -> impl Iterator<Item = usize> {
    let all = line.match_indices(name).map(|(at, _)| at);
    all.filter(move |&at| {
        !line[..at].ends_with(is_word) && !line[at + name.len()..].starts_with(is_word)
    })
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
