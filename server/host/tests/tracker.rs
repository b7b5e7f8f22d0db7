//! The tracker against real git and real shell commands, both watching and walking.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;
use std::{fs, io, thread};

use tandem_agent::conversation::Record;
use tandem_agent::ports::tracker::{Content, Tracked, Tracker};
use tandem_agent::ports::{Log, Scope, Search};
use tandem_host::TreeTracker;
use tempfile::TempDir;

/// Watching, running out of watches on the way, and walking.
const WATCHES: [usize; 3] = [10_000, 3, 0];

/// The pauses put the files and the index in different ticks, so that git is relied on.
const REPOSITORY: &str = "
    git init -qb main; mkdir -p src/deep
    echo a > a; echo b > src/b; echo c > src/deep/c; printf '*.log\ntarget/\n' > .gitignore
    sleep 0.05; git add .; git commit -qm first; sleep 0.05";

/// Parts a script where a search is made.
const SEARCH: &str = "SEARCH";

type Version = Option<(Vec<u8>, u32)>;
type Files = BTreeMap<PathBuf, (Vec<u8>, u32)>;
type Changes = BTreeMap<PathBuf, (Version, Version)>;

#[derive(Default)]
struct MemoryLog {
    kept: Mutex<HashMap<String, Vec<u8>>>,
    on_keep: Option<Box<dyn Fn() -> io::Result<()> + Send + Sync>>,
}

impl Log for MemoryLog {
    fn path(&self) -> PathBuf {
        PathBuf::new()
    }

    fn id(&self) -> &str {
        "test"
    }

    fn branch(&self, _: &str, _: bool) -> io::Result<Arc<dyn Log>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn branch_path(&self, id: &str) -> PathBuf {
        id.into()
    }

    fn output_folder(&self) -> PathBuf {
        PathBuf::new()
    }

    fn append(&self, _: &Record) -> io::Result<()> {
        Ok(())
    }

    fn keep(&self, bytes: &[u8]) -> io::Result<String> {
        self.on_keep.as_ref().map_or(Ok(()), |on_keep| on_keep())?;
        let hash = blake3::hash(bytes).to_hex().to_string();
        self.kept.lock().unwrap().insert(hash.clone(), bytes.to_vec());
        Ok(hash)
    }

    fn kept(&self, hash: &str) -> io::Result<Vec<u8>> {
        Ok(self.kept.lock().unwrap().get(hash).ok_or(io::ErrorKind::NotFound)?.clone())
    }

    fn replay(&self, _: &mut dyn FnMut(Record)) -> io::Result<usize> {
        Ok(0)
    }
}

/// A root, with a scratch home as its parent.
struct Project {
    home: TempDir,
    root: PathBuf,
    roots: Vec<PathBuf>,
    tracker: TreeTracker,
    log: Arc<MemoryLog>,
}

impl Project {
    fn new(watches: usize, setup: &str) -> Self {
        let home = TempDir::new().unwrap();
        let root = home.path().canonicalize().unwrap().join("root");
        fs::create_dir(&root).unwrap();
        let tracker = TreeTracker::with_most_watches(watches);
        let project = Self { home, roots: vec![root.clone()], root, tracker, log: Arc::default() };
        project.shell(setup);
        project
    }

    fn shell(&self, script: &str) {
        let mut bash = Command::new("bash");
        bash.args(["-ec", script]).current_dir(&self.root).env_clear();
        bash.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.home.path());
        bash.envs(["AUTHOR", "COMMITTER"].map(|who| (format!("GIT_{who}_NAME"), "Test")));
        let output = bash.env("EMAIL", "test@example.com").output().unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
    }

    async fn changes(&self) -> Tracked {
        self.tracker.changes(&self.roots, self.log.clone()).await
    }

    async fn run(&self, script: &str) -> Tracked {
        self.tracker.prepare(&self.roots);
        self.tracker.catch_up(&self.roots).await;
        // A search draws on the same events, and may come at any moment of a command.
        for part in script.split(SEARCH) {
            self.shell(part);
            if script.contains(SEARCH) {
                let (root, screen) = (self.root.clone(), Default::default());
                let scope = Scope { root, glob: None, overlay: Vec::new(), screen };
                self.tracker.search().files(scope).await.unwrap();
            }
        }
        self.changes().await
    }

    fn versions(&self, tracked: &Tracked) -> Changes {
        let version = |content: &Content| match content {
            Content::Absent => None,
            Content::Bytes { hash, mode } => {
                Some((self.log.kept.lock().unwrap()[hash].clone(), mode.unwrap()))
            }
            Content::Text { .. } => panic!("the disk has no buffers"),
        };
        (tracked.changes.iter())
            .map(|change| (change.path.clone(), (version(&change.before), version(&change.after))))
            .collect()
    }

    /// Checks that the tracker tells just what two plain scans do, and returns how many files.
    async fn matches_scan(&self, script: &str) -> usize {
        let scan_all = || self.roots.iter().flat_map(|root| scan(root)).collect::<Files>();
        let before = scan_all();
        let tracked = self.run(script).await;
        assert_eq!(tracked.uncovered, [], "{script}");
        let (found, expected) = (self.versions(&tracked), difference(&before, &scan_all()));
        assert!(
            found.keys().eq(expected.keys()),
            "{script}\n{:?}\n{:?}",
            found.keys(),
            expected.keys()
        );
        for (path, versions) in &expected {
            assert!(found[path] == *versions, "{script}\nwrong versions of {}", path.display());
        }
        found.len()
    }

    /// Checks a line for each path: `+created`, `-deleted`, `~changed` or `uncovered: reason`.
    async fn reports(&self, script: &str, expected: &[&str]) {
        let tracked = self.run(script).await;
        let name = |path: &Path| path.strip_prefix(&self.root).unwrap().display().to_string();
        let changes = tracked.changes.iter().map(|change| match (&change.before, &change.after) {
            (Content::Absent, _) => format!("+{}", name(&change.path)),
            (_, Content::Absent) => format!("-{}", name(&change.path)),
            _ => format!("~{}", name(&change.path)),
        });
        let uncovered =
            tracked.uncovered.iter().map(|(path, why)| format!("{}: {why}", name(path)));
        assert_eq!(changes.chain(uncovered).collect::<Vec<_>>(), expected, "{script}");
    }
}

fn projects(setup: &str) -> impl Iterator<Item = Project> {
    WATCHES.into_iter().map(move |watches| Project::new(watches, setup))
}

fn scan(folder: &Path) -> Files {
    let mut files = Files::new();
    for entry in fs::read_dir(folder).into_iter().flatten().map(Result::unwrap) {
        let (path, metadata) = (entry.path(), entry.metadata().unwrap());
        if metadata.is_file() {
            files.insert(path.clone(), (fs::read(path).unwrap(), metadata.mode() & 0o7777));
        } else if metadata.is_dir() && entry.file_name() != ".git" {
            files.extend(scan(&path));
        }
    }
    files
}

fn difference(before: &Files, after: &Files) -> Changes {
    (before.keys().chain(after.keys()))
        .filter(|path| before.get(*path) != after.get(*path))
        .map(|path| (path.clone(), (before.get(path).cloned(), after.get(path).cloned())))
        .collect()
}

#[tokio::test]
async fn each_kind_of_change_is_found_in_a_repository_and_in_a_plain_folder() {
    let unsaved = "echo dirty >> a; echo untracked > u";
    for setup in
        [format!("{REPOSITORY}; {unsaved}"), format!("{REPOSITORY}; {unsaved}; rm -rf .git")]
    {
        for project in projects(&setup) {
            for (script, count) in [
                ("true", 0),
                ("touch a src/b; cp u ../u; mv ../u u; echo x > gone; rm gone", 0),
                ("echo 1 > a; echo 2 > u; echo 3 > src/b; echo 4 > $'odd\\n\\xff name'", 4),
                ("chmod +x src/deep/c; chmod 600 u", 2),
                ("mv src lib; echo more >> lib/b", 4),
                ("echo again >> lib/deep/c", 1),
                ("mkdir -p x/y/z; echo new > x/y/z/n", 1),
                ("mv x swap; mv lib x; mv swap lib", 6),
                ("echo 5 > x/deep/c; echo 6 > lib/y/z/n", 2),
                ("rm -rf x; echo file > x; rm a; mkdir a; echo inside > a/i", 5),
                ("cp -p u ../u; echo 7 > u; touch -r ../u u", 1),
            ] {
                assert_eq!(project.matches_scan(script).await, count, "{script}");
            }
        }
    }
}

#[tokio::test]
async fn checkout_stash_and_clean_are_found() {
    let setup = format!(
        "{REPOSITORY}; git checkout -qb other; git rm -qr src/deep; echo other > src/b; echo n > n
        git add .; git commit -qm second; git checkout -q main; echo dirty > a; echo u > u"
    );
    for project in projects(&setup) {
        assert_eq!(project.matches_scan("git checkout -q other").await, 3);
        assert_eq!(project.matches_scan("git stash -qu").await, 2);
        assert_eq!(project.matches_scan("git stash pop -q").await, 2);
        assert_eq!(project.matches_scan("git commit -qam third; git gc -q").await, 0);
        assert_eq!(project.matches_scan("git reset -q --hard main; git clean -qfd").await, 5);
    }
}

#[tokio::test]
async fn clean_files_are_left_to_git_and_its_loss_is_told() {
    for project in projects(&format!("{REPOSITORY}; echo dirty > a")) {
        let expected =
            ["-a", "moved: moved or linked from elsewhere", "src/b: git no longer has it"];
        project.reports("rm -rf .git a; mv src/b moved", &expected).await;
    }
}

#[tokio::test]
async fn bytes_that_differ_from_the_blob_are_never_taken_from_git() {
    let setup = r"
        git init -q; git config core.autocrlf true; git config core.trustctime false
        git config filter.rot.clean 'tr a-z n-za-m'
        printf 'rot filter=rot\nwide working-tree-encoding=ISO-8859-1\n' > .gitattributes
        for name in rot assumed skipped backdated replaced; do echo old > $name; done
        printf 'a\r\nb\r\n' > crlf; printf '\xe9\n' > wide
        sleep 0.05; git add .; git commit -qm first
        git update-index --assume-unchanged assumed; git update-index --skip-worktree skipped
        git replace $(git rev-parse :replaced) $(echo bad | git hash-object -w --stdin)
        cp -p backdated ../time
        for name in assumed skipped backdated intended; do echo new > $name; done
        touch -r ../time backdated; sleep 0.05; git add -N intended";
    for project in projects(setup) {
        assert_eq!(project.matches_scan("rm *").await, 8);
    }
}

#[tokio::test]
async fn git_is_left_untouched_and_runs_none_of_its_programs() {
    let setup = format!(
        r#"{REPOSITORY}
        mkdir far; echo far > far/f; git add far; git commit -qm far
        git sparse-checkout set --sparse-index src
        printf '#!/bin/sh\ntouch ../ran\n' > ../program; chmod +x ../program
        cp ../program .git/hooks/post-index-change; echo 'a filter=f diff=f' > .gitattributes
        for key in core.fsmonitor core.pager filter.f.{{clean,smudge,process}} diff.f.textconv; do
            git config $key "$HOME/program"
        done
        touch a"#
    );
    for project in projects(&setup) {
        let before = scan(&project.root.join(".git"));
        assert_eq!(project.matches_scan("echo 1 > a; rm -r src").await, 3);
        assert!(before == scan(&project.root.join(".git")));
        assert!(!project.home.path().join("ran").exists());
    }
}

#[tokio::test]
async fn nested_repositories_and_several_roots_are_covered() {
    let setup = format!(
        "{REPOSITORY}; mkdir small large ../plain; echo p > ../plain/p
        (cd small; {REPOSITORY})
        (cd large; for n in 1 2 3; do head -c 6M /dev/zero > $n; done; {REPOSITORY})"
    );
    for mut project in projects(&setup) {
        project.roots.extend([project.root.with_file_name("plain"), project.root.join("src")]);
        let script = "rm -rf small; echo 1 > large/a; echo 2 > src/b; mv ../plain/{p,q}";
        assert_eq!(project.matches_scan(script).await, 8);
    }
}

#[tokio::test]
async fn a_root_inside_a_repository_can_go_and_come_back() {
    for mut project in projects(REPOSITORY) {
        project.roots = vec![project.root.join("src")];
        assert_eq!(project.matches_scan("echo 1 > src/b").await, 1);
        assert_eq!(project.matches_scan("rm -r src").await, 2);
        assert_eq!(project.matches_scan("git checkout -q src").await, 2);
        assert_eq!(project.matches_scan("echo 3 > src/deep/c").await, 1);
    }
}

#[tokio::test]
async fn what_cannot_be_undone_is_told() {
    let setup = format!("{REPOSITORY}; mkdir target; echo 1 > x.log; truncate -s 9M big");
    for project in projects(&setup) {
        project.reports("echo 1 > target/t; cat x.log", &[]).await;
        project
            .reports("echo 22 > x.log; echo >> big", &["big: too large", "x.log: ignored"])
            .await;
        project
            .reports("ln -s a link; mkfifo pipe", &["link: a link", "pipe: not a regular file"])
            .await;
        project.reports("ln -sf src/b a; rm -r target", &["a: a link", "target: ignored"]).await;
        project.reports("echo small > big", &["big: too large"]).await;
        project.reports("echo smaller > big", &["~big"]).await;
    }
}

#[tokio::test]
async fn a_change_of_ignore_rules_creates_and_deletes_nothing() {
    let setup =
        format!("{REPOSITORY}; mkdir -p target/in; echo t > target/in/t; echo l > src/x.log");
    for project in projects(&setup) {
        project.reports(": > .gitignore", &["~.gitignore", "target: ignored"]).await;
        assert_eq!(project.matches_scan("echo 1 > target/in/t; rm src/x.log").await, 2);
        let expected = ["+src/.ignore", "src/deep: ignored"];
        project.reports("printf 'deep\nb\n' > src/.ignore", &expected).await;
        let expected = ["-src/.ignore", "src/b: ignored", "src/deep: ignored"];
        project.reports("echo changed > src/b; rm src/.ignore", &expected).await;
        let expected = ["~a", "target: ignored"];
        project.reports("echo target > .git/info/exclude; echo 1 > a", &expected).await;
    }
}

#[tokio::test]
async fn an_old_file_moved_into_view_does_not_look_created() {
    let setup =
        format!("mkdir target; echo t > target/t; echo o > ../o; echo l > x.log; {REPOSITORY}");
    for project in projects(&setup) {
        let expected = [
            "o: moved or linked from elsewhere",
            "out/t: moved or linked from elsewhere",
            "target: ignored",
            "x: moved or linked from elsewhere",
            "x.log: ignored",
        ];
        project.reports("mv target out; mv ../o .; mv x.log x", &expected).await;
    }
}

#[tokio::test]
async fn a_write_through_a_hard_link_changes_both_names() {
    for project in projects(&format!("{REPOSITORY}; ln src/b ../outside")) {
        assert_eq!(project.matches_scan("echo 1 >> ../outside").await, 1);
        assert_eq!(project.matches_scan("ln a twin; echo 2 >> twin").await, 2);
        assert_eq!(project.matches_scan("echo 3 >> a").await, 2);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn tandems_own_edits_are_marked() {
    let project = Project::new(WATCHES[0], REPOSITORY);
    project.tracker.catch_up(&project.roots).await;
    for name in ["a", "new", "src/b"] {
        let path = project.root.join(name);
        let sibling = tempfile::Builder::new()
            .prefix(".tandem-")
            .suffix(".tmp")
            .tempfile_in(path.parent().unwrap());
        let sibling = sibling.unwrap();
        fs::write(&sibling, "edit").unwrap();
        sibling.persist(path).unwrap();
    }
    project.shell("echo command >> src/b; echo half > .tandem-Ab12Cd.tmp");
    let tracked = project.changes().await;
    let marks: Vec<_> = tracked.changes.into_iter().map(|it| (it.path, it.by_tandem)).collect();
    let expected = [("a", true), ("new", true), ("src/b", false)];
    assert_eq!(marks, expected.map(|(name, mark)| (project.root.join(name), mark)));
    assert_eq!(tracked.uncovered, []);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn an_overflowing_queue_loses_nothing() {
    let room = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    let project = Project::new(WATCHES[0], REPOSITORY);
    let flood = format!("for n in $(seq {}); do : >> a; : >> src/b; done", room.trim());
    let script = format!("{flood}; mv src/deep moved; echo 1 > a");
    assert_eq!(project.matches_scan(&script).await, 3);
    assert_eq!(project.matches_scan("echo 2 > moved/c").await, 1);
}

#[tokio::test]
async fn catching_up_names_the_paths_and_moves_the_starting_point() {
    for project in projects(REPOSITORY) {
        assert_eq!(project.tracker.catch_up(&project.roots).await, [] as [PathBuf; 0]);
        project.shell("echo person > a; touch src/b; rm src/deep/c");
        let expected = ["a", "src/deep/c"].map(|name| project.root.join(name));
        assert_eq!(project.tracker.catch_up(&project.roots).await, expected);
        assert_eq!(project.matches_scan("echo command > a; rm src/b").await, 2);
    }
}

#[tokio::test]
async fn a_dropped_call_loses_nothing() {
    for project in projects(REPOSITORY) {
        let before = scan(&project.root);
        project.tracker.catch_up(&project.roots).await;
        project.shell("echo 1 > a; rm src/b; echo brief > brief");
        let (entered, (release, held)) =
            (Arc::new(tokio::sync::Notify::new()), mpsc::channel::<()>());
        let (signal, held) = (entered.clone(), Mutex::new(held));
        let on_keep = Box::new(move || {
            signal.notify_one();
            let _ = held.lock().unwrap().recv();
            Ok(())
        });
        let slow = Arc::new(MemoryLog { on_keep: Some(on_keep), ..MemoryLog::default() });
        tokio::select! {
            _ = project.tracker.changes(&project.roots, slow) => panic!("the log is held"),
            () = entered.notified() => drop(release),
        }
        project.shell("echo 2 > a; rm brief");
        let found = project.versions(&project.changes().await);
        assert_eq!(found, difference(&before, &scan(&project.root)));
        assert_eq!(project.changes().await, Tracked::default());
    }
}

#[tokio::test]
async fn a_root_not_seen_before_and_a_full_log_are_uncovered() {
    let mut project = Project::new(WATCHES[0], REPOSITORY);
    let expected = [(project.root.clone(), "not tracked beforehand".to_owned())];
    assert_eq!(project.changes().await.uncovered, expected);
    let full = Box::new(|| Err(io::ErrorKind::StorageFull.into()));
    project.log = Arc::new(MemoryLog { on_keep: Some(full), ..MemoryLog::default() });
    project.reports("echo 1 > a", &["a: could not be stored"]).await;
}

#[tokio::test]
async fn the_largest_files_go_without_a_copy_when_room_runs_out() {
    let setup = "echo a > a; truncate -s 7M $(seq 36); truncate -s 8M last";
    let project = Project::new(WATCHES[0], setup);
    project.reports("rm a last", &["-a", "last: no copy was kept"]).await;
}

#[tokio::test]
async fn copies_survive_the_clearing_out_of_old_ones() {
    let project = Project::new(WATCHES[0], "echo a > a; echo z > z");
    for round in 0..10 {
        let script = format!("echo {round} > large; truncate -s 7M large");
        assert_eq!(project.matches_scan(&script).await, 1);
    }
    assert_eq!(project.matches_scan("rm *").await, 3);
}

#[tokio::test]
async fn writes_in_quick_succession_are_each_found() {
    for project in projects("echo 0 > a") {
        project.tracker.catch_up(&project.roots).await;
        for round in 0..200u8 {
            fs::write(project.root.join("a"), [round]).unwrap();
            assert_eq!(project.changes().await.changes.len(), 1);
        }
        thread::sleep(Duration::from_millis(50));
        assert_eq!(project.changes().await, Tracked::default());
    }
}

/// Few names, so that operations meet. One that makes no sense just fails.
fn random_command(random: &mut fastrand::Rng) -> String {
    let mut path = || {
        let names = (0..random.usize(1..4)).map(|_| ["a", "b", "src", "deep"][random.usize(..4)]);
        names.collect::<Vec<_>>().join("/")
    };
    let (one, other) = (path(), path());
    let text = random.u8(..4);
    let command = match random.u8(..16) {
        0..3 => format!("mkdir -p $(dirname {one}); echo {text} > {one}"),
        3 => format!("echo {text} >> {one}"),
        4 => format!("rm -rf {one}"),
        5 | 6 => format!("mv {one} {other}"),
        7 => format!("mv {one} swap && mv {other} {one}; mv swap {other}"),
        8 => format!("cp -r {one} ../copy && mv -T ../copy {other}; rm -rf ../copy"),
        9 => format!("test -f {one} && chmod {} {one}", ["600", "644", "755"][random.usize(..3)]),
        10 => format!("sed -i s/{text}/9/ {one}"),
        11 => format!("rm -rf {one}; mkdir -p {one}; touch {other}"),
        12 => "git add -A; git commit -qm more".to_owned(),
        13 => "git stash -qu".to_owned(),
        14 => "git stash pop -q".to_owned(),
        _ => format!("git reset -q --hard HEAD~{text}"),
    };
    format!("{{ {command}; }} || true\n")
}

#[tokio::test]
async fn random_commands_match_a_plain_scan() {
    let mut seen = BTreeSet::new();
    for seed in 0..4 {
        for mut project in projects(REPOSITORY) {
            let mut random = fastrand::Rng::with_seed(seed);
            for round in 0..50 {
                let count = random.usize(1..7);
                let script: String = (0..count).map(|_| random_command(&mut random)).collect();
                seen.insert(project.matches_scan(&format!("# {seed} {round}\n{script}")).await);
                // A new tracker meets whatever state the index is in.
                if round % 20 == 19 {
                    project.tracker = TreeTracker::with_most_watches(WATCHES[random.usize(..3)]);
                }
            }
        }
    }
    assert!(seen.len() > 5, "the commands changed too little: {seen:?}");
}

#[tokio::test]
async fn a_search_in_the_middle_of_a_command_changes_nothing_that_is_told() {
    let setup = format!("{REPOSITORY}; mkdir src/target; echo t > src/target/t");
    let (hide, show) = ("echo src > .ignore; echo new >> .ignore", "rm .ignore");
    for (script, expected) in [
        ("echo 1 > a SEARCH echo a > a; echo n > n SEARCH rm n; echo 2 > src/b", &["~src/b"][..]),
        ("mv src/deep held SEARCH echo 1 > held/c SEARCH mv held src/deep", &["~src/deep/c"]),
        (&format!("{hide} SEARCH rm src/b; echo n > src/n; {show}"), &["-src/b", "+src/n"]),
        (&format!("{hide} SEARCH echo 1 > src/deep/c SEARCH {show}"), &["~src/deep/c"]),
        (&format!("{hide}; mkdir -p new/in; echo n > new/in/n SEARCH {show}"), &["+new/in/n"]),
        (&format!("{hide} SEARCH rm -r src/deep SEARCH {show}"), &["-src/deep/c"]),
        (&format!("{hide} SEARCH {show}; : > .gitignore"), &["~.gitignore", "src/target: ignored"]),
        ("mv .gitignore ../rules SEARCH mv ../rules .gitignore", &[]),
    ] {
        for project in projects(&setup) {
            project.reports(script, expected).await;
        }
    }
}

#[tokio::test]
async fn a_tree_that_was_too_deep_for_a_moment_is_tracked_again() {
    let project = Project::new(10_000, REPOSITORY);
    let script = format!("mkdir -p {} SEARCH rm -r d", "d/".repeat(300));
    project.reports(&script, &[": folders nested too deeply"]).await;
    project.reports("echo 1 > a", &["~a"]).await;
}
