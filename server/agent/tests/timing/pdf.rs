use async_trait::async_trait;
use serde_json::json;
use tandem_agent::Reason;
use tandem_agent::ports::pdf::{Excerpt, Pdf, Request};

use crate::world::Run;
use crate::{call, seconds};

pub struct Hanging;

#[async_trait]
impl Pdf for Hanging {
    async fn read(&self, _: Vec<u8>, _: Request) -> Result<Excerpt, String> {
        std::future::pending().await
    }
}

#[tokio::test(start_paused = true)]
async fn a_parser_that_hangs_costs_one_call_after_thirty_seconds() {
    let mut run = Run::new([call("Read", json!({"file_path": "a.pdf"}))]);
    run.file("a.pdf", "%PDF-1.7");
    assert_eq!(run.turn().await, (Reason::Done, seconds(30)));
    assert!(run.told().contains("took over 30 s"), "{}", run.told());
}
