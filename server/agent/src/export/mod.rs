//! `/export`: the whole conversation as one file, streamed from the log.

mod entry;
mod html;
mod markdown;
mod transcript;

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tandem_text::printable;

use crate::conversation::{self, Conversation};
use crate::cost::report::price;
use crate::services::Services;
use crate::session::Session;
use crate::{count, lock, off_thread};
use entry::{Entries, Entry};
pub use transcript::transcript;

const WORDS_IN_NAME: usize = 6;

/// Each returns the next piece of the file.
trait Format: Sync {
    fn start(&self, title: &str, facts: &str) -> String;

    fn entry(&self, entry: &Entry) -> String;

    fn end(&self) -> &'static str;
}

pub async fn command(services: &Arc<Services>, target: &str) -> Result<String, String> {
    let session = services.session().ok_or("There is no conversation to export yet.")?;
    let path = destination(services, &session, target.trim_matches('"'))?;
    let label = services.workspace.label(&path);
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let format: &dyn Format = match extension.to_str() {
        Some("md" | "markdown") => &markdown::Markdown,
        Some("html" | "htm") => &html::Html,
        _ => return Err(format!("{label} must end in .md or .html.")),
    };
    let failure = |error: io::Error| match error.kind() {
        ErrorKind::AlreadyExists => format!("{label} exists. Name another file, or delete it."),
        _ => format!("Cannot write {label}: {error}"),
    };
    if services.workspace.buffers.at(&path).is_some() {
        return Err(format!("{label} is open in the editor. Name another file."));
    }
    let mut file = services.ports.disk.create(&path).map_err(failure)?;
    let shared = services.clone();
    if let Err(error) = off_thread(move || write(&shared, &session, format, &mut file)).await {
        let _ = services.ports.disk.remove(&path).await;
        return Err(failure(error));
    }
    Ok(format!("Exported to {label}"))
}

/// The file's own name is not resolved, so that a link there is not written through.
fn destination(services: &Services, session: &Session, target: &str) -> Result<PathBuf, String> {
    let named = match target {
        "" | "md" | "markdown" => free_name(services, &default_name(session), "md"),
        "html" => free_name(services, &default_name(session), "html"),
        path => path.to_owned(),
    };
    let (folder, name) = (Path::new(&named).parent().zip(Path::new(&named).file_name()))
        .ok_or_else(|| format!("{named} is not the name of a file."))?;
    let folder = services.workspace.resolve(folder).map_err(|e| format!("{named}: {e}"))?;
    Ok(folder.join(name))
}

/// A later export of one conversation gets a number.
fn free_name(services: &Services, stem: &str, extension: &str) -> String {
    let (root, mut name) = (services.workspace.root(), format!("{stem}.{extension}"));
    let mut number = 1;
    while services.ports.disk.stamp(&root.join(&name)).is_some() {
        number += 1;
        name = format!("{stem}-{number}.{extension}");
    }
    name
}

fn default_name(session: &Session) -> String {
    let title = lock(&session.conversation).title.clone().unwrap_or_default().to_lowercase();
    let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.take(WORDS_IN_NAME).chain([session.log.id()]).collect::<Vec<_>>().join("-")
}

fn write(
    services: &Services,
    session: &Session,
    format: &dyn Format,
    file: &mut dyn Write,
) -> io::Result<()> {
    // Held to the end, so that nothing is appended meanwhile.
    let conversation = lock(&session.conversation);
    let title = conversation.title.as_deref().unwrap_or("Conversation");
    let mut written =
        file.write_all(format.start(title, &facts(session, &conversation)).as_bytes());
    let mut show = |entry: Entry| {
        if written.is_ok() {
            written = file.write_all(printable(&format.entry(&entry)).as_bytes());
        }
    };
    let mut entries = Entries::new(&services.workspace);
    conversation::live_records(session.log.as_ref(), &conversation, &mut |record| {
        entries.of(record).into_iter().for_each(&mut show);
    })?;
    written?;
    file.write_all(format.end().as_bytes())?;
    file.flush()
}

fn facts(session: &Session, conversation: &Conversation) -> String {
    let totals = &conversation.totals;
    let mut facts = vec![
        format!("Tandem conversation {}", session.log.id()),
        count(conversation.timeline.points.len(), "prompt"),
    ];
    facts.extend(totals.by_model.keys().map(|name| printable(name)));
    facts.push(format!("cost {}", price(&totals.all)));
    facts.join(" · ")
}
