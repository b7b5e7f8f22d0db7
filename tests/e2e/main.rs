//! Black-box scenarios for the built binary, through `tandem run` and `tandem lsp`.
//!
//! Besides what each test asserts, the harness fails it on any request that a real API would
//! reject or that does not extend the one before, and on any breach of LSP.

#[macro_use]
mod languages;

mod acp;
mod all_day;
mod approvals;
mod auto_mode;
mod cancel;
mod cli;
mod clouds;
mod compaction;
mod context;
mod conversations;
mod cost;
mod crew;
mod diagnostics;
mod disk_and_shell;
mod edit;
mod export;
mod file_formats;
mod first_run;
mod goal;
mod history;
mod hook_events;
mod hooks;
mod inline;
mod instructions;
mod instructions_scoped;
mod keystrokes;
mod lean;
mod lifecycle;
mod live_edits;
mod local_models;
mod lsp_tool;
mod mcp;
mod media;
mod memory;
mod models_command;
mod notebooks;
mod own_providers;
mod plan_mode;
mod plugins;
mod protocols;
mod providers;
mod read;
mod references;
mod retries;
mod review_after;
mod review_before;
mod rewind;
mod rewind_commands;
mod rules;
mod sandbox;
mod scenario;
mod schedule;
mod search;
mod secrets;
mod settings;
mod shell;
mod skills;
mod steering;
mod structured_output;
mod switching;
mod sync;
mod system_prompt;
mod tasks;
mod terminal;
mod todos_and_questions;
mod trust;
mod turns;
mod web;
mod window;
mod write;
