//! Limits and prices by model name. The catalogue is text with a model a line, and only the line
//! that is asked for is parsed, so its size costs nothing at the start.

mod import;

pub use import::{SOURCE, import};

use crate::{Price, Profile};

const BUNDLED: [&str; 2] = [include_str!("snapshot.txt"), include_str!("additions.txt")];
/// Clouds and gateways serve these makers' models at about the makers' prices.
const MAKERS: [&str; 4] = ["anthropic", "openai", "gemini", "deepseek"];

#[derive(Debug, Default)]
pub struct Catalog {
    /// What [`import`] last gave. It outranks the bundled lines.
    pub refreshed: String,
}

impl Catalog {
    /// `name` is `PROVIDER/ID`.
    pub fn profile(&self, name: &str) -> Option<Profile> {
        let id = makers_id(name);
        let at_makers = || MAKERS.iter().find_map(|maker| self.find(&format!("{maker}/{id}")));
        self.find(name).or_else(at_makers)
    }

    /// A name may come more than once.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.lines().filter_map(|line| line.split(' ').next())
    }

    fn find(&self, name: &str) -> Option<Profile> {
        self.lines().find_map(|line| parse(line.strip_prefix(name)?.strip_prefix(' ')?))
    }

    fn lines(&self) -> impl Iterator<Item = &str> {
        let texts = [self.refreshed.as_str()].into_iter().chain(BUNDLED);
        texts.flat_map(str::lines).filter(|line| !line.is_empty() && !line.starts_with('#'))
    }
}

/// Undoes the spellings of Bedrock, Vertex and OpenRouter.
fn makers_id(name: &str) -> String {
    let id = name.rsplit('/').next().unwrap_or(name);
    let id = id.trim_start_matches("anthropic.").trim_start_matches("openai.");
    if id.starts_with("claude-") { id.replace(['.', '@'], "-") } else { id.to_owned() }
}

/// Takes what follows the name: see the head of `snapshot.txt`.
fn parse(line: &str) -> Option<Profile> {
    let mut fields = line.split(' ');
    let (window, output) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
    let traits: Vec<_> = fields.next()?.split(',').collect();
    let numbers: Vec<f64> = fields.map(|field| field.parse().ok()).collect::<Option<_>>()?;
    let long_prompt = match numbers[..] {
        [_, _, _, from, input, output] => Some((from as u64, input, output)),
        _ => None,
    };
    let price = match numbers[..] {
        [input, cache_read, output, ..] => Some(Price { input, cache_read, output, long_prompt }),
        _ => None,
    };
    let profile = Profile {
        sees_images: traits.contains(&"images"),
        reasons: traits.contains(&"reasons"),
        efforts: traits.iter().filter_map(|name| name.parse().ok()).collect(),
        price,
        ..Profile::CAUTIOUS
    };
    Some(profile.with_output_limit(output).with_window(window))
}
