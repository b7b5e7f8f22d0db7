//! Packs the binary's relocations where the system can load them so. That is 3 MiB less to read and
//! to keep in memory at every start.

use std::env::var;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if var("HOST") == var("TARGET") && glibc().is_some_and(|version| version >= vec![2, 36]) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn glibc() -> Option<Vec<u32>> {
    let answer = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout;
    let version = str::from_utf8(&answer).ok()?.trim().strip_prefix("glibc ")?;
    version.split('.').map(|part| part.parse().ok()).collect()
}
