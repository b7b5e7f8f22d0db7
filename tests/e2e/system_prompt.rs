//! What replaces or extends the system prompt: options, languages and output styles.

use serde_json::{Value, json};
use tandem_harness::{Project, Reply, Request, Setup};

use crate::scenario::*;

const OWN: &str = "You are Tandem";
const CODING: &str = "Look before you change";

fn first(project: &Project, args: &[&str]) -> Request {
    project.model.script([done().fresh_prefix()]);
    succeeds(project.run(&[&["Go."], args].concat()));
    project.model.last_request()
}

fn project_settings(project: &Project, settings: Value) {
    project.write(".tandem/settings.json", settings.to_string());
}

#[test]
fn options_replace_and_extend_it_and_the_instructions_stay() {
    let project = project();
    project.write("AGENTS.md", "Use tabs.");
    project.write("../more.md", "\u{feff}From a file.\r\n");
    let system = |args: &[&str]| first(&project, args).system();

    assert_has(&system(&["--append-system-prompt", "- Be kind."]), &[OWN, "- Be kind."]);
    let both = system(&["--system-prompt", "A poet.", "--append-system-prompt-file", "../more.md"]);
    assert!(both.starts_with("A poet.\n\nFrom a file."), "{both}");
    assert_has(&both, &["Use tabs."]);
    assert_lacks(&both, &[OWN]);
    assert!(system(&["--continue", "--system-prompt-file", "../more.md"]).starts_with("From a"));
    assert_lacks(&system(&["--system-prompt", ""]), &[OWN]);

    let missing = project.run(&["Go.", "--system-prompt-file", "gone.md"]);
    assert_eq!(missing.code, Some(2));
    assert_has(&missing.stderr, &["gone.md", "No such file"]);
}

#[test]
fn a_setting_names_a_file_beside_it_and_a_missing_one_fails_the_turn() {
    let project = project();
    project.settings(json!({"systemPromptFile": "poet.md", "appendSystemPrompt": "Rhyme."}));
    let run = project.run(&["Go."]);
    assert_eq!(run.code, Some(1));
    assert_has(&run.stderr, &["tandem/poet.md", "no such file"]);
    project.write("../home/.config/tandem/poet.md", "A poet.");
    assert!(first(&project, &[]).system().starts_with("A poet.\n\nRhyme."));
}

#[test]
fn a_project_changes_it_only_when_trusted_and_never_with_a_file_from_outside() {
    let project = project();
    project_settings(&project, json!({"systemPrompt": "A poet.", "language": "Welsh"}));
    let untrusted = first(&project, &[]).system();
    assert_has(&untrusted, &[OWN, "Welsh"]);
    assert_lacks(&untrusted, &["A poet."]);
    assert!(first(&project, &["--trust"]).system().starts_with("A poet."));

    project.write("../home/diary.md", "PRIVATE");
    project_settings(&project, json!({"appendSystemPromptFile": "~/diary.md"}));
    let run = project.run(&["Go.", "--trust"]);
    assert_eq!(run.code, Some(1));
    assert_has(&run.stderr, &["diary.md", "outside the project"]);
}

#[test]
fn a_change_of_style_or_language_is_a_note_that_is_said_once() {
    let project = project();
    project.write("../home/.claude/settings.json", r#"{"outputStyle": "Explanatory"}"#);
    let editor = Setup::plugin().start(&project);
    assert_has(&turn(&project, &editor, []).system(), &["wants to understand", CODING]);
    assert_has(&slash(&editor, "/output-style"), &["* explanatory", "concise", "learning"]);
    assert_has(&slash(&editor, "/output-style terse"), &["no output style terse", "concise"]);

    slash(&editor, "/output-style Concise");
    project.settings(json!({"language": "日本語"}));
    let told = turn(&project, &editor, []).user_text();
    assert_has(&told, &["explanatory no longer applies", "result first", "日本語"]);
    assert_lacks(&turn(&project, &editor, []).user_text(), &["<note>"]);

    slash(&editor, "/output-style default");
    project.settings(json!({}));
    assert_has(&turn(&project, &editor, []).user_text(), &["concise no longer", "No language"]);
}

#[test]
fn a_chosen_style_lasts_across_a_resume_and_a_compaction() {
    let project = project();
    play(&project, &["First."], []);
    headless(&project, "/output-style learning");
    assert_has(&play(&project, &["--continue", "Second."], []).user_text(), &["TODO(you)"]);
    assert_lacks(&play(&project, &["--continue", "Third."], []).user_text(), &["TODO(you)"]);
    project.model.script([Reply::text("Notes.").fresh_prefix()]);
    headless(&project, "/compact");
    assert_has(&first(&project, &["--continue"]).system(), &["TODO(you)"]);
    assert_lacks(&first(&project, &[]).system(), &["TODO(you)"]);
}

#[test]
fn a_custom_style_drops_the_advice_on_code_unless_it_is_kept_or_untrusted() {
    let project = project();
    project.write(".claude/output-styles/x.md", "---\nname: Copy Editor\n---\nMind the commas.");
    let keeping = "---\ndescription: Use when: unsure\nkeep-coding-instructions: true\n---\nDraw.";
    project.write("../home/.config/tandem/output-styles/diagrams.md", keeping);
    project_settings(&project, json!({"outputStyle": "copy editor"}));
    assert_has(&first(&project, &[]).system(), &["Mind the commas.", CODING]);
    let trusted = first(&project, &["--trust"]).system();
    assert_has(&trusted, &["Mind the commas.", "When a call is denied"]);
    assert_lacks(&trusted, &[CODING, "{coding}"]);

    project_settings(&project, json!({"outputStyle": "diagrams"}));
    assert_has(&first(&project, &[]).system(), &["Draw.", CODING]);
    assert_has(&headless(&project, "/output-style"), &["Copy Editor", "Use when: unsure"]);

    project_settings(&project, json!({"outputStyle": "gone"}));
    project.model.script([Reply::read(".tandem/settings.json").fresh_prefix(), done()]);
    let notices = succeeds(project.run(&["Go."])).stderr;
    assert_eq!(notices.matches("no output style gone").count(), 1, "{notices}");
}

#[test]
fn chinese_prompts_declare_the_same_tools() {
    fn without_words(value: &mut Value) {
        if let Value::Object(object) = value {
            object.retain(|key, value| key != "description" || !value.is_string());
            object.values_mut().for_each(without_words);
        }
    }
    let tools = |request: &Request| {
        let mut tools = request.body["tools"].as_array().unwrap().clone();
        tools.iter_mut().for_each(without_words);
        tools
    };
    let project = project();
    let english = first(&project, &[]);
    project.settings(json!({"promptLanguage": "zh"}));
    let chinese = first(&project, &["--continue", "--mode", "plan"]);
    assert_has(&chinese.system(), &["你是编程智能体", "项目："]);
    assert_has(&chinese.user_text(), &["计划模式已开启"]);
    assert!(chinese.mentions("起始行") && !chinese.mentions("First line"));
    assert_eq!(tools(&english), tools(&chinese));
}
