//! Subcommands and options, as the binary's help gives them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use tandem_harness::Project;

use crate::page::{PAGES, Page};
use crate::{Names, assert_none, differences, project, tandem};

/// By command, such as `tandem mcp add`.
static HELP: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| help(&project(), "tandem"));

fn help(project: &Project, command: &str) -> BTreeMap<String, String> {
    let text = tandem(project, &Vec::from_iter(command.split(' ').skip(1).chain(["-h"])));
    let names = section(&text, "Commands:").filter_map(|line| line.split_whitespace().next());
    let below = names.filter(|name| *name != "help");
    let mut all =
        BTreeMap::from_iter(below.flat_map(|it| help(project, &format!("{command} {it}"))));
    all.insert(command.to_owned(), text);
    all
}

fn section<'a>(help: &'a str, heading: &'a str) -> impl Iterator<Item = &'a str> {
    help.lines().skip_while(move |line| *line != heading).skip(1).take_while(|it| !it.is_empty())
}

/// Short ones too.
fn options(help: &str) -> Names {
    let leading = section(help, "Options:")
        .flat_map(|line| line.split_whitespace().take_while(|word| word.starts_with('-')));
    leading.map(|word| word.trim_end_matches(',').to_owned()).collect()
}

fn needs_subcommand(help: &str) -> bool {
    help.lines().any(|line| line.starts_with("Usage:") && line.ends_with("<COMMAND>"))
}

/// The longest command that `words` start with.
fn command_of(words: &[&str]) -> String {
    let starts = (1..=words.len()).rev().map(|length| words[..length].join(" "));
    starts.into_iter().find(|start| HELP.contains_key(start)).unwrap_or_default()
}

#[test]
fn every_command_has_its_row_and_its_options() {
    let page = Page::read("docs/cli.md");
    let mut listed = BTreeMap::new();
    for row in page.rows(&["Command", "Options"]) {
        let is_name = |word: &&str| word.chars().all(|c| c.is_ascii_lowercase());
        let command = Vec::from_iter(row[0].codes[0].split(' ').take_while(is_name)).join(" ");
        let in_row = row[1].codes.iter().map(|code| code.split(' ').next().unwrap().to_owned());
        let options = Names::from_iter(in_row.chain(page.names(&[&command])));
        listed.insert(command, options);
    }
    let real = Names::from_iter(HELP.keys().filter(|it| !needs_subcommand(&HELP[*it])).cloned());
    let place = "the table of commands in docs/cli.md";
    let mut complaints = differences(place, &listed.keys().cloned().collect(), &real);
    for (command, listed) in listed.iter().filter(|(command, _)| real.contains(*command)) {
        let mut real = options(&HELP[command]);
        real.retain(|option| option != "-h" && option != "--help");
        let place = format!("the options of `{command}` in docs/cli.md");
        complaints.extend(differences(&place, listed, &real));
    }
    assert_none(complaints);
}

#[test]
fn every_command_that_a_page_shows_exists_with_those_options() {
    let (mut complaints, mut seen) = (Vec::new(), 0);
    for page in PAGES.iter() {
        let scripts = page.blocks.iter().filter(|block| block.language == "sh");
        let scripts = String::from_iter(scripts.map(|block| block.text.replace("\\\n", " ")));
        let lines = page.codes.iter().map(String::as_str).chain(scripts.lines());
        for line in lines.flat_map(|line| line.split(" | ")) {
            let unquoted = String::from_iter(line.split(['"', '\'']).step_by(2));
            let words = unquoted.split([' ', '[', ']']).filter(|word| !word.is_empty());
            let words = words.skip_while(|word| word.contains('='));
            let words = Vec::from_iter(words.take_while(|word| !["--", "#", "&&"].contains(word)));
            let command = command_of(&words);
            let Some(help) = HELP.get(&command) else { continue };
            let rest = &words[command.split(' ').count()..];
            let is_name = |word: &&&str| word.starts_with(|c: char| c.is_ascii_lowercase());
            let subcommand =
                rest.first().filter(is_name).filter(|it| **it != "help" && needs_subcommand(help));
            let is_unknown = |word: &&&str| {
                word.starts_with('-') && word.len() > 1 && !options(help).contains(**word)
            };
            for word in subcommand.into_iter().chain(rest.iter().filter(is_unknown)) {
                complaints
                    .push(format!("{} shows `{line}`, but `{command}` has no {word}.", page.name));
            }
            seen += 1;
        }
    }
    assert_none(complaints);
    assert!(seen > 50, "only {seen} commands were found");
}
