//! The real client against recorded and odd streams on loopback, and the requests that it writes.

mod catalog;
mod errors;
mod faults;
mod requests;
mod search;
mod serve;
mod streams;
