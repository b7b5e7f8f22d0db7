//! Runs each target on its seeds, so that the targets keep up with the code.

use bstr::ByteSlice;
use tandem_fuzz::TARGETS;

#[test]
fn every_fuzz_target_holds_on_its_seeds() {
    for (name, target) in TARGETS {
        let file = format!("{}/seeds/{name}.txt", env!("CARGO_MANIFEST_DIR"));
        let seeds = std::fs::read(file).unwrap();
        assert!(!seeds.is_empty(), "{name} has no seeds");
        for (line, seed) in (1..).zip(seeds.lines()) {
            println!("seeds/{name}.txt:{line}");
            target(&seed.replace("⏎", "\n").replace("␍", "\r"));
        }
    }
}
