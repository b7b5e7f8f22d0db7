//! Hands libFuzzer the target that `FUZZ_TARGET` names.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use tandem_fuzz::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let wanted = std::env::var("FUZZ_TARGET").expect("FUZZ_TARGET names a target");
    TARGETS.iter().find(|(name, _)| *name == wanted).expect("there is such a target").1
});

fuzz_target!(|input: &[u8]| TARGET(input));

fuzz_mutator!(|input: &mut [u8], size: usize, most: usize, seed: u32| {
    match tandem_fuzz::mutate(&input[..size], seed).filter(|text| text.len() <= most) {
        Some(text) => {
            input[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        None => fuzzer_mutate(input, size, most),
    }
});
