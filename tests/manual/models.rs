//! Providers and environment variables.

use crate::page::{PAGES, Page, words, words_in_code};
use crate::{Names, assert_none, differences, project, source, tandem};

/// Libraries read these for Tandem, so its own source need not name them.
const READ_BY_LIBRARIES: &str =
    "XDG_CONFIG_HOME XDG_DATA_HOME NO_COLOR HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY";

fn is_variable(word: &str) -> bool {
    let is_part = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_uppercase());
    word.contains('_') && word.split('_').all(is_part)
}

fn variables_in(path: &str) -> Names {
    source(path).split('"').filter(|text| is_variable(text)).map(str::to_owned).collect()
}

#[test]
fn every_provider_is_listed() {
    let said = project().run(&["Go.", "--model", "none"]).stderr;
    let list = said.lines().find_map(|line| line.split_once("providers: ")).expect(&said).1;
    let real = words(list).filter(|word| !word.is_empty()).collect();
    let listed = Page::read("docs/models.md").names(&["Provider", "Speaks"]);
    assert_none(differences("the table of providers in docs/models.md", &listed, &real));
}

#[test]
fn each_key_alone_chooses_the_default_model_that_is_listed() {
    let page = Page::read("docs/models.md");
    let mut project = project();
    for name in ["TANDEM_MODEL", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"] {
        project.unset_env(name);
    }
    let rows = page.rows(&["Provider", "Speaks", "Key", "Address", "Default"]);
    let rows = Vec::from_iter(rows.filter(|row| !row[4].codes.is_empty()));
    assert!(!rows.is_empty(), "the table of providers in docs/models.md has other columns");
    for row in rows {
        for key in &row[2].codes {
            project.set_env(key, "any-key");
            let (said, listed) =
                (tandem(&project, &["models"]), format!("{}/{}", row[0].text, row[4].text));
            let real = said.lines().find_map(|line| line.strip_prefix("Default: "));
            assert_eq!(real, Some(&*listed), "Correct the default for {key} in docs/models.md.");
            project.unset_env(key);
        }
    }
}

#[test]
fn every_variable_for_models_or_of_tandems_own_is_named() {
    let mut real = variables_in("server");
    real.retain(|name| name.starts_with("TANDEM_") && !name.starts_with("TANDEM_TEST"));
    real.extend(variables_in("server/host/src/models"));
    real.extend(tandem_model::key_variables());
    let missing = &real - &words_in_code();
    assert_none(differences(
        "docs/models.md or the environment in docs/cli.md",
        &Names::new(),
        &missing,
    ));
}

#[test]
fn no_table_invents_a_variable() {
    let mut real = variables_in("server");
    real.extend(words(READ_BY_LIBRARIES));
    let mut complaints = Vec::new();
    for page in PAGES.iter().filter(|page| ["docs/models.md", "docs/cli.md"].contains(&&*page.name))
    {
        let cells = page.tables.iter().flatten().flatten();
        let mut named = Names::from_iter(cells.flat_map(|it| &it.codes).flat_map(|it| words(it)));
        named.retain(|word| is_variable(word) && !real.contains(word));
        complaints.extend(differences(&page.name, &named, &Names::new()));
    }
    assert_none(complaints);
}
