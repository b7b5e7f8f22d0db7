//! A prompt's content blocks as the agent's prompt.

use std::ops::Range;
use std::path::PathBuf;

use agent_client_protocol::v1::schema::{ContentBlock, EmbeddedResourceResource as Resource};
use tandem_agent::workspace::{Habits, Workspace};
use tandem_agent::{Attachment, Prompt, count, reference};
use tandem_model::Image;
use tandem_text::Unit;
use url::Url;

use super::client::Client;

const SCRATCH: &str = "embedded";

pub fn convert(
    blocks: Vec<ContentBlock>,
    client: &Client,
    workspace: &Workspace,
) -> Result<Prompt, String> {
    let mut prompt = Prompt::default();
    for block in blocks {
        // A resource is named where it stood in the sentence.
        let words = match block {
            ContentBlock::Text(block) => block.text,
            ContentBlock::Image(block) => add_image(&mut prompt, block.mime_type, block.data)?,
            ContentBlock::ResourceLink(link) => match place(&link.uri, workspace) {
                Some((path, lines)) => reference(&workspace.label(&path), lines),
                None => link.uri,
            },
            ContentBlock::Resource(embedded) => match embedded.resource {
                Resource::TextResourceContents(text) => {
                    add_text(&mut prompt, text.uri, &text.text, client, workspace)
                }
                Resource::BlobResourceContents(blob) => {
                    add_image(&mut prompt, blob.mime_type.unwrap_or_default(), blob.blob)
                        .map_err(|cause| format!("{}: {cause}", blob.uri))?
                }
                _ => return Err("This kind of resource is not supported.".into()),
            },
            _ => return Err("A prompt can hold text, images and resources, but no audio.".into()),
        };
        let is_in_word = |end: Option<char>| end.is_some_and(|c| !c.is_whitespace());
        if is_in_word(prompt.text.chars().next_back()) && is_in_word(words.chars().next()) {
            prompt.text.push(' ');
        }
        prompt.text += &words;
    }
    prompt.check_size()?;
    match (prompt.text.trim(), prompt.images.len()) {
        ("", 0) => Err("The prompt is empty.".into()),
        // Providers refuse a blank text, and the conversation needs a title.
        ("", images) => Ok(Prompt { text: format!("({})", count(images, "image")), ..prompt }),
        _ => Ok(prompt),
    }
}

fn add_image(prompt: &mut Prompt, media_type: String, data: String) -> Result<String, String> {
    let image = Image { media_type, data };
    image.check()?;
    prompt.images.push(image);
    Ok(String::new())
}

/// A file goes as an attachment, so that deny rules and size limits hold and it counts as read.
fn add_text(
    prompt: &mut Prompt,
    uri: String,
    text: &str,
    client: &Client,
    workspace: &Workspace,
) -> String {
    let attachment = match place(&uri, workspace) {
        Some((path, None)) if !path.is_dir() => {
            let habits = Habits { unit: Unit::Utf8, stray_cr_is_text: true };
            workspace.buffers.open_scratch(SCRATCH, 0, text, habits);
            let buffer = workspace.buffers.get(SCRATCH);
            workspace.buffers.close(SCRATCH);
            Attachment { path, lines: None, buffer }
        }
        // The same lines, as part of the text that the client has for the whole file.
        Some((path, lines)) if client.abilities.fs.read_text_file && path.is_file() => {
            Attachment { path, lines, buffer: None }
        }
        _ => {
            prompt.notes.push(format!("The person attached {uri}:\n{text}"));
            return uri;
        }
    };
    let label = workspace.label(&attachment.path);
    prompt.attached.push(attachment);
    label
}

/// The file of a `file:` URI, and the lines of a fragment such as `#L3`, `#L3:9` or `#L3-L9`.
fn place(uri: &str, workspace: &Workspace) -> Option<(PathBuf, Option<Range<usize>>)> {
    let url = Url::parse(uri).ok().filter(|url| url.scheme() == "file")?;
    let lines = |fragment: &str| {
        let (first, last) = fragment.split_once([':', '-']).unwrap_or((fragment, fragment));
        let number = |text: &str| text.trim_start_matches('L').parse::<usize>().ok();
        let (first, last) = number(first).zip(number(last))?;
        Some(first.min(last).saturating_sub(1)..first.max(last))
    };
    Some((workspace.resolve(url.to_file_path().ok()?).ok()?, url.fragment().and_then(lines)))
}
