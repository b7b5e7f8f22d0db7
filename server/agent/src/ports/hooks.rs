//! Runs the programs and requests that hooks name. Dropping a future ends its work.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use async_trait::async_trait;

pub struct Program<'a> {
    /// For bash, or with `arguments` the program itself.
    pub command: &'a str,
    pub arguments: Option<&'a [String]>,
    pub folder: &'a Path,
    /// Set for the program, and filled in for `${NAME}` where there is no shell to do it.
    pub variables: &'a [(&'a str, String)],
    pub input: &'a str,
}

/// Each stream is cut at 1 MiB.
pub struct Finished {
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub struct Post<'a> {
    pub url: &'a str,
    /// `$NAME` and `${NAME}` are filled in for `allowed_variables`, and are empty for others.
    pub headers: &'a BTreeMap<String, String>,
    pub allowed_variables: &'a [String],
    pub json: &'a str,
}

#[async_trait]
pub trait HookRunner: Send + Sync {
    /// Returns soon after the program exits, whatever it leaves running or unread.
    async fn run(&self, program: Program<'_>) -> io::Result<Finished>;

    /// The body of a successful answer. Redirects are not followed.
    async fn post(&self, post: Post<'_>) -> io::Result<String>;
}
