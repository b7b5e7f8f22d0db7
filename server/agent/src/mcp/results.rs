//! A server's reply as the model gets it. What is too long, or is not text, goes to a file.

use std::sync::atomic::Ordering;

use tandem_media::MOST_PICTURES;
use tandem_media::picture::{Picture, is_image};
use tandem_model::{Image, without_keys};

use crate::conversation::digest::without_middle;
use crate::off_thread;
use crate::ports::mcp::{Part, Reply};
use crate::services::Services;
use crate::session::Session;
use crate::workspace::media::sendable;

/// As for a command's output.
const LONGEST_TEXT: usize = 30_000;

pub struct Shown {
    pub text: String,
    pub images: Vec<Image>,
}

impl Shown {
    /// `room` is in bytes.
    pub async fn of(services: &Services, session: &Session, reply: Reply, room: usize) -> Self {
        let store = async |extension: &str, bytes: Vec<u8>| {
            let number = session.commands_run.fetch_add(1, Ordering::Relaxed) + 1;
            let path = session.log.output_folder().join(format!("mcp-{number}.{extension}"));
            match services.ports.disk.write(&path, bytes).await {
                Ok(()) => format!("is in {}", path.display()),
                Err(error) => format!("could not be stored: {error}"),
            }
        };
        let (mut texts, mut images) = (Vec::new(), Vec::new());
        for part in reply.parts {
            let is_full = images.len() == MOST_PICTURES;
            let picture = match part {
                Part::Text(text) => {
                    texts.push(text);
                    continue;
                }
                Part::Image(_) if is_full => {
                    texts.push("[One more image, which was left out]".to_owned());
                    continue;
                }
                Part::Image(image) => off_thread(move || Picture::from_base64(&image.data)).await,
                // A large one, or one that the server gave the wrong type.
                Part::Binary { bytes, .. } if is_image(&bytes) && !is_full => {
                    off_thread(move || Picture::from_bytes(&bytes)).await
                }
                Part::Binary { media_type, bytes } => {
                    let (size, place) = (bytes.len(), store(extension(&media_type), bytes).await);
                    texts.push(format!("[Content of type {media_type}, {size} bytes, {place}]"));
                    continue;
                }
            };
            match picture {
                Ok(picture) => {
                    // The model may go on to click at a point in it.
                    texts.extend(picture.is_scaled.then(|| format!("[{}]", picture.description)));
                    images.push(sendable(picture));
                }
                Err(cause) => texts.push(format!("[An image that cannot be shown: {cause}]")),
            }
        }
        let (whole, room) = (without_keys(&texts.join("\n")).into_owned(), room.min(LONGEST_TEXT));
        if whole.len() <= room {
            return Self { text: whole, images };
        }
        let (size, place) = (whole.len(), store("txt", whole.clone().into_bytes()).await);
        let end = format!("\n[The middle is left out. The whole result, {size} bytes, {place}]");
        Self { text: without_middle(&whole, room.saturating_sub(2 * end.len())) + &end, images }
    }
}

fn extension(media_type: &str) -> &str {
    let kind = media_type.rsplit('/').next().unwrap_or_default();
    let is_plain = (1..=5).contains(&kind.len()) && kind.bytes().all(|b| b.is_ascii_alphanumeric());
    if is_plain { kind } else { "bin" }
}
