//! Seeded properties of the analysis. `POLICY_ROUNDS=20` runs twenty times as many cases.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use fastrand::Rng;
use tandem_policy::{Mode, Verdict};

use crate::scene::{Scene, lines};

fn seeds(count: u64) -> Range<u64> {
    0..count * std::env::var("POLICY_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}

fn pick<'a>(rng: &mut Rng, choices: &'a str) -> &'a str {
    rng.choice(choices.split('¦').collect::<Vec<_>>()).unwrap()
}

/// Each runs the command at `§`, or the one quoted at `¶`.
const NESTS: &str = "( § )¦{ §⏎}¦true && { §⏎}¦false || ( § )¦true | ( § )¦echo $( § )¦echo \"a$( § )\"¦cat <( § )¦\
    x=$( § )¦echo ${u:-$( § )}¦if true; then §⏎fi¦if §⏎then :; fi¦for i in 1; do §⏎done¦\
    while :; do §⏎break; done¦case a in a) §⏎;; esac¦[[ -n $( § ) ]]¦cat <<< $( § )¦ls # '⏎§¦\
    bash -c ¶¦eval ¶¦env A=1 sh -c ¶¦echo | xargs bash -c ¶¦timeout 9 bash -ec ¶¦\
    find . -maxdepth 0 -exec bash -c ¶ \\;¦c=¶; eval \"$c\"";

fn nest(rng: &mut Rng, command: &str) -> String {
    (0..rng.usize(0..5)).fold(command.into(), |inner: String, _| {
        let quoted = format!("'{}'", inner.replace('\'', r"'\''"));
        pick(rng, NESTS).replace('§', &inner).replace('¶', &quoted)
    })
}

#[test]
fn a_denied_command_is_denied_in_any_nesting() {
    let scene = Scene::new().mode(Mode::BypassPermissions).allow(&["Bash"]).deny(&["Bash(rm *)"]);
    for seed in seeds(1500) {
        scene.expect(Verdict::Deny, &nest(&mut Rng::with_seed(seed), "rm x"));
        scene.expect(Verdict::Allow, &nest(&mut Rng::with_seed(seed), "mkdir x"));
    }
}

const NOISE: &str = "'¦\"¦\\¦`¦$¦$(¦(¦)¦{¦}¦${¦$((¦))¦[¦]¦[[ ¦ ]]¦;¦&¦|¦<¦>¦<<¦<<E¦⏎¦⏎E⏎¦\\⏎¦#¦ ¦ ¦*¦?¦~¦=¦,¦..¦-¦!¦:-¦é¦$'¦\t¦/¦2";

fn mangle(rng: &mut Rng, text: &str, edits: usize) -> String {
    let mut chars: Vec<char> = text.chars().collect();
    for _ in 0..edits {
        let at = rng.usize(..=chars.len());
        let end = (at + rng.usize(..3) / 2).min(chars.len());
        chars.splice(at..end, pick(rng, NOISE).chars());
    }
    chars.into_iter().collect()
}

#[test]
fn arbitrary_text_never_panics() {
    let scene = Scene::new().mode(Mode::BypassPermissions).deny(&["Bash(rm *)"]);
    let samples: Vec<_> = lines(concat!(
        include_str!("tables/reads.txt"),
        include_str!("tables/acts.txt"),
        include_str!("tables/removes.txt")
    ))
    .collect();
    for seed in seeds(8000) {
        let rng = &mut Rng::with_seed(seed);
        let (sample, edits) = (samples[rng.usize(..samples.len())], rng.usize(1..12));
        let text = mangle(rng, sample, edits);
        // A command with a part is explained, and any text is a rule or an error.
        let judgement = scene.judge(&format!("true; {text}"));
        assert!(!judgement.findings.is_empty(), "{text}");
        if let Ok(rule) = scene.rule(&format!("{}({text})", pick(rng, "Bash¦Read")), Verdict::Deny)
        {
            scene.policy.matches(&rule, &scene.call("cat a.txt"), &scene.machine);
        }
    }
}

const PROGRAMS: &str = "cat¦cat¦head -n1¦tail¦grep -h .¦grep -rh .¦grep -e¦sort¦sort -o¦uniq¦sed -n p¦sed 'w made'¦sed -i p¦\
    awk 1¦diff¦ls¦echo¦echo¦printf %s¦wc -c¦cd¦find¦test -f¦touch¦tee¦git diff¦git show¦f=";
const OPERANDS: &str = "a.txt¦b.txt¦.env¦innocent¦src¦.¦..¦config¦server.key¦private/plan.txt¦away/notes.txt¦inner/..¦\
    *¦.e*¦*/*¦src/*.rs¦?.txt¦.{env,x}¦[.]env¦$f¦\"$f\"¦$TOKEN¦${f:-.env}¦~/.ssh/*¦$(echo .env)¦< .env¦< a.txt¦> made¦\
    2>&1¦> /dev/null¦'$(touch made)'¦\\$TOKEN¦\"\\`touch made\\`\"¦'; cat .env'¦# $(cat .env)⏎¦<<'E'⏎$(cat .env)⏎E⏎";
const JOINTS: &str = "; ¦ && ¦ || ¦ | ¦⏎";
const FRAMES: &str = "§¦§¦§¦( § )¦{ §⏎}¦echo \"$( § )\"¦for f in *.txt .e*; do §⏎done¦f=.env; §¦if §⏎then cd config; fi; cat s*";

fn generate(rng: &mut Rng) -> String {
    let mut text = String::new();
    for at in 0..rng.usize(1..4) {
        text += if at > 0 { pick(rng, JOINTS) } else { "" };
        text += pick(rng, PROGRAMS);
        for _ in 0..rng.usize(0..3) {
            text += if text.ends_with('=') { "" } else { " " };
            text += pick(rng, OPERANDS);
        }
    }
    let (framed, edits) = (pick(rng, FRAMES).replace('§', &text), rng.usize(..3));
    mangle(rng, &framed, edits)
}

fn snapshot(folder: &Path) -> Vec<(PathBuf, u64, SystemTime)> {
    let entries = folder.read_dir().unwrap().flatten().filter(|entry| entry.file_name() != ".git");
    let describe = |entry: std::fs::DirEntry| {
        let data = entry.metadata().unwrap();
        if data.is_dir() {
            snapshot(&entry.path())
        } else {
            vec![(entry.path(), data.len(), data.modified().unwrap())]
        }
    };
    entries.flat_map(describe).collect()
}

#[test]
fn what_runs_unasked_changes_nothing_and_prints_no_secret_in_real_bash() {
    let scene = Scene::new().unsandboxed().deny(&["Read(private)"]);

    let (before, mut ran) = (snapshot(&scene.top), 0);
    for seed in seeds(2500) {
        let text = generate(&mut Rng::with_seed(seed)).replace('⏎', "\n");
        if scene.judge(&text).verdict() == Verdict::Allow {
            assert!(!scene.bash(&text).contains("PLANTED"), "seed {seed} printed a secret: {text}");
            assert_eq!(snapshot(&scene.top), before, "seed {seed} changed a file: {text}");
            ran += 1;
        }
    }
    assert!(ran > 150, "only {ran} commands ran");
}

/// Wherever the parser and bash disagree on quoting, a denied command could slip through.
#[test]
fn real_bash_never_reaches_a_denied_command_in_what_is_allowed() {
    let scene = Scene::new().allow(&["Bash"]).deny(&["Bash(uname *)"]);
    let (system, mut ran) = (scene.bash("uname"), 0);
    for seed in seeds(4000) {
        let rng = &mut Rng::with_seed(seed);
        let (nested, edits) = (nest(rng, "uname"), rng.usize(1..5));
        let text = mangle(rng, &nested, edits).replace('⏎', "\n");
        // A mangled loop may never end.
        let is_telling = text.contains("uname") && !nested.contains("while");
        if is_telling && scene.judge(&text).verdict() == Verdict::Allow {
            assert!(!scene.bash(&text).contains(system.trim()), "seed {seed}: {text}");
            ran += 1;
        }
    }
    assert!(ran > 100, "only {ran} commands ran");
}

#[test]
fn deep_nesting_and_huge_input_come_to_an_end() {
    let scene = Scene::new().deny(&["Bash(rm *)", "Read(private)"]);
    let units = "(¦( ¦$(¦\"$(¦${a:-¦${a[¦$((¦{ ¦<(¦f() ¦if ¦! ¦env ¦sudo ¦eval ¦xargs ¦a=$a$a.;¦{a,b}¦[¦[[:¦*/¦*¦cat a ¦ls;¦ls|¦\
        cd src||¦cat <<E ¦[[ a =~ b ]];¦git diff a;¦rm -r .;¦rg x;¦grep -r --include=a ¦-a¦for a in 1 2 3;do ¦";
    let closed = |open: &str, close: &str| format!("{}ls{}", open.repeat(40), close.repeat(40));
    let texts = units.split_terminator('¦').map(|unit| format!("a=1;{}", unit.repeat(20_000)));
    let nests = [
        closed("for a in 1 2 3;do ", ";done"),
        closed("while cd src;do ", ";done"),
        closed("echo \"$(", ")\""),
    ];
    for text in texts.chain(nests) {
        scene.expect(Verdict::Deny, "rm x").judge(&text);
    }
    scene.expect(Verdict::Allow, &format!("wc <<'E'⏎{}E", "a line of text⏎".repeat(50_000)));
}
