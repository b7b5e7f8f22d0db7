//! The same confinement as a profile for macOS's `sandbox-exec`.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tandem_policy::Confinement;

use crate::briefly::output_within;

const PROGRAM: &str = "/usr/bin/sandbox-exec";
/// No network, no Unix socket and no service but the one that names users.
const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix-sem pseudo-tty file-read*)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
"#;

/// It fails inside another sandbox.
pub fn find() -> Result<PathBuf, String> {
    let mut probe = Command::new(PROGRAM);
    probe.args(["-p", BASE, "/usr/bin/true"]);
    match output_within(probe, Duration::from_secs(10)) {
        Ok(output) if output.status.success() => Ok(PROGRAM.into()),
        _ => Err("sandbox-exec does not work here".to_owned()),
    }
}

/// The last rule that matches decides. Paths must be real.
pub fn profile(confinement: &Confinement, temporary: &Path) -> io::Result<String> {
    let Confinement { writable, read_only, hidden, .. } = confinement;
    let is_writable = |path: &&Path| writable.iter().any(|folder| path.starts_with(folder));
    let above = read_only.iter().chain(hidden).flat_map(|path| path.ancestors().skip(1));
    let pinned: BTreeSet<_> = above.filter(is_writable).collect();

    let mut profile = BASE.to_owned();
    let mut add = |rule: &str, filter: &str, path: &Path| {
        let odd = || io::Error::other(format!("{} cannot be named in a profile", path.display()));
        let path = path.to_str().ok_or_else(odd)?.replace('\\', r"\\").replace('"', "\\\"");
        profile.push_str(&format!("({rule} ({filter} \"{path}\"))\n"));
        io::Result::Ok(())
    };
    add("allow file-write*", "subpath", temporary)?;
    writable.iter().try_for_each(|path| add("allow file-write*", "subpath", path))?;
    read_only.iter().try_for_each(|path| add("deny file-write* file-link", "subpath", path))?;
    pinned.iter().try_for_each(|path| add("deny file-write-unlink", "literal", path))?;
    hidden
        .iter()
        .try_for_each(|path| add("deny file-read-data file-write* file-link", "subpath", path))?;
    Ok(profile)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn denials_come_last_and_names_cannot_end_their_string() {
        let confinement = Confinement {
            writable: vec!["/p".into()],
            read_only: vec!["/p/.git/hooks".into()],
            hidden: vec![r#"/q/a"))(allow default)\"#.into()],
            ..Confinement::default()
        };
        let profile = profile(&confinement, Path::new("/t")).unwrap();
        let expected = r#"(allow file-write* (subpath "/t"))
(allow file-write* (subpath "/p"))
(deny file-write* file-link (subpath "/p/.git/hooks"))
(deny file-write-unlink (literal "/p"))
(deny file-write-unlink (literal "/p/.git"))
(deny file-read-data file-write* file-link (subpath "/q/a\"))(allow default)\\"))
"#;
        assert_eq!(profile.strip_prefix(BASE), Some(expected));
    }
}
