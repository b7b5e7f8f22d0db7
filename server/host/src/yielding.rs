//! Work on a whole tree can fill every core, and the scheduler lets it run on for milliseconds while
//! the thread that answers the editor waits. So such work keeps offering its core.

use std::cell::Cell;
use std::io::{self, Read};
use std::thread;
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_micros(50);

thread_local! {
    static NEXT_OFFER: Cell<Instant> = Cell::new(Instant::now());
}

pub fn offer_core() {
    let now = Instant::now();
    if now >= NEXT_OFFER.get() {
        thread::yield_now();
        // A busy program takes every offer, so a third of the time is kept.
        let away = now.elapsed();
        NEXT_OFFER.set(now + away + INTERVAL.max(away / 2));
    }
}

/// Offers the core before each read.
pub struct Yielding<R>(pub R);

impl<R: Read> Read for Yielding<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        offer_core();
        self.0.read(buffer)
    }
}
