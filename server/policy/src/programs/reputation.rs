//! How far an approval of one command may be stretched to others like it.

use super::base;
use crate::listed;

/// Their arguments say what code to run.
const INTERPRETERS: &str = "sh bash zsh dash ksh fish python pypy node nodejs deno tsx ts-node ruby perl php
    lua luajit rscript julia java osascript pwsh awk gawk sed eval exec source . env sudo doas su ssh
    xargs watch nohup nice timeout time command builtin stdbuf setsid parallel trap alias export
    npx pnpx bunx uvx";
const RUNNERS: [&str; 14] = [
    "npm exec",
    "npm run",
    "pnpm exec",
    "pnpm dlx",
    "pnpm run",
    "yarn dlx",
    "yarn run",
    "bun run",
    "uv run",
    "poetry run",
    "pipenv run",
    "pipx run",
    "conda run",
    "bundle exec",
];
const DESTRUCTIVE: &str =
    "rm rmdir unlink shred dd mkfs mv cp ln tee truncate chmod chown chgrp kill pkill
    killall curl wget scp rsync nc mount umount shutdown reboot crontab tar unzip find psql mysql
    sqlite3 redis-cli printenv set declare";
/// Anywhere in a command, these mean that it is hard to undo or reaches far.
const DRASTIC: &str =
    "push reset clean checkout restore rebase filter-branch config publish deploy release
    delete destroy drop clear prune purge remove rm rmi uninstall apply exec api merge --force -D";
/// Their second word is an operand, not a subcommand.
const NO_SUBCOMMANDS: &str =
    "mkdir touch pytest mypy tsc eslint prettier black jest vitest rspec rustfmt gofmt";
/// After these, the third word still says what is done.
const GROUPS: &str =
    "run compose pr issue repo workflow mod tool pip stash remote worktree submodule";

/// Whether a rule that fixes only these words, and leaves the rest open, allows any code at all.
pub fn runs_anything(head: &str) -> bool {
    let words: Vec<_> = head
        .split_whitespace()
        .filter(|word| !word.starts_with('-') && !word.contains('='))
        .collect();
    match words[..] {
        [] => true,
        [program] => {
            is_interpreter(program)
                || RUNNERS.iter().any(|runner| runner.split(' ').next() == Some(program))
        }
        _ => RUNNERS.contains(&&*words.join(" ")) || words.iter().all(|word| is_interpreter(word)),
    }
}

/// The leading words that a rule should fix. `None` if it should fix them all.
pub fn stem(words: &[String]) -> Option<&[String]> {
    let program = words.first()?;
    let is_subcommand = |at: usize| {
        let is_wordlike = |word: &&String| {
            word.starts_with(|c: char| c.is_ascii_lowercase())
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
        };
        words.get(at).filter(is_wordlike).is_some()
    };
    let length = match words.get(1) {
        _ if listed(NO_SUBCOMMANDS, program) => 1,
        Some(second) if listed(GROUPS, second) && is_subcommand(2) => 3,
        Some(_) if is_subcommand(1) => 2,
        // A subcommand may come after the options, or in another use.
        _ if program.contains('/') => 1,
        _ => return None,
    };
    let stem = &words[..length];
    let is_risky = is_interpreter(program)
        || listed(DESTRUCTIVE, base(program))
        || words.iter().any(|word| listed(DRASTIC, word));
    let is_open = runs_anything(&stem.join(" "))
        || (length == 3 && is_interpreter(&stem[2]))
        || listed("docker podman", program) && stem.get(1).is_some_and(|word| word == "run");
    (!is_risky && !is_open).then_some(stem)
}

fn is_interpreter(program: &str) -> bool {
    let name = base(program).to_lowercase();
    name == "."
        || listed(INTERPRETERS, name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}
