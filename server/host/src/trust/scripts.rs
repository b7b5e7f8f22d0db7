//! Guesses which of the project's files a command runs. Those that it only reads or writes must
//! stay out, or a hook that keeps a log would lose its trust each time.

use std::path::{Path, PathBuf};

/// Ways to say "the project", which are as good as `.` here.
const PROJECT: [&str; 8] = [
    "${CLAUDE_PROJECT_DIR:-.}",
    "${CLAUDE_PROJECT_DIR:-$PWD}",
    "${CLAUDE_PROJECT_DIR}",
    "$CLAUDE_PROJECT_DIR",
    "${TANDEM_PROJECT_DIR}",
    "$TANDEM_PROJECT_DIR",
    "$(git rev-parse --show-toplevel)",
    "$PWD",
];
/// Programs that run a file among their arguments, without any version number.
const RUNNERS: &str = ". awk bash bun dash deno fish go jq ksh lua luajit node osascript perl php \
    pwsh python Rscript ruby sh source ts-node tsx zsh";
/// Words that the real command follows.
const LEADERS: &str = "! { command do elif else env exec if nice nohup npx poetry run then time \
    timeout until uv uvx while xargs";
/// Programs that take the code that they run from their working folder, if it has one of these.
const LAUNCHERS: [(&str, &str); 3] = [
    (
        "bun bunx deno npm npx pnpm pnpx yarn",
        ".npmrc bunfig.toml deno.json node_modules package.json",
    ),
    ("pipenv poetry uv", ".python-version .venv Pipfile pyproject.toml uv.toml"),
    ("cargo go", ".cargo Cargo.toml go.mod go.work"),
];
/// Stands for the project until the words are split, since its path may hold anything.
const ROOT: char = '\u{1}';

/// As they are named, whether or not they exist. With `arguments`, no shell reads `command`.
pub fn named_by(root: &Path, command: &str, arguments: &[String]) -> Vec<PathBuf> {
    let mark = |text: &str| {
        PROJECT.iter().fold(text.to_owned(), |text, name| text.replace(name, &ROOT.to_string()))
    };
    let mut pending = match arguments {
        [] => split(&mark(command)),
        _ => vec![
            [command].into_iter().chain(arguments.iter().map(String::as_str)).map(mark).collect(),
        ],
    };
    let (mut folders, mut found) = (vec![root.to_owned()], Vec::new());
    pending.reverse();
    while let Some(words) = pending.pop() {
        let folder = folders.last().cloned().unwrap_or_default();
        let path = |word: &str| folder.join(word.replace(ROOT, &root.to_string_lossy()));
        let mut words = words.iter().map(String::as_str).skip_while(|word| leads(word));
        let Some(program) = words.next() else { continue };
        let name = program.rsplit('/').next().unwrap_or(program);
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        if program == "cd" {
            folders.extend(words.next().map(path));
        } else if program == "." || RUNNERS.split(' ').any(|runner| runner == name) {
            for word in words.filter(|word| !word.starts_with('-')) {
                if path(word).is_file() {
                    found.push(path(word));
                    break;
                } else if word.contains(char::is_whitespace) && name.ends_with("sh") {
                    pending.extend(split(word).into_iter().rev());
                } else if !word.contains(char::is_whitespace) {
                    found.push(path(word));
                }
            }
        } else if program.contains(['/', '.']) {
            found.push(path(program));
        }
    }
    found.retain(|path| path.starts_with(root));
    found.iter().map(|path| path.components().collect()).collect()
}

/// Whether a command that is started in `root` may run code from there that it does not name.
pub fn may_load_from(root: &Path, command: &str, arguments: &[String]) -> bool {
    let texts = [command].into_iter().chain(arguments.iter().map(String::as_str));
    let words = texts.flat_map(str::split_whitespace).filter_map(|word| word.rsplit('/').next());
    let words = Vec::from_iter(words);
    let launches = |(programs, files): &(&str, &str)| {
        programs.split(' ').any(|program| words.contains(&program))
            && files.split(' ').any(|file| root.join(file).exists())
    };
    // Python then looks there first for every module.
    let imports = words.iter().any(|word| word.starts_with("python"))
        && (words.contains(&"-m") || words.contains(&"-c"));
    imports || LAUNCHERS.iter().any(launches)
}

fn leads(word: &str) -> bool {
    word.contains('=')
        || word.starts_with('-')
        || word.trim_end_matches(['s', 'm']).parse::<f32>().is_ok()
        || LEADERS.split(' ').any(|leader| leader == word)
}

/// The words of each simple command, without the targets of output.
fn split(text: &str) -> Vec<Vec<String>> {
    let (mut commands, mut words, mut word) = (Vec::new(), Vec::new(), String::new());
    let (mut quote, mut is_target, mut rest) = (None, false, text.chars().chain(['\n']));
    while let Some(next) = rest.next() {
        // A substitution runs inside double quotes too.
        if quote == Some('"') && (next == '`' || (next == '(' && word.ends_with('$'))) {
            commands.extend(split(
                &rest.by_ref().take_while(|c| !"`)".contains(*c)).collect::<String>(),
            ));
            continue;
        }
        match (quote, next) {
            (Some(open), _) if open == next => quote = None,
            (None | Some('"'), '\\') => word.extend(rest.next().filter(|c| *c != '\n')),
            (None, '"' | '\'') => quote = Some(next),
            (None, ' ' | '\t' | '<' | '>' | '\n' | ';' | '&' | '|' | '(' | ')' | '`') => {
                let word = std::mem::take(&mut word);
                if !word.is_empty() && !std::mem::take(&mut is_target) {
                    words.push(word);
                }
                is_target |= next == '>';
                if !(" \t<>".contains(next) || (is_target && next == '&')) {
                    commands.push(std::mem::take(&mut words));
                    is_target = false;
                }
            }
            _ => word.push(next),
        }
    }
    commands
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_are_told_from_data() {
        let scratch = tempfile::Builder::new().prefix("a b").tempdir().unwrap();
        let root = scratch.path();
        std::fs::create_dir(root.join("sub")).unwrap();
        for name in ["a.sh", "b.py", "sub/c", "log.txt"] {
            std::fs::write(root.join(name), "").unwrap();
        }
        for (command, expected) in [
            ("./a.sh log.txt", "a.sh"),
            ("\"$CLAUDE_PROJECT_DIR\"/a.sh >> log.txt 2>&1", "a.sh"),
            ("python3.13 -u ${CLAUDE_PROJECT_DIR}/b.py log.txt", "b.py"),
            ("A=1 timeout 5s uv run b.py", "b.py"),
            ("cd sub && ./c | /bin/sh \"$CLAUDE_PROJECT_DIR/a.sh\"", "sub/c a.sh"),
            ("bash -c './a.sh; python b.py'", "a.sh b.py"),
            ("if . a.sh; then echo \"x $(sub/c) y\"; fi", "a.sh sub/c"),
            ("sh < a.sh", "a.sh"),
            ("\"$(git rev-parse --show-toplevel)/a.sh\"", "a.sh"),
            ("cat log.txt; tee -a log.txt; jq -r .a >log.txt", ""),
            ("python3 -c 'print(1)' >> \"$CLAUDE_PROJECT_DIR/log.txt\"", ""),
            ("prettier --write b.py", ""),
            ("echo 'unclosed", ""),
        ] {
            let found = named_by(root, command, &[]).into_iter().filter(|path| path.is_file());
            let expected: Vec<_> = expected.split_whitespace().map(|n| root.join(n)).collect();
            assert_eq!(found.collect::<Vec<_>>(), expected, "{command}");
        }
        let arguments = ["${CLAUDE_PROJECT_DIR}/b.py".to_owned()];
        assert_eq!(named_by(root, "python3", &arguments), [root.join("b.py")]);
    }
}
