//! A search fills every core, and the scheduler lets it run on for milliseconds while the thread that
//! answers the editor waits. So it offers its core between reads.

use std::cell::Cell;
use std::io::{self, Read};
use std::thread;
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_micros(50);
/// Whoever keeps the core for longer is busy too, and would take it for good.
const BRIEF: Duration = Duration::from_millis(1);

thread_local! {
    static NEXT_OFFER: Cell<Instant> = Cell::new(Instant::now());
}

pub struct Yielding<R>(pub R);

impl<R: Read> Read for Yielding<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let now = Instant::now();
        if now >= NEXT_OFFER.get() {
            thread::yield_now();
            let away = now.elapsed();
            NEXT_OFFER.set(now + away + if away > BRIEF { 10 * away } else { INTERVAL });
        }
        self.0.read(buffer)
    }
}
