//! The log on standard error, which editors keep in a file.

use std::io::{self, Write};

use tandem_agent::safe_to_show;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// `usual` is the level unless the person has chosen one.
pub fn start(usual: LevelFilter) {
    let chosen = std::env::var("TANDEM_LOG").ok().and_then(|level| level.parse().ok());
    let level = chosen.unwrap_or(usual);
    // In their detailed logs, libraries print keys that Tandem has not seen yet, and so cannot hide.
    let of_libraries = level.min(LevelFilter::WARN);
    // What the SDKs warn of is reported in Tandem's own words, and without addresses.
    let of_sdks = if chosen.is_some() { of_libraries } else { LevelFilter::OFF };
    let targets = Targets::new()
        .with_default(of_libraries)
        .with_target("tandem", level)
        .with_target("agent_client_protocol", of_sdks)
        .with_target("rmcp", of_sdks)
        .with_target("rmcp::service", chosen.unwrap_or(LevelFilter::OFF));
    let log = tracing_subscriber::fmt().with_writer(|| Safely).with_max_level(level);
    log.finish().with(targets).init();
}

/// Each write is a whole entry.
struct Safely;

impl Write for Safely {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        io::stderr().write_all(safe_to_show(&String::from_utf8_lossy(entry)).as_bytes())?;
        Ok(entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
