//! The rules of `docs/architecture.md` that a test can hold.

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
