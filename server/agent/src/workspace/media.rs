//! Images, PDFs and notebooks as the model is shown them, whether it reads them or is sent them.

use std::ops::Range;
use std::time::Duration;

use tandem_media::notebook::Notebook;
use tandem_media::picture::Picture;
use tandem_media::{Excerpt, pdf};
use tandem_model::Image;
use tokio::sync::Semaphore;

use super::File;
use crate::turn::Turn;
use crate::{count, off_thread};

const PDF_TIME_LIMIT: Duration = Duration::from_secs(30);
/// As for a page of text.
const MOST_BYTES: usize = 60_000;

/// One file can take hundreds of megabytes to decode, and a reply can ask for many.
const DECODED_AT_ONCE: usize = 2;
static DECODERS: Semaphore = Semaphore::const_new(DECODED_AT_ONCE);

pub const ALL: Range<usize> = 0..usize::MAX;

pub struct View {
    pub text: String,
    pub images: Vec<Image>,
    /// One line for the person.
    pub summary: String,
}

pub fn sendable(Picture { media_type, data, .. }: Picture) -> Image {
    Image { media_type, data }
}

pub async fn image(bytes: Vec<u8>) -> Result<View, String> {
    let picture = decode(move || Picture::from_bytes(&bytes)).await?;
    let summary = picture.description.clone();
    Ok(View { text: format!("An image: {summary}."), images: vec![sendable(picture)], summary })
}

pub async fn pdf(turn: &Turn, bytes: Vec<u8>, pages: Range<usize>) -> Result<View, String> {
    let request = pdf::Request { pages: pages.clone(), room: room(turn) };
    let _place = DECODERS.acquire().await;
    let reading = turn.services.ports.pdf.read(bytes, request);
    let excerpt = tokio::time::timeout(PDF_TIME_LIMIT, reading).await.map_err(|_| {
        format!("the PDF took over {} s. Fewer pages may work", PDF_TIME_LIMIT.as_secs())
    })??;
    let rest = format!("pages {}-{}", excerpt.parts.end + 1, excerpt.total.min(pages.end));
    Ok(View::of(excerpt, "A PDF", "page", pages.end, &rest))
}

/// Fails only if the file is no valid notebook.
pub async fn notebook(turn: &Turn, file: &File, cells: Range<usize>) -> Result<View, String> {
    let (text, room, end) = (file.version.text.clone(), room(turn), cells.end);
    let (language, (excerpt, shown)) = decode(move || {
        Notebook::parse(&text)
            .map(|notebook| (notebook.language.clone(), notebook.show(cells, room)))
    })
    .await?;
    turn.session.seen.read_cells(file, shown);
    let what = language.map_or("A notebook".into(), |name| format!("A notebook ({name})"));
    let rest = format!("offset {}", excerpt.parts.end + 1);
    let mut view = View::of(excerpt, &what, "cell", end, &rest);
    view.text += "\n(offset and limit count cells. Change cells with NotebookEdit.)";
    Ok(view)
}

async fn decode<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let place = DECODERS.acquire().await;
    // The work keeps its place, since a cancel does not stop it.
    off_thread(move || (work(), place).0).await
}

fn room(turn: &Turn) -> usize {
    (turn.largest_result() * 3 / 4).min(MOST_BYTES)
}

impl View {
    /// `rest` is the argument that reads on, if the excerpt stops short of `wanted_end`.
    fn of(excerpt: Excerpt, what: &str, part: &str, wanted_end: usize, rest: &str) -> Self {
        let Excerpt { text, pictures, parts, total } = excerpt;
        let all = count(total, part);
        let mut text = format!("{what} of {all}.\n{text}").trim_end().to_owned();
        if parts.end < total.min(wanted_end) {
            text += &format!("\n(Read on with {rest}.)");
        }
        let summary = if parts.len() == total { all } else { format!("{} of {all}", parts.len()) };
        Self { text, images: pictures.into_iter().map(sendable).collect(), summary }
    }
}
