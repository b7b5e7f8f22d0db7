//! What differs between operating systems in files and child processes. Each system's folder offers
//! the same names, and `unix` documents them.
//!
//! Three more things differ, each behind its own module: `sandbox`, `tree/watch.rs` and the file
//! clock in `tree/stamp.rs`.

#[cfg_attr(unix, path = "unix/files.rs")]
#[cfg_attr(windows, path = "windows/files.rs")]
mod files;
#[cfg_attr(unix, path = "unix/groups.rs")]
#[cfg_attr(windows, path = "windows/groups.rs")]
mod groups;
#[cfg_attr(unix, path = "unix/programs.rs")]
#[cfg_attr(windows, path = "windows/programs.rs")]
mod programs;

pub use files::*;
pub(crate) use groups::*;
pub use programs::*;

/// What a file's `Metadata` tells beyond the portable part.
pub trait FileFacts {
    /// Tells it from a file that has taken its name.
    fn inode(&self) -> u64;
    /// In nanoseconds since 1970.
    fn modified_at(&self) -> i64;
    /// The inode's last change, which no program can set back.
    fn changed_at(&self) -> i64;
    /// The permission bits.
    fn mode(&self) -> u32;
    fn has_other_names(&self) -> bool;
    fn is_program(&self) -> bool;
    fn is_pipe_or_socket(&self) -> bool;
}

/// How a group of processes is ended.
#[derive(Clone, Copy)]
pub(crate) enum End {
    Ask,
    Kill,
}
