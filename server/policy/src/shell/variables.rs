//! Which variables are harmless to print, to set, and to pass to a program.

use crate::listed;

const PRINTABLE: &str = "? $ # ! - 0 HOME PWD OLDPWD PATH USER LOGNAME UID EUID HOSTNAME SHELL TERM
    LANG LC_ALL TZ TMPDIR OSTYPE RANDOM SECONDS LINENO PIPESTATUS BASH_VERSION VIRTUAL_ENV
    CONDA_DEFAULT_ENV PYTHONPATH GOPATH JAVA_HOME CARGO_HOME NODE_ENV CI";

const PASSABLE: &str = "LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_TIME LC_NUMERIC TZ TERM COLUMNS
    LINES IFS NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE CI DEBUG NODE_ENV RUST_BACKTRACE RUST_LOG
    RUST_TEST_THREADS CARGO_TERM_COLOR PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONHASHSEED GOOS
    GOARCH CGO_ENABLED GIT_OPTIONAL_LOCKS";

/// Bash acts on these itself, or they are likely to be exported already.
const LIVE: &str = "_ IFS ENV PWD OLDPWD SHELL GLOBIGNORE EXECIGNORE POSIXLY_CORRECT RANDOM SRANDOM
    SECONDS LINENO OPTIND MAILCHECK UID EUID PPID GROUPS FUNCNAME DIRSTACK PIPESTATUS EPOCHSECONDS
    EPOCHREALTIME TMPDIR VISUAL CC CXX AR PS4 auto_resume histchars";
const LIVE_STARTS: &str =
    "BASH HIST LD_ DYLD_ GIT_ SSH_ XDG_ LESS NODE NPM_ npm_ PYTHON PIP_ PERL RUBY
    CARGO RUST GO JAVA DOCKER_ AWS_ KUBE";
const LIVE_ENDS: &str = "PATH HOME OPTS OPTIONS FLAGS CONFIG PAGER EDITOR PROXY proxy";

pub fn is_printable(name: &str) -> bool {
    listed(PRINTABLE, name)
}

/// In front of a command, as in `CI=1 npm test`.
pub fn is_passable(name: &str, value: Option<&str>) -> bool {
    listed(PASSABLE, name)
        || (matches!(name, "PAGER" | "GIT_PAGER") && matches!(value, Some("" | "cat")))
}

/// On its own, as in `file=a.txt; cat $file`.
pub fn is_settable(name: &str) -> bool {
    !(listed(LIVE, name)
        || LIVE_STARTS.split_ascii_whitespace().any(|start| name.starts_with(start))
        || LIVE_ENDS.split_ascii_whitespace().any(|end| name.ends_with(end)))
}

pub fn changes_expansion(name: &str) -> bool {
    matches!(name, "IFS" | "GLOBIGNORE" | "CDPATH" | "HOME" | "PWD")
}
