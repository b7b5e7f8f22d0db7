//! What "Always allow" offers.

use tandem_policy::Verdict::{Allow, Ask};

use crate::scene::{Scene, lines};

const CASES: &str = r#"npm run test -- -x → Bash(npm run test *)
    cargo test foo → Bash(cargo test *)
    CI=1 timeout 9 cargo test 2>&1 | tail → Bash(cargo test *)
    ls && cargo fmt && git add . → Bash(cargo fmt *) + Bash(git add *)
    git commit -m "$(cat <<'EOF'⏎a⏎EOF⏎)" → Bash(git commit *)
    gh pr view 1 → Bash(gh pr view *)
    uv run pytest -x → Bash(uv run pytest *)
    pytest tests → Bash(pytest *)
    ./build.sh --fast → Bash(./build.sh *)
    make → Bash(make)
    git -C src fetch → Bash(git -C src fetch)
    git push origin main → Bash(git push origin main)
    git branch -D old → Bash(git branch -D old)
    python3 x.py → Bash(python3 x.py)
    uv run python x.py → Bash(uv run python x.py)
    npx tsc → Bash(npx tsc)
    sudo make install → Bash(sudo make install)
    rm -f *.o → Bash(rm -f \*.o)
    find . -delete → Bash(find . -delete)
    A=1 cargo test → Bash(A=1 cargo test)
    cargo test > log → Bash(cargo test *) + Edit(./**)
    cat .env → Read(/TOP/app/.env)
    Read ../outside/lib/a.h → Read(/TOP/outside/lib/**)
    Read ~/notes.txt → Read(/TOP/home/notes.txt)
    Grep ../outside → Read(/TOP/outside)
    Edit a.txt → Edit(./**)
    Edit .vscode/tasks.json → Edit(/TOP/app/.vscode/tasks.json)
    Edit .env → Read(/TOP/app/.env) + Edit(/TOP/app/.env)
    Write ../outside/[id].ts → Edit(/TOP/outside/\[id].ts)"#;

#[test]
fn suggestions_are_as_general_as_is_safe_and_do_their_job() {
    let mut scene = Scene::new();
    for (line, rules) in lines(CASES).map(|case| case.split_once(" → ").unwrap()) {
        scene.policy.rules.clear();
        let suggested = scene.judge(line).suggestions.join(" + ");
        assert_eq!(suggested.replace(scene.top.to_str().unwrap(), "TOP"), rules, "{line}");
        scene = scene.allow(&rules.split(" + ").collect::<Vec<_>>());
        scene.expect(Allow, line);
    }
}

#[test]
fn nothing_is_suggested_where_no_rule_would_help() {
    let scene = Scene::new().unsandboxed().ask(&["Bash(make *)", "Edit(a.txt)"]);
    for line in [
        "make all",
        "npm ci && make",
        "Edit a.txt",
        "echo 'unclosed",
        "grep -r x .",
        "python -c 'a⏎b'",
    ] {
        let judgement = scene.judge(line);
        assert_eq!((judgement.verdict(), judgement.suggestions), (Ask, Vec::new()), "{line}");
    }
}
