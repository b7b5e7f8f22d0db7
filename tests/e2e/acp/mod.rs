//! `tandem acp`, with the official TypeScript SDK as the client.

pub mod client;
mod files;
mod permissions;
mod sessions;
mod turns;

use serde_json::{Value, json};
use tandem_harness::Reply;

use crate::scenario::*;
use client::{Client, installed};

/// The value of `key` in each object of an array.
fn each(objects: &Value, key: &str) -> Vec<String> {
    column(objects.as_array().unwrap(), key)
}
