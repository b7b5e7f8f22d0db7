//! Holding a reply until the test is ready for the rest of it.

use std::io;
use std::sync::Arc;

use super::http::Connection;
use crate::wait::{Faults, Watched};

/// A point in a reply that the model does not pass until the test opens it.
#[derive(Clone)]
pub struct Gate(Arc<Watched<State>>);

#[derive(Default)]
struct State {
    reached: bool,
    open: bool,
    abandoned: bool,
}

impl Gate {
    pub(super) fn new(faults: &Faults) -> Self {
        Self(Watched::new(State::default(), faults))
    }

    /// Waits until everything before the gate has been sent.
    #[track_caller]
    pub fn reached(&self) {
        self.0.wait("the model to reach a gate", |state| state.reached.then_some(()));
    }

    pub fn open(&self) {
        self.0.with(|state| state.open = true);
    }

    /// Waits until the client hangs up on the held reply.
    #[track_caller]
    pub fn abandoned(&self) {
        self.0.wait("the client to hang up", |state| state.abandoned.then_some(()));
    }

    pub(super) fn pass(&self, connection: &mut Connection) -> io::Result<()> {
        self.0.with(|state| state.reached = true);
        while !self.0.with(|state| state.open) {
            if connection.hangs_up_soon() {
                self.0.with(|state| state.abandoned = true);
                return Err(io::ErrorKind::ConnectionAborted.into());
            }
        }
        Ok(())
    }
}
