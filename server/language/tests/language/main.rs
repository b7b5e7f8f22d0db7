//! The parsers, real language servers from `.tools/servers`, and a scripted one that misbehaves.

mod editor;
mod faults;
mod outlines;
mod project;
mod real;
mod syntax;
