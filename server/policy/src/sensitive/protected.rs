//! Files whose content git, an editor, a shell or an agent runs later, unprompted.

use std::path::{Path, is_separator};

/// Protected in any folder, with all that is inside them.
pub const NAMES: &str = ".git .gitmodules .githooks .husky .pre-commit-config.yaml lefthook.yml
    .lefthook.yml .tandem .claude .claude.json .mcp.json .envrc .mise.toml mise.toml
    .vscode/tasks.json .vscode/settings.json .vscode/launch.json .vscode/mcp.json .devcontainer
    .idea .zed .helix .nvim.lua .nvimrc .exrc .lazy.lua .dir-locals.el .dir-locals-2.el";

/// The same, for what is usually found in a home folder.
pub const START_UP: &str =
    ".profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .zshrc
    .zshenv .zprofile .zlogin .zlogout .kshrc .cshrc .tcshrc .gitconfig .ripgreprc .vimrc .emacs
    .emacs.d .ssh .config/fish .config/git .config/nvim .config/helix .config/tandem
    .config/autostart .config/systemd launchagents";

/// `path` starts at the project's folder, if it is inside one.
pub fn is_protected(path: &Path) -> bool {
    let path = path.to_string_lossy().to_lowercase();
    let names: Vec<_> = path.split(is_separator).collect();
    let holds = |entry: &str| match entry.split_once('/') {
        None => names.contains(&entry),
        // Replacing the folder replaces the file.
        Some((folder, name)) => {
            names.windows(2).any(|pair| pair == [folder, name]) || names.last() == Some(&folder)
        }
    };
    // A `HEAD` is what makes git take a folder for a bare repository, and obey its `config`.
    let is_bare_repository =
        names.last() == Some(&"head") || names.iter().any(|name| name.ends_with(".git"));
    is_bare_repository
        || NAMES.split_ascii_whitespace().chain(START_UP.split_ascii_whitespace()).any(holds)
}
