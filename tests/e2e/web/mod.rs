//! `WebFetch` and `WebSearch`, against servers on loopback.

mod fetch;
mod guard;
mod search;
mod site;
