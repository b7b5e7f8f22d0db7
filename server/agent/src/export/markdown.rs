//! Markdown in which no entry can spill into the next, or bring HTML with it.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};
use tandem_text::fenced;

use super::Format;
use super::entry::{Call, Entry};

pub struct Markdown;

impl Format for Markdown {
    fn start(&self, title: &str, facts: &str) -> String {
        format!("# {}\n\n{}\n", literal(title), literal(facts))
    }

    fn entry(&self, entry: &Entry) -> String {
        let text = match entry {
            Entry::Prompt { text, attached } if attached.is_empty() => {
                format!("## You\n\n{}", prose(text))
            }
            Entry::Prompt { text, attached } => {
                format!("## You\n\n{}\n\n(With {})", prose(text), literal(&attached.join(", ")))
            }
            Entry::Agent => "## Agent".to_owned(),
            Entry::Reply(text) => prose(text),
            Entry::Thinking(text) => quote(&format!("*Thinking*\n\n{}", prose(text))),
            Entry::Call(call) => tool_call(call),
            Entry::Remark(text) => quote(&literal(text)),
        };
        format!("\n{text}\n")
    }

    fn end(&self) -> &'static str {
        ""
    }
}

fn tool_call(call: &Call) -> String {
    let mark = if call.ok { '✓' } else { '✗' };
    let about = literal(format!("{} · {}", call.title, call.summary).trim_start());
    let mut parts = vec![format!("{mark} **{}** {about}", literal(&call.name))];
    parts.extend(call.input.as_deref().map(|input| fenced("", input)));
    parts.extend(call.diff.as_deref().map(|diff| fenced("diff", diff)));
    parts.extend((!call.output.trim().is_empty()).then(|| fenced("text", &call.output)));
    parts.join("\n\n")
}

/// Text that is Markdown already, with its HTML escaped and its last code block closed.
fn prose(text: &str) -> String {
    const NEXT: &str = "\n\nnext";
    let mut text = text.to_owned() + NEXT;
    // The end of an HTML block can bring more HTML to light, but each round escapes some. What is
    // code to one renderer can be HTML to another, where a table's cell ends inside it.
    loop {
        let escaped =
            [Options::empty(), Options::ENABLE_TABLES].into_iter().fold(text.clone(), without_html);
        if escaped.len() <= text.len() {
            break;
        }
        text = escaped;
    }
    // The top two levels say who is speaking.
    let is_top = |event: &Event| matches!(event, Event::Start(Tag::Heading { level, .. }) if *level <= HeadingLevel::H2);
    let tops: Vec<_> = Parser::new(&text)
        .into_offset_iter()
        .filter(|(event, _)| is_top(event))
        .map(|(_, at)| at.start)
        .collect();
    for at in tops.into_iter().rev() {
        if text[at..].starts_with('#') {
            text.insert_str(at, "##");
        }
    }
    let open = Parser::new(&text).into_offset_iter().find_map(|(event, at)| {
        let block = text[at.clone()].trim_start();
        (matches!(event, Event::Start(Tag::CodeBlock(_))) && at.end == text.len())
            .then(|| block.chars().take_while(|c| block.starts_with(*c)).collect::<String>())
    });
    text.truncate(text.len() - NEXT.len());
    text + &open.map(|fence| format!("\n{fence}")).unwrap_or_default()
}

fn without_html(text: String, options: Options) -> String {
    let is_html = |event: &Event| matches!(event, Event::Html(_) | Event::InlineHtml(_));
    let (mut escaped, mut done) = (String::new(), 0);
    for (_, at) in
        Parser::new_ext(&text, options).into_offset_iter().filter(|(event, _)| is_html(event))
    {
        escaped += text.get(done..at.start).unwrap_or_default();
        escaped += &text[at.clone()].replace('<', "&lt;");
        done = at.end;
    }
    escaped + &text[done..]
}

fn quote(text: &str) -> String {
    text.lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n")
}

fn literal(text: &str) -> String {
    let escaped = |c| r"\`*_[]<&~".contains(c).then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escaped).collect()
}
