//! Tools, slash commands, modes and hooks.

use std::collections::BTreeMap;

use crate::page::{PAGES, Page};
use crate::{Names, assert_none, differences, keys, project, schema, tandem, values};

#[test]
fn every_tool_is_described() {
    let real = tandem_agent::builtin_tools().map(|tool| tool.name.clone()).collect();
    let listed = Page::read("docs/tools.md").names(&["Tool", "Does"]);
    assert_none(differences("the table of tools in docs/tools.md", &listed, &real));
}

#[test]
fn every_tool_has_its_arguments() {
    let (page, mut listed) = (Page::read("docs/tools.md"), BTreeMap::new());
    for row in page.rows(&["Tool", "Required", "Optional"]) {
        listed.extend(row[0].codes.iter().map(|name| (name.clone(), row)));
    }
    let real = tandem_agent::builtin_tools().map(|tool| tool.name.clone()).collect();
    let place = "the table of arguments in docs/tools.md";
    let mut complaints = differences(place, &listed.keys().cloned().collect(), &real);
    for tool in tandem_agent::builtin_tools() {
        let Some(row) = listed.get(&tool.name) else { continue };
        let needed = tool.schema["required"].as_array().cloned().unwrap_or_default();
        let (required, optional): (Names, Names) =
            keys(&tool.schema["properties"]).partition(|name| needed.iter().any(|it| it == name));
        for (column, cell, real) in
            [("Required", &row[1], required), ("Optional", &row[2], optional)]
        {
            let place = format!("the column {column} of `{}` in docs/tools.md", tool.name);
            complaints.extend(differences(&place, &cell.codes.iter().cloned().collect(), &real));
        }
    }
    assert_none(complaints);
}

#[test]
fn every_slash_command_is_listed_and_none_is_invented() {
    let project = project();
    let shown_by = |command| -> Names {
        let text = tandem(&project, &["run", command]);
        let names = text.lines().filter_map(|line| line.split(' ').next());
        names.filter(|name| name.starts_with('/')).map(str::to_owned).collect()
    };
    let (commands, skills) = (shown_by("/help"), shown_by("/skills"));
    let is_command = |name: &String| {
        name.strip_prefix('/').is_some_and(|it| it.starts_with(|c: char| c.is_ascii_lowercase()))
    };
    let mut listed = Page::read("docs/tools.md").names(&["Command"]);
    listed.retain(is_command);
    let mut complaints = differences("the table of commands in docs/tools.md", &listed, &commands);
    let listed = Page::read("docs/skills.md").names(&["Skill"]);
    complaints.extend(differences(
        "the table of built-in skills in docs/skills.md",
        &listed,
        &skills,
    ));
    for page in PAGES.iter() {
        let mut names = page.names(&["Command"]);
        names.retain(|name| is_command(name) && !commands.contains(name) && !skills.contains(name));
        complaints.extend(differences(&page.name, &names, &Names::new()));
    }
    assert_none(complaints);
}

#[test]
fn every_mode_is_listed() {
    let real = values(&schema("schema")["$defs"]["Mode"]);
    let listed = Page::read("docs/permissions.md").names(&["Mode"]);
    assert_none(differences("the table of modes in docs/permissions.md", &listed, &real));
}

#[test]
fn every_hook_event_and_type_is_listed() {
    let (schema, page) = (schema("schema"), Page::read("docs/hooks.md"));
    let events = keys(&schema["properties"]["hooks"]["properties"]).collect();
    let variants = schema["$defs"]["HookConfig"]["oneOf"].as_array().unwrap();
    let types = variants.iter().flat_map(|it| values(&it["properties"]["type"])).collect();
    assert_none(
        [
            differences("the table of events in docs/hooks.md", &page.names(&["Event"]), &events),
            differences("the table of types in docs/hooks.md", &page.names(&["type"]), &types),
        ]
        .concat(),
    );
}
