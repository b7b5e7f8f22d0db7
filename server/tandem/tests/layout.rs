//! The rules of `docs/architecture.md` that a test can hold.

use std::path::{Path, PathBuf};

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

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[test]
fn code_for_unix_stays_behind_the_seams() {
    let seams = ["/platform/", "/sandbox/", "/tree/watch.rs", "/tree/stamp.rs"];
    let unix_only = ["os::unix", "os::fd", "net::unix", "signal::unix", "rustix", "process_group("];
    let server = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut found = 0;
    for file in files(server) {
        let name = file.strip_prefix(server).unwrap().to_str().unwrap();
        if name.contains("/src/") && name.ends_with(".rs") {
            let source = std::fs::read_to_string(&file).unwrap();
            for word in unix_only.iter().filter(|word| source.contains(*word)) {
                assert!(seams.iter().any(|seam| name.contains(seam)), "{name} uses {word}");
                found += 1;
            }
        }
    }
    assert!(found > 0, "no source was read");
}
