//! An agent's transcript, written out for the person to open.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use tandem_text::printable;

use super::Format;
use super::entry::Entries;
use super::markdown::Markdown;
use crate::conversation::Record;
use crate::crew::Badge;
use crate::services::Services;

pub async fn transcript(services: &Arc<Services>, badge: &Badge) -> Result<PathBuf, String> {
    let log = services.session().ok_or("There is no conversation.")?.log.clone();
    let written = async {
        let lines =
            services.ports.disk.read(&log.branch_path(&badge.id)).await?.unwrap_or_default();
        // Its agent may be writing it, so it is read as a plain file, whose last line may be torn.
        let records = lines
            .split(|byte| *byte == b'\n')
            .filter_map(|line| serde_json::from_slice::<Record>(line).ok());
        let mut entries = Entries::new(&services.workspace);
        let mut text = Markdown.start(&badge.caption(), &badge.model);
        text.extend(
            records.flat_map(|record| entries.of(record)).map(|entry| Markdown.entry(&entry)),
        );
        let path = log.output_folder().join(format!("{}.md", badge.id));
        services.ports.disk.write(&path, printable(&text).into_bytes()).await?;
        io::Result::Ok(path)
    };
    written.await.map_err(|error| format!("Cannot write out the transcript: {error}"))
}
