//! The files that need more than an ordinary approval, known by their names.
//!
//! Letter case never matters here, since it does not on the usual file systems of macOS.

pub mod protected;
pub mod secret;
