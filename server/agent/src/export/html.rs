//! One page that runs and loads nothing, whatever a file, a command or the model has said.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::Format;
use super::entry::{Call, Entry};

const STYLE: &str = include_str!("page.css");

pub struct Html;

impl Format for Html {
    fn start(&self, title: &str, facts: &str) -> String {
        let (title, facts) = (escape(title), escape(facts));
        format!(
            r#"<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{STYLE}</style>
</head>
<body>
<header><h1>{title}</h1><p>{facts}</p></header>
<main>
"#
        )
    }

    fn entry(&self, entry: &Entry) -> String {
        match entry {
            Entry::Prompt { text, attached } => {
                let with = match attached.join(", ") {
                    none if none.is_empty() => none,
                    labels => format!("<small>With {}</small>", escape(&labels)),
                };
                let text = escape(text);
                format!("<h2 class=who>You</h2>\n<div class=prompt>{text}{with}</div>\n")
            }
            Entry::Agent => "<h2 class=who>Agent</h2>\n".to_owned(),
            Entry::Reply(text) => format!("<div class=reply>{}</div>\n", prose(text)),
            Entry::Thinking(text) => format!(
                "<details class=thinking><summary>Thinking</summary><div>{}</div></details>\n",
                escape(text)
            ),
            Entry::Call(call) => tool_call(call),
            Entry::Remark(text) => format!("<p class=remark>{}</p>\n", escape(text)),
        }
    }

    fn end(&self) -> &'static str {
        "</main>\n</body>\n</html>\n"
    }
}

fn tool_call(call: &Call) -> String {
    let (class, mark) = if call.ok { ("ok", '✓') } else { ("failed", '✗') };
    let diff = call.diff.as_deref().map(|diff| diff.lines().map(diff_line).collect::<String>());
    let output = Some(escape(call.output.trim_end())).filter(|output| !output.is_empty());
    let parts = [call.input.as_deref().map(escape), diff, output].into_iter().flatten();
    format!(
        "<details class=call{}><summary><span class={class}>{mark}</span> <b>{}</b> \
         <code>{}</code> <small>{}</small></summary>{}</details>\n",
        if call.diff.is_some() { " open" } else { "" },
        escape(&call.name),
        escape(&call.title),
        escape(&call.summary),
        parts.map(|part| format!("<pre>\n{part}</pre>")).collect::<String>()
    )
}

fn diff_line(line: &str) -> String {
    let tag = match line.as_bytes() {
        [b'@', ..] | [b'-', b'-', b'-', b' ', ..] | [b'+', b'+', b'+', b' ', ..] => "small",
        [b'+', ..] => "ins",
        [b'-', ..] => "del",
        _ => "span",
    };
    format!("<{tag}>{}\n</{tag}>", escape(line))
}

/// Markdown, in which HTML is shown as text, and so is the address of an image or of a link that
/// does not lead to the web.
fn prose(text: &str) -> String {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let is_web = |url: &str| url.starts_with("https://") || url.starts_with("http://");
    let mut endings = Vec::new();
    let events = Parser::new_ext(text, options).filter_map(|event| match event {
        Event::Html(html) | Event::InlineHtml(html) => Some(Event::Text(html)),
        Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))),
        Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::CodeBlock)),
        Event::Start(Tag::Link { ref dest_url, .. }) if is_web(dest_url) => {
            endings.push(Event::End(TagEnd::Link));
            Some(event)
        }
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            endings.push(Event::Text(format!(" ({dest_url})").into()));
            None
        }
        Event::End(TagEnd::Link | TagEnd::Image) => endings.pop(),
        event => Some(event),
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

/// For the content of an element. No outside text goes into an attribute.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
