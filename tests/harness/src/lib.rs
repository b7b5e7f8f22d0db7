//! What the end-to-end tests put around the built binary: a scratch [`Project`], a scripted
//! [`Model`] on loopback, a strict [`Editor`] and a real [`Terminal`].
//!
//! ```no_run
//! use tandem_harness::{Project, Reply};
//!
//! let project = Project::new("target/debug/tandem");
//! project.write("a.txt", "one\n");
//! project.model.script([Reply::read("a.txt"), Reply::text("It says one.")]);
//! assert_eq!(project.run(&["What is in a.txt?"]).code, Some(0));
//! assert!(project.model.request(1).result().ok().contains("one"));
//! ```
//!
//! Every call blocks until the thing it names has happened, and panics if that takes longer than
//! [`PATIENCE`]. A broken protocol rule fails the test at its next wait, or when the project is
//! dropped. This crate must not depend on the server's crates: it would share their mistakes.

mod editor;
mod model;
pub mod neovim;
mod process;
mod project;
mod terminal;
mod wait;

pub use editor::{Buffer, Editor, Habits, Report, Setup, Stale};
pub use model::{Gate, Model, Protocol, Reply, Request, Stop, ToolResult};
pub use process::{Finished, Running, Signal, is_alive};
pub use project::Project;
pub use terminal::Terminal;
pub use wait::{PATIENCE, eventually};
