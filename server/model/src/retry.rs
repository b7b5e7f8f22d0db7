//! When to send a failed request again.

use std::time::Duration;

use crate::{ErrorKind, ModelError};

const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// A server that asks for more patience than this is reported instead.
const LONGEST_ASKED_WAIT: Duration = Duration::from_secs(300);
const RETRIES: u32 = 8;
/// A wrong address stays wrong, so say so soon.
const RETRIES_IF_UNREACHABLE: u32 = 3;

/// Counts the failures of one request.
#[derive(Debug, Default)]
pub struct Backoff {
    retries: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Retry {
    pub wait: Duration,
    pub number: u32,
    pub of: u32,
}

impl Backoff {
    /// `None` means give up.
    pub fn after(&mut self, error: &ModelError) -> Option<Retry> {
        let (asked, of) = match error.kind {
            ErrorKind::Passing(asked) | ErrorKind::Overloaded(asked) => (asked, RETRIES),
            ErrorKind::Unreachable => (None, RETRIES_IF_UNREACHABLE),
            _ => return None,
        };
        let backoff = (FIRST_WAIT * 2u32.pow(self.retries)).min(LONGEST_BACKOFF);
        let wait = asked.unwrap_or_else(|| backoff.mul_f64(1.0 - fastrand::f64() / 4.0));
        self.retries += 1;
        (self.retries <= of && wait <= LONGEST_ASKED_WAIT).then_some(Retry {
            wait,
            number: self.retries,
            of,
        })
    }
}
