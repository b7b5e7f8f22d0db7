//! The commands, methods and events of docs/protocol.md.

use serde_json::Value;

use crate::page::{Page, words};
use crate::{Names, assert_none, differences, keys, schema, source};

#[test]
fn every_command_and_method_is_listed() {
    let (page, source) = (Page::read("docs/protocol.md"), source("server/tandem/src/lsp"));
    let real = |start: &str| {
        let is_name = |rest: &str| !rest.is_empty() && rest.chars().all(char::is_alphabetic);
        let names = source.split('"').filter(|text| text.strip_prefix(start).is_some_and(is_name));
        names.map(str::to_owned).collect()
    };
    assert_none(
        [
            differences(
                "the commands in docs/protocol.md",
                &page.names(&["Command"]),
                &real("tandem."),
            ),
            differences(
                "the methods in docs/protocol.md",
                &page.names(&["Method"]),
                &real("tandem/"),
            ),
        ]
        .concat(),
    );
}

#[test]
fn every_event_is_listed_with_its_keys() {
    let (page, schema) = (Page::read("docs/protocol.md"), schema("protocol"));
    let events = schema["definitions"]["Event"]["oneOf"].as_array().unwrap();
    let name = |event: &Value| event["properties"]["type"]["const"].as_str().unwrap().to_owned();
    let real = events.iter().map(name).collect();
    let mut complaints =
        differences("the events in docs/protocol.md", &page.names(&["type"]), &real);
    for event in events {
        let name = name(event);
        let Some(row) = page.rows(&["type"]).find(|row| row[0].codes.contains(&name)) else {
            continue;
        };
        // An approval's keys have a table of their own.
        let codes = if name == "approval" { &page.codes } else { &row[1].codes };
        let listed = Names::from_iter(codes.iter().flat_map(|code| words(code)));
        let inner = event["allOf"][0]["$ref"].as_str().and_then(|to| schema.pointer(&to[1..]));
        let own = [event].into_iter().chain(inner).flat_map(|it| keys(&it["properties"]));
        let missing = own.filter(|key| key != "type" && !listed.contains(key)).collect();
        let place = format!("the keys of the event `{name}` in docs/protocol.md");
        complaints.extend(differences(&place, &Names::new(), &missing));
    }
    assert_none(complaints);
}
