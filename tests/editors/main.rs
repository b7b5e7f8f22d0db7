//! Real Helix and real Emacs in a real terminal, with the shipped configuration and the real
//! binary. Only the model is scripted.
//!
//! The editors and `ty` come from `.tools`, where `tests/run` puts them, or else from PATH.

mod emacs;
mod helix;
mod scene;
mod versions;
