//! The git subcommands that only read, each with the options under which that holds.

pub struct Subcommand {
    pub names: &'static str,
    pub shows: Shows,
    pub options: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shows {
    Names,
    /// Names, but an operand makes it create something unless one of these options is given.
    NamesIf(&'static str),
    /// A patch, unless a summary is asked for.
    Patch,
    /// A patch only if one is asked for.
    History,
    Matches,
    Lines,
    Object,
    Settings,
}

use Shows::*;

/// With these, the lines of files are printed.
pub const PATCHING: &str = "-p -u -U -c -W -L --patch --unified --cc --check --word-diff --color-words
    --function-context --patch-with-stat --patch-with-raw --binary --diff-merges --remerge-diff --dd";
pub const SUMMARIES: &str =
    "-s --no-patch --stat --numstat --shortstat --dirstat --summary --compact-summary
    --name-only --name-status --raw --quiet";
/// These change how the output looks, but not which files it is about.
pub const LOOKS: &str =
    "--format --pretty --oneline --graph --color --exit-code --check --word-diff --color-words";

const DIFF: &str =
    "-pubwWRzsa -UMC? -SG= --patch --unified --no-patch --stat --numstat --shortstat --dirstat
    --summary --compact-summary --name-only --name-status --raw --quiet --exit-code --check --cached
    --staged --merge-base --color --no-color --color-words --color-moved --word-diff --minimal
    --patience --histogram --function-context --ignore-all-space --ignore-space-change
    --ignore-blank-lines --ignore-space-at-eol --ignore-cr-at-eol --ignore-submodules --find-renames
    --find-copies --no-renames --no-prefix --no-ext-diff --no-textconv --full-index --abbrev --text
    --diff-filter= --diff-algorithm=";
const LOG: &str = "# -iEFPgcm -n= --oneline --graph --decorate --no-decorate --format --pretty --date=
    --relative-date --abbrev-commit --no-abbrev-commit --all --branches --tags --remotes --not
    --max-count= --skip= --since= --after= --until= --before= --author= --committer= --grep=
    --all-match --invert-grep --regexp-ignore-case --merges --no-merges --first-parent --follow
    --reverse --topo-order --date-order --left-right --cherry-pick --cherry --ancestry-path --parents
    --full-history --simplify-by-decoration --no-walk --source --cc --count --no-notes";
const REFS: &str =
    "--list --contains --no-contains --merged --no-merged --points-at= --sort= --format=
    --color --no-color --column --no-column --count=";
const LISTING: &str = "-l --list --contains --no-contains --merged --no-merged --points-at";

const fn subcommand(
    names: &'static str,
    shows: Shows,
    options: &'static [&'static str],
) -> Subcommand {
    Subcommand { names, shows, options }
}

/// A name with `/` is a subcommand of a subcommand.
#[rustfmt::skip]
pub const SUBCOMMANDS: &[Subcommand] = &[
    subcommand("status", Names, &["-sbz -u? --short --branch --long --porcelain --untracked-files --ignored
        --show-stash --no-renames --ahead-behind --ignore-submodules"]),
    subcommand("diff", Patch, &[DIFF]),
    subcommand("show", Patch, &[DIFF, LOG]),
    subcommand("stash/show", Patch, &[DIFF]),
    subcommand("log reflog/show stash/list", History, &[DIFF, LOG]),
    subcommand("reflog", NamesIf(""), &["# -n= --oneline --date= --format --all"]),
    subcommand("rev-list", Names, &[LOG]),
    subcommand("shortlog", Names, &["-sne --summary --numbered --email --all --no-merges --since= --until="]),
    subcommand("grep", Matches, &["# -acEFGhHiIlLnoPpqvwWz -ABCem= --cached --count --line-number --ignore-case
        --word-regexp --invert-match --extended-regexp --fixed-strings --perl-regexp --name-only
        --files-with-matches --files-without-match --heading --break --full-name --color --no-color
        --and --or --not --all-match"]),
    subcommand("blame annotate", Lines, &["-wseltpfn -MC? -L= --porcelain --line-porcelain --date= --show-email"]),
    subcommand("cat-file", Object, &["-ptse"]),
    subcommand("branch", NamesIf(LISTING), &[REFS, "-arvl --all --remotes --verbose --show-current"]),
    subcommand("tag", NamesIf(LISTING), &[REFS, "-l -n?"]),
    subcommand("for-each-ref", Names, &[REFS]),
    subcommand("show-ref", Names, &["-dqs --head --heads --tags --verify --hash --quiet"]),
    subcommand("rev-parse", Names, &["-q --short --verify --quiet --abbrev-ref --symbolic-full-name --git-dir
        --git-common-dir --absolute-git-dir --show-toplevel --show-prefix --show-cdup
        --is-inside-work-tree --is-bare-repository --is-shallow-repository"]),
    subcommand("ls-files", Names, &["-cdmoisuztv --cached --deleted --modified --others --ignored --stage --eol
        --unmerged --exclude-standard --directory --full-name --error-unmatch"]),
    subcommand("ls-tree", Names, &["-rdtlz --name-only --long --full-name --full-tree --abbrev"]),
    subcommand("merge-base", Names, &["-a --all --is-ancestor --fork-point"]),
    subcommand("describe name-rev", Names, &["--tags --all --always --long --abbrev --exact-match --contains
        --match= --name-only"]),
    subcommand("check-ignore count-objects cherry version", Names, &["-vqnH --verbose"]),
    subcommand("worktree/list", Names, &["-v --porcelain"]),
    subcommand("remote", NamesIf(""), &["-v --verbose"]),
    subcommand("remote/get-url", Settings, &["--push --all"]),
    subcommand("config config/get config/list", Settings, &["-lz --list --get --get-all --get-regexp --local
        --global --show-origin --show-scope --name-only --bool"]),
];

/// These print files too, but which ones is not worked out.
pub const OTHER_PRINTERS: &str =
    "diff-tree diff-index diff-files difftool format-patch whatchanged range-diff
    archive fast-export merge-tree";
