//! The policy against real folders, real git and real bash.

mod commands;
mod git;
mod hosts;
mod machine;
mod paths;
mod properties;
mod rules;
mod sandbox;
mod scene;
mod suggestions;
