//! The programs that a repository may make git run.

use std::fs;

use super::{Entry, Gate};
use crate::git::Repository;
use crate::platform::FileFacts;
use crate::resolve;

/// For each section, the names that cannot start a program. Git gains new ones that can, so all
/// others need trust.
const HARMLESS: [(&str, &str); 33] = [
    ("advice", "*"),
    ("author", "*"),
    ("blame", "*"),
    ("branch", "*"),
    ("checkout", "*"),
    ("color", "*"),
    ("commit", "cleanup gpgsign status template verbose"),
    ("committer", "*"),
    (
        "core",
        "abbrev autocrlf bare checkstat commentchar commitgraph compression eol excludesfile \
         filemode ignorecase logallrefupdates longpaths multipackindex precomposeunicode \
         preloadindex quotepath repositoryformatversion safecrlf sharedrepository sparsecheckout \
         sparsecheckoutcone splitindex symlinks trustctime untrackedcache whitespace",
    ),
    ("credential", "usehttppath username"),
    ("diff", "algorithm binary colormoved context mnemonicprefix noprefix renames xfuncname"),
    ("extensions", "objectformat refstorage relativeworktrees worktreeconfig"),
    ("feature", "*"),
    ("fetch", "parallel prune prunetags recursesubmodules writecommitgraph"),
    ("gc", "auto autodetach autopacklimit pruneexpire reflogexpire"),
    ("github", "*"),
    ("gitflow", "bugfix develop feature hotfix master release support versiontag"),
    ("gpg", "format"),
    ("gui", "*"),
    ("http", "extraheader postbuffer version"),
    ("index", "*"),
    ("init", "defaultbranch"),
    ("lfs", "access locksverify repositoryformatversion"),
    ("log", "abbrevcommit date decorate excludedecoration follow"),
    ("maintenance", "auto strategy"),
    ("merge", "conflictstyle ff log renames"),
    ("pull", "ff rebase"),
    ("push", "autosetupremote default followtags"),
    ("rebase", "autosquash autostash updaterefs"),
    (
        "remote",
        "fetch gh-resolved mirror partialclonefilter promisor prune push pushdefault tagopt",
    ),
    ("rerere", "*"),
    ("submodule", "active branch fetchrecursesubmodules ignore recurse shallow"),
    ("user", "*"),
];

/// Puts each such program to the gate, and says whether all pass.
pub fn admit_programs(gate: &mut Gate, repository: &Repository) -> bool {
    let (common, mut entries) = (&repository.common, Vec::new());
    gate.watch(&common.join("config"));
    let config = repository.config();
    config.files.iter().for_each(|file| gate.watch(file));
    for (key, value) in &config.values {
        if !is_harmless(key, value, repository) {
            let entry = Entry::new(&common.join("config"), format!("git's {key} = {value}"));
            let scripts = gate.scripts(&repository.top, value.trim_start_matches('!'), &[]);
            entries.push(entry.covering(common.as_os_str().as_encoded_bytes()).running(&scripts));
        }
    }
    for folder in repository.hook_folders(&config) {
        gate.watch(&folder);
        let files = fs::read_dir(&folder).into_iter().flatten().flatten().map(|file| file.path());
        // No hook has a dot in its name, and the samples have.
        let mut hooks: Vec<_> = files.filter(|path| path.extension().is_none()).collect();
        hooks.sort();
        for hook in hooks {
            gate.watch(&hook);
            if fs::metadata(&hook).is_ok_and(|file| file.is_program()) {
                let script = resolve(&folder, &hook).unwrap_or(hook.clone());
                entries.push(Entry::new(&hook, "a git hook".to_owned()).running(&[script]));
            }
        }
    }
    // Each must be seen, so that all that wait are listed.
    entries.into_iter().map(|entry| gate.admit(entry)).filter(|passes| !passes).count() == 0
}

fn is_harmless(key: &str, value: &str, repository: &Repository) -> bool {
    let (section, name) = (key.split('.').next(), key.rsplit('.').next());
    match section.zip(name).unwrap_or_default() {
        // `NAME::ADDRESS` runs a helper program.
        ("remote" | "submodule", "url" | "pushurl") => !value.contains("::"),
        ("submodule", "update") => !value.starts_with('!'),
        ("core", "fsmonitor") => matches!(value, "false" | "true"),
        ("core", "hookspath") => value == "/dev/null",
        ("tag", "gpgsign" | "sort") => true,
        // Another work tree would have other submodules.
        ("core", "worktree") => {
            let folder = &repository.common;
            resolve(folder, &folder.join(value)).is_ok_and(|top| top == repository.top)
        }
        (section, name) => HARMLESS.iter().any(|&(known, names)| {
            known == section && (names == "*" || names.split(' ').any(|known| known == name))
        }),
    }
}
