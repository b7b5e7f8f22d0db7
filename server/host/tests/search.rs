//! The indexed search against a plain scan, while files change in every way.

#![cfg(target_os = "linux")]

use std::fs;
use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use fastrand::Rng;
use rustix::fs::inotify;
use tandem_agent::ports::tracker::Tracker;
use tandem_agent::ports::{FileMatches, Pattern, Scope, Search};
use tandem_host::{TreeSearch, TreeTracker};
use tempfile::TempDir;

/// All of one length, so that a change need not show in a file's size.
const WORDS: [&str; 12] = [
    "parse_line",
    "parse_file",
    "PARSE_LINE",
    "task_stack",
    "TaskStruck",
    "write_back",
    "readCached",
    "x86_64_gnu",
    "größe_ab",
    "GRÖßE_AB",
    "слово",
    "a.b(c)->de",
];
const FOLDERS: [&str; 5] = ["", "src", "src/deep", "lib", "out"];
/// Never changed, and never matched.
const DECOY: &str = "zz/decoy";

struct Project {
    _home: TempDir,
    root: PathBuf,
    tracker: TreeTracker,
    indexed: TreeSearch,
}

impl Project {
    async fn new(watches: usize, fill: impl FnOnce(&Self)) -> Self {
        let home = TempDir::new().unwrap();
        let root = home.path().canonicalize().unwrap().join("root");
        let tracker = TreeTracker::with_most_watches(watches);
        let project = Self { _home: home, root, indexed: tracker.search(), tracker };
        project.write(DECOY, " ".repeat(10_000));
        fill(&project);
        project.tracker.catch_up(std::slice::from_ref(&project.root)).await;
        project
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// A script may fail, as when the file that it moves is not there.
    fn shell(&self, script: &str) -> bool {
        let mut bash = Command::new("bash");
        bash.args(["-ec", script]).current_dir(&self.root).env_clear();
        bash.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.root.join(".."));
        bash.envs(["AUTHOR", "COMMITTER"].map(|who| (format!("GIT_{who}_NAME"), "Test")));
        bash.env("EMAIL", "test@example.com").output().unwrap().status.success()
    }

    fn scope(&self, folder: &str) -> Scope {
        let root = self.root.join(folder).components().collect();
        Scope { root, glob: None, overlay: Vec::new(), screen: Default::default() }
    }

    async fn grep(
        &self,
        search: &TreeSearch,
        folder: &str,
        regex: &str,
        ignore_case: bool,
    ) -> Found {
        let pattern = Pattern { regex: regex.into(), ignore_case, context: 0, line_limit: 1000 };
        search.grep(self.scope(folder), pattern).await.map_err(|error| error.to_string())
    }

    /// Returns how many files match.
    async fn compare(&self, folder: &str, regex: &str, ignore_case: bool, context: &str) -> usize {
        let found = self.grep(&self.indexed, folder, regex, ignore_case).await;
        let expected = self.grep(&TreeSearch::default(), folder, regex, ignore_case).await;
        assert_eq!(found, expected, "{regex} (-i {ignore_case}) in {folder:?}, {context}");
        found.map_or(0, |files| files.len())
    }

    /// Waits until a search that finds nothing opens no file in `folders`. Else a test could pass
    /// with no index at all.
    async fn until_indexed(&self, folders: &[&str]) {
        let opens =
            inotify::init(inotify::CreateFlags::NONBLOCK | inotify::CreateFlags::CLOEXEC).unwrap();
        for folder in folders {
            inotify::add_watch(&opens, self.root.join(folder), inotify::WatchFlags::OPEN).unwrap();
        }
        let (start, mut buffer) = (Instant::now(), [MaybeUninit::uninit(); 4096]);
        loop {
            self.grep(&self.indexed, "", "nowhere_in_any_of_these_many_files", false)
                .await
                .unwrap();
            let (mut events, mut was_opened) = (inotify::Reader::new(&opens, &mut buffer), false);
            while let Ok(event) = events.next() {
                was_opened |= !event.events().contains(inotify::ReadFlags::ISDIR);
            }
            if !was_opened {
                return;
            }
            assert!(start.elapsed() < Duration::from_secs(120), "the index was never used");
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }
}

type Found = Result<Vec<(PathBuf, FileMatches)>, String>;

fn pick<'a>(random: &mut Rng, from: &[&'a str]) -> &'a str {
    random.choice(from).unwrap()
}

fn name(random: &mut Rng) -> String {
    let file = format!("f{}.{}", random.u8(..4), pick(random, &["rs", "log"]));
    Path::new(pick(random, &FOLDERS)).join(file).display().to_string()
}

/// Padded, so that its sketch is fine enough to rule words out.
fn text(random: &mut Rng) -> String {
    format!("{} {}\n{:900}\n", pick(random, &WORDS), pick(random, &WORDS), "")
}

fn pattern(random: &mut Rng) -> String {
    let [a, b] = [(); 2].map(|()| regex_syntax::escape(pick(random, &WORDS)));
    match random.u8(..10) {
        0 => format!("{a}|{b}"),
        1 => format!(r"^{a}\s+({b})?"),
        2 => format!(r"({a}|)\b {b}$"),
        3 => format!("({a}){{0,2}}.*({b})+"),
        4 => pick(
            random,
            &["parse_(line|file)", "[pP]arse_l[a-z]ne", "(?i)TASK_?st", "te_b", r"\w{10}"],
        )
        .into(),
        _ => a,
    }
}

/// Makes one change, and says which.
fn change(project: &Project, random: &mut Rng) -> String {
    let (a, b, word) = (name(random), name(random), pick(random, &WORDS));
    let [from, to] = [(); 2].map(|()| pick(random, &FOLDERS[1..]));
    let script = match random.u8(..20) {
        0 => format!("echo '{word}' >> {a}"),
        1 => format!("touch -r {a} ../time; printf '{word}' 1<> {a}; touch -r ../time {a}"),
        2 => format!("sed -i '1s/^[^ ]*/{word}/' {a}"),
        3 => format!("mv {a} {b}"),
        4 => format!("rm {a}"),
        5 => format!("mv {from} ../held; mv {to} {from} || true; mv ../held {to} || rm -r ../held"),
        6 => format!("rm -r {from}; mkdir {from}; echo '{word}' > {from}/f0.rs"),
        7 => format!("ln -f {a} {b}"),
        8 => format!("echo '{}' > .gitignore", pick(random, &["out/", "*.log", "/src/deep", ""])),
        9 => format!("echo '{}' > {from}/.ignore", pick(random, &["f1.*", "!*.log", ""])),
        10 => format!("echo '{}' > .git/info/exclude", pick(random, &["lib", "f2.rs", ""])),
        11 | 12 => format!(
            "git add -A; git commit -qm more || true; git checkout -qf {}",
            pick(random, &["main", "other"])
        ),
        13 => "git stash -qu".to_owned(),
        14 => format!("echo '{word}' > ../outside; ln -s $PWD/../outside {a}.link"),
        _ => {
            project.write(&a, text(random));
            return format!("wrote {a}");
        }
    };
    project.shell(&script);
    script
}

#[tokio::test]
async fn it_finds_what_a_plain_scan_finds_right_after_any_change() {
    let seeds = std::env::var("TANDEM_TEST_SEEDS").map_or(6, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let mut random = Rng::with_seed(seed);
        // Watching, running out of watches on the way, and walking.
        let project =
            Project::new([10_000, 10_000, 10_000, 10_000, 5, 0][seed as usize % 6], |project| {
                for branch in ["git init -qb main", "git checkout -qb other"] {
                    assert!(project.shell(branch));
                    (0..30).for_each(|_| project.write(&name(&mut random), text(&mut random)));
                    assert!(project.shell("git add -A; git commit -qm files"));
                }
            })
            .await;
        project.until_indexed(&["", "src", "zz"]).await;
        let mut matched = 0;
        for step in 0..50 {
            let changes =
                Vec::from_iter((0..random.u8(1..3)).map(|_| change(&project, &mut random)));
            let context = format!("seed {seed}, step {step}, after {changes:?}");
            // Checkpoints draw on the same events.
            if random.u8(..4) == 0 {
                project.tracker.catch_up(std::slice::from_ref(&project.root)).await;
            }
            if step % 10 == 9 {
                project.until_indexed(&["zz"]).await;
            }
            for word in WORDS {
                matched += project.compare("", &regex_syntax::escape(word), false, &context).await;
            }
            let folder = pick(&mut random, &FOLDERS);
            project.compare(folder, &pattern(&mut random), random.bool(), &context).await;
            let plain = TreeSearch::default().files(project.scope(folder)).await.ok();
            assert_eq!(project.indexed.files(project.scope(folder)).await.ok(), plain, "{context}");
            if seed % 6 < 4 {
                let plain = TreeSearch::default().names(&project.root).await;
                assert_eq!(project.indexed.names(&project.root).await, plain, "{context}");
            }
        }
        assert!(matched > 300, "seed {seed} matched only {matched} times");
    }
}

#[tokio::test]
async fn no_pattern_or_encoding_hides_a_match() {
    let utf16: Vec<u8> = "\u{feff}wide_word\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let project = Project::new(10_000, |project| {
        let mut random = Rng::with_seed(1);
        (0..100).for_each(|n| project.write(&format!("src/{n}"), text(&mut random)));
        project.write("marked", "\u{feff}marked_word\r\n");
        project.write("odd/wide", utf16);
        project.write("odd/cases", "ta\u{17f}\u{212a}_odd\n");
        project.write(".tandem-config/a", "own_word\n");
        project.write("latin", b"caf\xe9_word\n");
        project.write("binary", format!("early_word\n{}\0", "line\n".repeat(50_000)));
        for before in 0..12 {
            project.write(&format!("seam{before}"), " ".repeat(65_536 - before) + "seam_word\n");
        }
    })
    .await;
    project.until_indexed(&["src", "zz"]).await;
    for (regex, ignore_case, files) in [
        ("^marked_word", false, 1),
        ("wide_word", false, 1),
        ("own_word", false, 1),
        ("TASK_ODD", true, 1),
        (r"(?-u)caf\xe9_word", false, 1),
        ("early_word", false, 1),
        ("seam_word", false, 12),
        ("(?x) seam _ word", false, 12),
        ("seam)(_word", false, 12),
    ] {
        assert_eq!(project.compare("", regex, ignore_case, "").await, files, "{regex}");
    }
    let mut random = Rng::with_seed(2);
    for _ in 0..200 {
        project.compare("src", &pattern(&mut random), random.bool(), "").await;
    }
}

#[tokio::test]
async fn more_changes_than_the_kernel_queues_are_all_found() {
    let project = Project::new(10_000, |project| project.write("a", format!("{:900}", ""))).await;
    project.until_indexed(&[""]).await;
    let queued = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    for n in 0..queued.trim().parse::<usize>().unwrap() {
        project.write(&format!("f{}", n % 2), "flood");
    }
    project.write("a", format!("{:900}", "late_word"));
    assert_eq!(project.compare("", "late_word", false, "").await, 1);
}

#[tokio::test]
async fn rules_that_lie_outside_the_tree_are_followed() {
    let linked_worktree = "git init -q ../main; git -C ../main commit -qm first --allow-empty
        git -C ../main worktree add -q ../linked; mv ../linked/.git .";
    for (setup, rules) in
        [(linked_worktree, "../main/.git/info/exclude"), ("ln -s ../rules .gitignore", "../rules")]
    {
        let project = Project::new(10_000, |project| {
            assert!(project.shell(&format!("{setup}; echo a > {rules}; echo some_word > a")));
        })
        .await;
        project.until_indexed(&["zz"]).await;
        assert_eq!(project.compare("", "some_word", false, setup).await, 0);
        project.write(rules, "");
        assert_eq!(project.compare("", "some_word", false, setup).await, 1);
    }
}
