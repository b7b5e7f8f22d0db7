//! `tandem confine`: runs inside bubblewrap, and hides more files than that could in good time.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{convert, env, fs, io};

use rustix::fs::{StatVfsMountFlags, statvfs};
use rustix::io::Errno;
use rustix::mount::{MountFlags, mount_bind, mount_bind_recursive, mount_remount};
use rustix::process::{getgid, getuid};
use rustix::thread::{CapabilitySet, CapabilitySets, UnshareFlags, set_capabilities};

use super::bubblewrap::{MASK, MASK_LIST};

/// Becomes `command`. The process must have no other thread.
pub fn confine(command: &[OsString]) -> io::Result<convert::Infallible> {
    let (program, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let (list, folder) = (fs::read(MASK_LIST)?, env::current_dir()?);
    let (user, group) = (getuid().as_raw(), getgid().as_raw());
    // From a user namespace of its own, the command cannot look through bubblewrap's `/proc/1/root`.
    #[expect(deprecated, reason = "it is unsound only with the flag FILES")]
    rustix::thread::unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNS)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;

    for (kind, path) in list.split(|byte| *byte == 0).filter_map(<[u8]>::split_first) {
        let path = OsStr::from_bytes(path);
        let mounted = match kind {
            b'p' => mount_bind_recursive(path, path),
            b'f' => freeze(path),
            _ => mount_bind(MASK, path),
        };
        match mounted {
            Ok(()) | Err(Errno::NOENT) => {}
            Err(error) => return Err(io::Error::other(format!("{}: {error}", path.display()))),
        }
    }
    let none = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    // The old working directory lies under the new mounts.
    Err(Command::new(program).args(arguments).current_dir(folder).exec())
}

/// The kernel refuses a remount that would drop a restriction.
fn freeze(file: &OsStr) -> rustix::io::Result<()> {
    let mut flags = MountFlags::BIND | MountFlags::RDONLY | MountFlags::NOSUID | MountFlags::NODEV;
    flags.set(MountFlags::NOEXEC, statvfs(file)?.f_flag.contains(StatVfsMountFlags::NOEXEC));
    mount_bind(file, file)?;
    mount_remount(file, flags, "")
}
