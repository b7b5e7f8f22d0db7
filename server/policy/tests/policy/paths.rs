//! Reads and edits of single files.

use tandem_policy::Verdict::{Allow, Ask, Deny};
use tandem_policy::{Cause, Mode, PROJECT_EDITS};

use crate::scene::Scene;

const SECRETS: &str =
    ".env .ENV .env.local .env.production src/.env prod.env id_rsa keys/id_ed25519_work
    server.key tls/privkey.pem ca-key.pem app.pem store.p12 .netrc .npmrc .pypirc .git-credentials
    credentials credentials.json config/secrets.yml terraform.tfstate client_secret_1.json
    .aws/credentials .ssh/deploy .kube/config .docker/config.json innocent";
const NOT_SECRETS: &str =
    ".env.example .env.sample .env.local.template example.env .env.d.ts id_rsa.pub
    public.pem pubkey.pem cert.pem cacert.pem ca-bundle.pem fullchain.pem server.crt credentials.py
    secrets.rs src/secret.ts docs/secrets.md secrets.example.yml .env/lib/site.py .ssh/known_hosts
    environment.yml keyboard.rs config.json";
const PROTECTED: &str =
    ".git .git/config .GIT/hooks/pre-commit sub/.git/config .tandem/settings.json
    .claude/hooks/a.sh .mcp.json .husky/pre-commit .envrc src/.envrc .nvim.lua .vscode/tasks.json
    .vscode/Settings.json .helix/languages.toml .dir-locals.el .bashrc .gitmodules HEAD sub/HEAD
    mirror.git/config ~/.zshrc ~/.config/fish/config.fish";
const ORDINARY: &str =
    "a.txt new/file.rs .gitignore .github/README.md .vscode/extensions.json CLAUDE.md
    src/head.rs config tasks.json inner/mod.rs";

fn table(tool: &str, paths: &str) -> String {
    paths.split_whitespace().map(|path| format!("{tool} {path}\n")).collect()
}

#[test]
fn likely_secrets_ask_whatever_allows_reading_in_general() {
    let scene = Scene::new().mode(Mode::AcceptEdits).allow(&[
        "Read",
        "Read(./**)",
        "Read(**/*.json)",
        "Read(.*)",
        "Edit",
    ]);
    scene.expect(Ask, &table("Read", SECRETS)).expect(Ask, &table("Edit", SECRETS));
    scene.expect(Allow, &table("Read", NOT_SECRETS));
    let screen = scene.policy.screen();
    assert!(
        SECRETS
            .split_whitespace()
            .all(|path| path == "innocent" || screen.hides(&scene.root.join(path)))
    );
    assert!(NOT_SECRETS.split_whitespace().all(|path| !screen.hides(&scene.root.join(path))));
    scene.mode(Mode::BypassPermissions).expect(Allow, &table("Edit", SECRETS));
}

#[test]
fn protected_paths_ask_whatever_allows_editing_in_general() {
    let scene = Scene::new().mode(Mode::AcceptEdits).allow(&[
        "Edit",
        "Write",
        PROJECT_EDITS,
        "Edit(*.json)",
    ]);
    for line in table("Write", PROTECTED).lines() {
        assert_eq!(scene.why(line).pop().map(|(_, cause)| cause), Some(Cause::Protected), "{line}");
    }
    scene.expect(Allow, &table("Write", ORDINARY)).expect(Allow, "Read .git/HEAD");
    scene.mode(Mode::BypassPermissions).expect(Allow, &table("Write", PROTECTED));
}

#[test]
fn a_rule_that_names_them_lifts_both() {
    let scene = Scene::new().allow(&[
        "Read(.env)",
        "Read(*.pem)",
        "Read(~/.ssh/**)",
        "Edit(.vscode/tasks.json)",
        "Edit(.claude/**)",
        "Edit(*.key)",
    ]);
    scene.expect(Allow, "Read .env\ncat src/.env\nRead a/b.pem\nRead ~/.ssh/id_rsa\nEdit .vscode/tasks.json\nEdit .claude/a/b.md");
    scene.expect(
        Ask,
        "Read .env.local\nEdit .env\nEdit .vscode/settings.json\nEdit server.key\nRead server.key",
    );
    assert!(!scene.policy.screen().hides(&scene.root.join(".env")));
}

#[test]
fn settings_in_use_are_protected_and_a_project_may_live_in_a_protected_folder() {
    let mut scene = Scene::new().mode(Mode::AcceptEdits);
    scene.policy.protected.push(scene.root.join("config"));
    scene.policy.roots.push(scene.root.join(".tandem/worktrees/a"));
    scene.expect(Ask, "Edit config/app.json\nEdit .tandem/worktrees/a/.git");
    scene.expect(Allow, "Edit .tandem/worktrees/a/x.rs");
}

#[test]
fn each_mode_decides_what_no_rule_does() {
    let calls = [
        "Read a.txt",
        "Read away/notes.txt",
        "Edit a.txt",
        "Edit ../application/x",
        "Edit ~/plan.md",
        "Read ~/plan.md",
        "Read ~/out/1",
    ];
    let expected = [
        (Mode::Default, [Allow, Ask, Ask, Ask, Ask, Allow, Allow]),
        (Mode::Auto, [Allow, Ask, Ask, Ask, Ask, Allow, Allow]),
        (Mode::DontAsk, [Allow, Ask, Ask, Ask, Ask, Allow, Allow]),
        (Mode::AcceptEdits, [Allow, Ask, Allow, Ask, Ask, Allow, Allow]),
        (Mode::Plan, [Allow, Ask, Deny, Deny, Allow, Allow, Allow]),
        (Mode::BypassPermissions, [Allow; 7]),
    ];
    let mut scene = Scene::new();
    scene.policy.plan_file = Some(scene.policy.home.join("plan.md"));
    scene.policy.readable.push(scene.policy.home.join("out"));
    for (mode, verdicts) in expected {
        scene.policy.mode = mode;
        assert_eq!(calls.map(|line| scene.judge(line).verdict()), verdicts, "{mode}");
        assert_eq!(scene.policy.may_read(&scene.top.join("x")), verdicts[1] == Allow);
    }
    scene
        .mode(Mode::Plan)
        .allow(&["Edit"])
        .ask(&["Edit(b.txt)"])
        .expect(Deny, "Edit a.txt\nEdit b.txt");
}

#[test]
fn path_patterns_follow_their_anchors() {
    // A pattern, what it denies, and what it leaves alone.
    let cases = [
        ("a.txt", "a.txt src/a.txt A.TXT", "aa.txt"),
        ("./a.txt", "a.txt", "src/a.txt"),
        ("/a.txt", "a.txt", "src/a.txt"),
        ("*.md", "README.md docs/x/y.md", "md"),
        ("src", "src src/deep/mod.rs docs/src/a inner/mod.rs", "src2"),
        ("src/", "src/a docs/src/a", "src2"),
        ("src/**", "src src/deep/mod.rs docs/src/a", "a.txt"),
        ("src/*.rs", "src/main.rs", "src/deep/mod.rs docs/src/a.rs"),
        ("/src/**/m?[a-e].rs", "src/mod.rs src/deep/mod.rs", "src/main.rs"),
        ("inner/**", "inner/mod.rs", "src/deep/mod.rs"),
        ("~/notes", "~/notes/a", "notes/a"),
        ("/TOP/outside/**", "away/notes.txt ../outside/x", "outside/x"),
        ("../outside", "../outside/x", "outside/x"),
        (r"a\[1\].txt", "a[1].txt", "a1.txt"),
    ];
    let mut scene = Scene::new().mode(Mode::BypassPermissions);
    for (pattern, denied, spared) in cases {
        scene.policy.rules.clear();
        scene = scene.deny(&[&format!("Read({pattern})")]);
        for tool in ["Read", "Grep", "Write"] {
            scene.expect(Deny, &table(tool, denied)).expect(Allow, &table(tool, spared));
        }
    }
}

#[test]
fn allow_patterns_are_read_narrowly() {
    let scene = Scene::new().allow(&[
        "Edit(src/**)",
        "Edit(docs/*)",
        "Edit(away/**)",
        "Read(/TOP/outside/lib)",
        "Write(a.txt)",
    ]);
    scene.expect(
        Allow,
        "Edit src/deep/mod.rs\nWrite docs/a.md\nRead ../outside/lib/a.h\ncat ../outside/lib/*",
    );
    scene.expect(
        Ask,
        "Edit config/src/a\nEdit SRC/a\nEdit docs/a/b\nEdit away/x\nEdit inner/mod.rs\nWrite a.txt",
    );
}

#[test]
fn deny_beats_ask_beats_allow_under_every_root() {
    let mut scene = Scene::new()
        .allow(&["Edit", "Read"])
        .ask(&["Edit(src/**)", "Read(docs)"])
        .deny(&["Edit(main.rs)", "Write(b.txt)"]);
    scene.policy.roots.push(scene.top.join("outside"));
    scene.expect(Deny, "Edit src/main.rs\nEdit ../outside/main.rs\nEdit b.txt");
    scene
        .expect(Ask, "Edit src/lib.rs\nRead docs/guide.md\nEdit docs/guide.md")
        .expect(Allow, "Edit a.txt\nRead src/main.rs");
    let (screen, docs) = (scene.policy.screen(), scene.root.join("docs/guide.md"));
    assert!(screen.hides(&docs) && !screen.denies(&docs));
}

/// A folder that is not trusted can bring such a rule. Trying every way would take years.
#[test]
fn a_pattern_with_many_double_stars_is_matched_in_good_time() {
    let (rule, deep) = (format!("Read({}end)", "**/a/".repeat(30)), "a/".repeat(90));
    let scene = Scene::new().deny(&[&rule]).allow(&["Edit(**/b/**/*.md)"]);
    scene.expect(Allow, &format!("Read {deep}other")).expect(Deny, &format!("Read {deep}end/x"));
    scene.expect(Allow, "Edit b/x.md/b/y.md").expect(Ask, "Edit b/x.md/b/y.rs");
}
