//! Each target takes any bytes, and panics if a parser does or breaks one of its promises.
//! Nothing that the fuzzer makes is ever run as a command.

mod log;
mod machine;
mod markdown;
mod mutation;
mod policy;
mod streams;
mod text;

use tandem_model::wire::Protocol;

pub use mutation::mutate;

pub type Target = fn(&[u8]);

/// Each has a file of the same name in `seeds`.
pub const TARGETS: [(&str, Target); 12] = [
    ("rules", |input| policy::rules(fields(&String::from_utf8_lossy(input)))),
    ("shell", |input| policy::shell(&String::from_utf8_lossy(input))),
    ("edits", |input| text::edits(fields(&String::from_utf8_lossy(input)))),
    ("encodings", text::encodings),
    ("log", log::replay),
    ("anthropic", |input| streams::assemble(Protocol::Anthropic, input)),
    ("responses", |input| streams::assemble(Protocol::Responses, input)),
    ("chat", |input| streams::assemble(Protocol::Chat, input)),
    ("gemini", |input| streams::assemble(Protocol::Gemini, input)),
    ("ollama", |input| streams::assemble(Protocol::Ollama, input)),
    ("markdown", |input| markdown::file(&String::from_utf8_lossy(input))),
    ("arguments", |input| markdown::arguments(fields(&String::from_utf8_lossy(input)))),
];

/// The parts of an input between `¦` signs.
fn fields<const N: usize>(input: &str) -> [&str; N] {
    let mut parts = input.split('¦');
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}
