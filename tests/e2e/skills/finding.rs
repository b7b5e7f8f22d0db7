//! Where skills are found, and how the model hears of them.

use std::os::unix::fs::symlink;
use std::time::{SystemTime, UNIX_EPOCH};

use tandem_harness::Setup;

use super::*;

#[test]
fn the_built_in_four_cost_little_and_nothing_in_the_lean_profile() {
    let project = project();
    let (with, _) = ask(&project, &["Go."]);
    assert_has(&listing(&with), &["review: ", "commit: ", "debug: ", "simplify: "]);
    let cost = with.size - ask(&project, &["Go.", "--deny", "Skill"]).0.size;
    eprintln!("the built-in skills cost {cost} bytes");
    assert!(cost <= 400, "{cost} bytes");

    project.settings(json!({"profile": "lean"}));
    assert!(!ask(&project, &["Go."]).0.mentions("Skill"));
    project.git(&["init", "-q"]);
    project.write("new.txt", "");
    let (review, _) = ask(&project, &["/review", "--mode", BYPASS]);
    assert_has(&review.user_text(), &["?? new.txt", "Change no file."]);
    skill(&project, USER, "own", "description: Mine", "Body");
    assert_eq!(listing(&ask(&project, &["Go."]).0), "own: Mine");
}

#[test]
fn each_source_has_its_rank_and_a_linked_skill_counts_once() {
    let project = project();
    project.settings(json!({"permissions": {"additionalDirectories": [project.path("../more")]}}));
    for (folder, name, about) in [
        ("../home/.claude", "a", "the user's"),
        (".tandem", "a", "hidden"),
        (".tandem", "b", "ours"),
        (".claude", "b", "hidden"),
        (".claude", "review", "the project's"),
        ("../more/.claude", "c", "added"),
    ] {
        skill(&project, folder, name, &format!("description: {about}"), "Body");
    }
    symlink(project.path(".tandem/skills/b"), project.path(".claude/skills/twin")).unwrap();
    project.write(".claude/commands/web/page.md", "# Make a page\nCalled $0.");
    project.write(".claude/commands/fix.md", "My own fix of $0.");
    let listed = listing(&ask(&project, &["Go."]).0);
    assert_has(&listed, &["a: the user's", "b: ours", "review: the project's", "c: added"]);
    assert_has(&listed, &["web:page: Make a page"]);
    assert_lacks(&listed, &["hidden", "twin", "find bugs"]);
    assert!(ask(&project, &["/page home"]).0.mentions("Called home."));
    assert!(ask(&project, &["/skills fix it"]).0.mentions("My own fix of it."));
}

#[test]
fn skills_found_later_are_appended_once_and_outlast_a_resume() {
    let project = project_with("one\n");
    project.write("web/app.tsx", "app\n");
    skill(
        &project,
        ".claude",
        "react",
        "description: Components\npaths: *.{tsx,jsx}",
        "Use hooks.",
    );
    skill(&project, ".claude", "deploy", "description: All", "Ship all.");
    skill(&project, "web/.claude", "deploy", "description: The site", "Ship the site.");
    let reads = [call("react"), Reply::read("web/app.tsx"), Reply::read("a.txt")];
    let last = play(&project, &["Go."], reads);
    assert_lacks(&last.system(), &["react", "The site"]);
    assert_has(last.all_results()[0].error(), &["no skill react"]);
    assert_has(
        &project.model.request(2).user_text(),
        &["react: Components", "web:deploy: The site"],
    );
    assert_eq!(last.user_text(), "");
    let resumed =
        play(&project, &["Go on.", "--continue"], [call("web:deploy").and(call("react"))]);
    assert_has(&resumed.user_text(), &["Ship the site.", "Use hooks."]);
}

#[test]
fn a_skill_written_between_turns_is_listed_and_completed() {
    let project = project();
    let editor = Setup::plugin().start(&project);
    turn(&project, &editor, []);
    skill(&project, ".tandem", "zebra", "description: Stripes\nargument-hint: [n]", "Body");
    assert_has(&turn(&project, &editor, []).user_text(), &["zebra: Stripes"]);
    let found = editor.request("tandem/complete", json!({"text": "/zeb"})).unwrap();
    assert_eq!(
        [&found["items"][0]["text"], &found["items"][0]["detail"]],
        ["/zebra", "[n] Stripes"]
    );
    assert_has(&slash(&editor, "/skills"), &["/zebra [n]  (project)", "/commit"]);
}

#[test]
fn the_listing_keeps_to_its_room_and_ranks_by_use_that_fades() {
    let project = project();
    for number in 0..300 {
        let fields = format!("description: {}", "long ".repeat(100));
        skill(&project, USER, &format!("s{number:03}"), &fields, "Body");
    }
    ask(&project, &["/s250"]);
    let listed = || listing(&ask(&project, &["Go.", "--model", "anthropic/claude-haiku-4-5"]).0);
    let text = listed();
    assert!(text.starts_with("s250: long") && text.len() <= 6000, "{text}");
    assert_eq!(text.lines().next().unwrap().chars().count(), "s250: ".len() + 250);
    assert!(text.lines().any(|line| line == "s050"), "the rest keep their names: {text}");

    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as u64;
    let used = |score: f64, days: u64| json!({"score": score, "atMs": now - days * 86_400_000});
    let usage = json!({"s001": used(3.6, 14), "s002": used(1.0, 0), "s003": used(2.2, 7)});
    let file = project.logs()[0].parent().unwrap().with_file_name("skills.json");
    std::fs::write(file, json!({"skills": usage}).to_string()).unwrap();
    let order = Vec::from_iter(listed().lines().take(3).map(|line| line[..4].to_owned()));
    assert_eq!(order, ["s003", "s002", "s001"]);
}

#[test]
fn a_broken_skill_gives_one_warning_and_the_rest_load() {
    let project = project_with("one\n");
    let typed =
        "\u{feff}---\r\ndescription: Use when: café fails\r\nwhen_to_use: Always.\r\n---\r\nBody";
    project.write(".claude/skills/good/SKILL.md", typed);
    project.write(".claude/skills/open/SKILL.md", "---\ndescription: Never closed\nBody\n");
    skill(&project, ".claude", "flag", "name: x\ndisable-model-invocation: maybe", "Body");
    skill(&project, ".claude", "guard", "name: x\nlicense: MIT\nhooks:\n  Stop: 3", "Body");
    skill(&project, ".claude", "slip", "allowed-tools: Read, Bash(ls", "Still loads");
    project.write("../outside.md", "Private");
    std::fs::create_dir(project.path(".claude/commands")).unwrap();
    symlink(project.path("../outside.md"), project.path(".claude/commands/leak.md")).unwrap();
    project.model.script([Reply::read("a.txt"), done()]);
    let warnings = succeeds(project.run(&["Go."])).stderr;
    for warning in [
        "open/SKILL.md:1: the front matter has no closing",
        "flag/SKILL.md:3: disable-model-invocation: maybe",
        "guard/SKILL.md:4: hooks: Stop",
        "slip/SKILL.md:2: allowed-tools",
        "leak.md is not used: it leads outside",
    ] {
        assert_eq!(warnings.matches(warning).count(), 1, "{warning}: {warnings}");
    }
    let listed = listing(&project.model.last_request());
    assert_has(&listed, &["good: Use when: café fails Always.", "slip: Still loads"]);
    assert_lacks(&listed, &["open", "flag", "guard", "Private"]);
}

#[test]
fn a_glob_a_subfolder_and_a_written_skill_each_bring_news_within_a_turn() {
    let project = project_with("one\n");
    project.write("app.tsx", "app\n");
    project.write("web/b.txt", "two\n");
    skill(&project, ".claude", "react", "description: Components\npaths: *.tsx", "Use hooks.");
    skill(&project, "web/.claude", "deploy", "description: The site", "Ship the site.");
    let written = Reply::write(".tandem/skills/new/SKILL.md", "---\ndescription: Fresh\n---\nGo.");
    play(&project, &["Go."], [Reply::read("app.tsx"), Reply::read("web/b.txt"), written]);
    for (request, news) in [(1, "react: Components"), (2, "deploy: The site"), (3, "new: Fresh")] {
        assert_has(&project.model.request(request).user_text(), &[news]);
    }
}
