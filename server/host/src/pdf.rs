//! Parses a PDF in a child process, `tandem pdf REQUEST`: the file goes in, and JSON comes out.

use std::io::{self, Read, Write};
use std::process::ExitCode;
use std::sync::Arc;

use async_trait::async_trait;
use tandem_agent::ports::pdf::{Excerpt, Pdf, Request, extract};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::{Processes, platform};

/// A few kilobytes can unpack to any size.
const MOST_MEMORY: u64 = 2 << 30;

pub struct Reader {
    processes: Arc<Processes>,
}

impl Reader {
    pub fn new(processes: Arc<Processes>) -> Self {
        Self { processes }
    }

    async fn run(&self, bytes: Vec<u8>, request: &Request) -> io::Result<Vec<u8>> {
        let mut command = platform::this_program()?;
        command.arg("pdf").arg(serde_json::to_string(request)?);
        let (mut input, mut output, _, _owner) = self.processes.start_service(command)?;
        input.write_all(&bytes).await?;
        drop(input);
        let mut answer = Vec::new();
        output.read_to_end(&mut answer).await?;
        Ok(answer)
    }
}

#[async_trait]
impl Pdf for Reader {
    async fn read(&self, bytes: Vec<u8>, request: Request) -> Result<Excerpt, String> {
        let answer = self.run(bytes, &request).await;
        let answer = answer.map_err(|error| format!("the PDF reader did not start ({error})"))?;
        serde_json::from_slice(&answer).unwrap_or_else(|_| {
            Err("the PDF reader crashed on it, or ran out of memory. Other pages may work".into())
        })
    }
}

/// The child's side.
pub fn serve(arguments: &[String]) -> ExitCode {
    platform::limit_memory(MOST_MEMORY);
    let answer = || {
        let request = serde_json::from_str(&arguments.concat())?;
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes)?;
        io::stdout().write_all(&serde_json::to_vec(&extract(bytes, request))?)?;
        io::stdout().flush()
    };
    answer().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
