//! Lets the benchmark be the model, one call at a time.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use tandem_harness::{PATIENCE, Project, Reply};

pub struct Player {
    replies: Sender<Reply>,
    /// When each request came, and the last result in it.
    requests: Receiver<(Instant, String)>,
}

impl Player {
    pub fn new(project: &Project) -> Self {
        let ((replies, next_reply), (arrived, requests)) = (mpsc::channel(), mpsc::channel());
        project.model.otherwise(move |request| {
            let now = Instant::now();
            let result = request.results().pop().map(|result| result.text);
            let _ = arrived.send((now, result.unwrap_or_default()));
            next_reply.recv().unwrap_or_else(|_| Reply::text("Done.")).fresh_prefix()
        });
        Self { replies, requests }
    }

    pub fn wait(&self) -> (Instant, String) {
        self.requests.recv_timeout(PATIENCE).expect("a request")
    }

    /// The time from this reply to the next request, and the result.
    pub fn call(&self, reply: Reply) -> (Duration, String) {
        let start = Instant::now();
        self.replies.send(reply).expect("the model is waiting");
        let (end, result) = self.wait();
        (end - start, result)
    }

    pub fn finish(&self) {
        self.replies.send(Reply::text("Done.")).expect("the model is waiting");
    }
}
