//! Real Neovim in a real terminal, with the real plugin and binary. Only the model is scripted.
//!
//! `TANDEM_TEST_NVIM` names the Neovim to test. The default is `nvim` on PATH.

mod agents;
mod approvals;
mod bytes;
mod chat;
mod commands;
mod conversations;
mod disguises;
mod disk;
mod driver;
mod install;
mod language;
mod lifecycle;
mod main_job;
mod permissions;
mod plain;
mod plans;
mod prompt;
mod proposals;
mod review;
mod status;
mod typing;
