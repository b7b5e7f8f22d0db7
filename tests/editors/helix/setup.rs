use std::fs;

use tandem_harness::{Project, Reply};

use super::driver::Helix;
use crate::scene::{DONE, assert_has, done, project, repository, ty};

fn configure(project: &Project, args: &[&str]) -> String {
    let mut command = project.command(repository("editors/helix/configure"));
    let finished = project.start(command.args(args), "").finish();
    assert_eq!(finished.code, Some(0), "{finished:?}");
    finished.stdout
}

#[test]
fn the_shipped_languages_are_what_the_script_makes() {
    let shipped = fs::read_to_string(repository("editors/helix/languages.toml")).unwrap();
    assert!(configure(&project(&[]), &["languages"]) == shipped, "run editors/helix/configure");
}

#[test]
fn every_language_gains_tandem_and_loses_nothing() {
    let project = project(&[]);
    let servers = || {
        let health = project.start(project.command("hx").args(["--health", "languages"]), "");
        let table = health.finish().stdout;
        let rows = table.lines().map(|row| row.chars().take(21).collect::<String>());
        rows.collect::<Vec<_>>()
    };
    // The table cuts names short.
    let before = servers();
    let shipped = fs::read(repository("editors/helix/languages.toml")).unwrap();
    project.write("../home/.config/helix/languages.toml", shipped);
    let after = servers();
    let count = |rows: &[String], is: fn(&&String) -> bool| rows.iter().filter(is).count();
    let languages = count(&after[1..], |row| !row.starts_with(' '));
    assert!(languages > 200);
    assert_eq!(count(&after, |row| row.contains("✓ tande")), languages);
    let is_other = |row: &&String| row.contains(['✓', '✘']) && !row.contains("✓ tande");
    assert_eq!(count(&after, is_other), count(&before, is_other));
}

#[test]
fn the_persons_own_servers_and_keys_stay() {
    let project = project(&[("a.py", "n: int = 'text'\n")]);
    let languages = format!(
        "[language-server.mine]\ncommand = {:?}\nargs = ['server']\n\
         [[language]]\nname = 'python'\nlanguage-servers = ['mine']\n",
        ty()
    );
    for (name, own) in [("languages", &*languages), ("config", "keys.normal.Q = ':echo my key'")] {
        let path = format!("../home/.config/helix/{name}.toml");
        project.write(&path, own);
        project.write(&path, configure(&project, &[name, &path]));
    }
    project.model.script([done()]);
    let helix = Helix::open(&project, "a.py");
    helix.until_opened(2);
    helix.see("not assignable");
    helix.keys("Q");
    helix.see("my key");
    helix.keys("x");
    helix.code_action_below(1, "Fix");
    helix.see(DONE);
    assert_has(&project.model.request(0).user_text(), "not assignable");
}

#[test]
fn a_file_of_no_language_can_be_attached() {
    let project = project(&[("a.txt", ""), ("odd", "one\n")]);
    project.model.script([Reply::read("odd"), done()]);
    let helix = Helix::open(&project, "a.txt");
    helix.command("open odd");
    helix.insert("Iunsaved ");
    helix.command("lang plain");
    helix.until_opened(2);
    helix.prompt("read it");
    assert_has(project.model.request(1).result().ok(), "unsaved one");
}
