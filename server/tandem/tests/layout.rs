//! The rules of `docs/architecture.md` and `docs/protocol.md` that a test can hold.

use std::process::Command;

use serde_json::Value;

fn read(path: &str) -> String {
    std::fs::read_to_string(format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn dependencies_point_one_way() {
    let layers = [
        &["text", "media", "policy", "model"][..],
        &["agent"],
        &["host"],
        &["language", "mcp", "web"],
    ];
    for (height, layer) in layers.iter().enumerate() {
        for name in *layer {
            let manifest = read(&format!("server/{name}/Cargo.toml"));
            let manifest = manifest.split("[dev-dependencies]").next().unwrap();
            for other in layers[height..].concat() {
                assert!(!manifest.contains(&format!("\ntandem-{other}")), "{name} needs {other}");
            }
        }
    }
    assert!(!read("server/agent/Cargo.toml").contains("lsp"), "the agent knows nothing of LSP");
}

#[test]
fn every_event_and_method_is_documented() {
    let schema = Command::new(env!("CARGO_BIN_EXE_tandem")).env_clear().arg("protocol").output();
    let schema: Value = serde_json::from_slice(&schema.unwrap().stdout).unwrap();
    let events = schema["definitions"]["Event"]["oneOf"].as_array().unwrap().iter();
    let mut names: Vec<_> =
        events.map(|event| event["properties"]["type"]["const"].as_str().unwrap()).collect();

    let sources = ["mod", "extensions", "commands"]
        .map(|file| read(&format!("server/tandem/src/lsp/{file}.rs")));
    let strings = sources.iter().flat_map(|source| source.split('"'));
    names.extend(strings.filter(|text| text.starts_with("tandem.") || text.starts_with("tandem/")));
    assert!(names.len() > 40, "{names:?}");

    let documentation = read("docs/protocol.md");
    for name in names {
        assert!(documentation.contains(&format!("`{name}`")), "{name} is not in docs/protocol.md");
    }
}
