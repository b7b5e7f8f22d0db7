//! The plugins compare the server's version with their own, so a release must raise them all.

use std::fs;

use crate::scene::{assert_has, repository};

#[test]
fn every_plugin_has_the_version_of_the_server() {
    let version = env!("CARGO_PKG_VERSION");
    for (file, line) in [
        ("nvim-plugin/lua/tandem/version.lua", format!("\nM.PLUGIN = '{version}'")),
        ("editors/emacs/tandem.el", format!("\n(defconst tandem-version \"{version}\"")),
        ("vscode-extension/package.json", format!("\n  \"version\": \"{version}\"")),
    ] {
        assert_has(&fs::read_to_string(repository(file)).unwrap(), &line);
    }
}
