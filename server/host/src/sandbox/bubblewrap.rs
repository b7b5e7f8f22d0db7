//! Finds bubblewrap, and tells it what to mount.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs, io};

use tandem_text::first_line;
use tempfile::NamedTempFile;

use super::mounts::{Mount, Mounts};
use crate::briefly::output_within;
use crate::platform::FileFacts;

/// Root would keep its capabilities without the last two, and could lift the mounts. There is no
/// `--new-session`: the command has no terminal already, and must stay in the group that ends it.
const ISOLATION: [&str; 6] =
    ["--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--cap-drop", "ALL"];
/// Bubblewrap reads the whole mount table for each mount, so a thousand take seconds. With more
/// than this many of the simple kinds, Tandem makes them itself.
const MOST_MASKS: usize = 100;
const PROBE_PATIENCE: Duration = Duration::from_secs(10);

/// Inside the sandbox, for the masks that Tandem makes.
pub const MASK: &str = "/dev/tandem/mask";
pub const MASK_LIST: &str = "/dev/tandem/list";
const HELPER: &str = "/dev/tandem/tandem";

/// The first on `PATH` that no confined command could have put there, if it works.
pub fn find(writable: &[&PathBuf]) -> Result<PathBuf, String> {
    let is_safe = |path: &Path| !writable.iter().any(|folder| path.starts_with(folder));
    let folders = env::var_os("PATH").unwrap_or_default();
    let program = (env::split_paths(&folders).filter(|folder| folder.is_absolute()))
        .filter_map(|folder| folder.canonicalize().ok().filter(|folder| is_safe(folder)))
        .filter_map(|folder| folder.join("bwrap").canonicalize().ok())
        .find(|path| is_safe(path) && path.metadata().is_ok_and(|file| file.is_program()))
        .ok_or("bubblewrap (bwrap) is not installed")?;

    let mut probe = Command::new(&program);
    probe.args(ISOLATION).args(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]);
    probe.args(["/bin/sh", "-c", ""]).env_clear().current_dir("/");
    let cause = match output_within(probe, PROBE_PATIENCE) {
        Ok(output) if output.status.success() => return Ok(program),
        Ok(output) if output.stderr.is_empty() => output.status.to_string(),
        Ok(output) => first_line(&String::from_utf8_lossy(&output.stderr), 200),
        Err(error) => error.to_string(),
    };
    Err(format!("bubblewrap does not work here ({cause})"))
}

/// All that comes before the command. `store` puts bytes in a file that outlasts it.
pub fn arguments(
    mounts: &Mounts,
    temporary: &Path,
    folder: &Path,
    store: impl FnOnce(&[u8]) -> io::Result<PathBuf>,
) -> io::Result<Vec<OsString>> {
    let is_mask = |mount: &Mount| matches!(mount, Mount::Masked | Mount::Pinned | Mount::Frozen);
    let has_many = mounts.0.values().filter(|mount| is_mask(mount)).count() > MOST_MASKS;
    let (later, now): (Vec<_>, Vec<_>) =
        mounts.0.iter().partition(|(_, mount)| has_many && is_mask(mount));

    let mut arguments: Vec<OsString> = ISOLATION.map(Into::into).into();
    let mut add = |option: &str, paths: &[&Path]| {
        arguments.extend(
            [OsStr::new(option)]
                .into_iter()
                .chain(paths.iter().map(|path| path.as_os_str()))
                .map(Into::into),
        );
    };
    let null = Path::new("/dev/null");
    for (path, mount) in &now {
        match mount {
            Mount::ReadOnly | Mount::Frozen => add("--ro-bind", &[path, path]),
            Mount::Writable | Mount::Pinned => add("--bind", &[path, path]),
            // Devices do not open on such a mount.
            Mount::Masked => add("--ro-bind", &[null, path]),
            Mount::Empty => add("--tmpfs", &[path]),
            Mount::Temporary => add("--bind", &[temporary, path]),
            Mount::Devices => add("--dev", &[path]),
            Mount::Processes => add("--proc", &[path]),
        }
    }
    for (path, _) in now.iter().filter(|(_, mount)| **mount == Mount::Empty) {
        add("--remount-ro", &[path]);
    }
    add("--chdir", &[folder]);
    if later.is_empty() {
        add("--", &[]);
        return Ok(arguments);
    }

    let entry = |(path, mount): &(&PathBuf, &Mount)| {
        let kind = match mount {
            Mount::Pinned => b"p",
            Mount::Frozen => b"f",
            _ => b"m",
        };
        [kind, path.as_os_str().as_bytes(), b"\0"].concat()
    };
    let list = store(&later.iter().flat_map(entry).collect::<Vec<_>>())?;
    let helper = own_program(list.with_file_name("tandem"))?;
    for (outside, inside) in [(null, MASK), (&list, MASK_LIST), (&helper, HELPER)] {
        add("--ro-bind", &[outside, inside.as_ref()]);
    }
    if rustix::process::getuid().is_root() {
        // Without it, root cannot be root in the helper's namespace, where it is lost again.
        add("--cap-add", &["CAP_SETFCAP".as_ref()]);
    }
    arguments.extend(["--", HELPER, "confine", "--"].map(Into::into));
    Ok(arguments)
}

/// Once an update has replaced this program's file, that cannot be mounted, and a `copy` is made.
fn own_program(copy: PathBuf) -> io::Result<PathBuf> {
    let installed = env::current_exe()?;
    if installed.exists() {
        return Ok(installed);
    }
    if !copy.exists() {
        let new = NamedTempFile::new_in(copy.with_file_name(""))?;
        fs::copy("/proc/self/exe", &new)?;
        new.persist(&copy)?;
    }
    Ok(copy)
}
