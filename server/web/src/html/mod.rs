//! HTML to Markdown.

mod bounded;
mod table;

use htmd::HtmlToMarkdown;
use htmd::options::{BrStyle, BulletListMarker, Options};
use tandem_agent::ports::web::Page;
use url::Url;

const UNSEEN: [&str; 8] =
    ["script", "style", "template", "svg", "iframe", "noembed", "noframes", "canvas"];

/// Links are made absolute, from `url` or the page's own `<base>`.
pub fn to_markdown(html: &str, url: Url) -> Page {
    let (document, is_cut) = bounded::parse(html, url);
    let options = Options {
        br_style: BrStyle::Backslash,
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        bare_pre_as_code_block: true,
        ..Options::default()
    };
    let converter = HtmlToMarkdown::builder().options(options).skip_tags(UNSEEN.into());
    let converter = converter.add_handler(vec!["table"], table::convert).build();
    let text = converter.convert(&document).expect("only a limit of depth fails, and none is set");
    Page { text, is_cut }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(html: &str) -> Page {
        to_markdown(html, "https://example.com/guide/start.html".parse().unwrap())
    }

    #[test]
    fn what_a_reader_sees_is_kept_and_links_are_absolute() {
        let html = r#"<title>Guide</title><style>p {}</style><script>go("<p>")</script>
            <h1>Caf&eacute;</h1><p><a href="../api?a=1#x" title=API>API</a> <img alt="Logo" src="/l.png">
            <a href="javascript:go()">Go</a> <a href=#top>Up</a><img src="data:image/png;base64,AAAA"></p>
            <noscript><p>No scripts</p></noscript><ul><li>one<li>two</ul>
            <pre><code class="language-rust">a &lt; b</code></pre>"#;
        let expected = "Guide\n\n# Café\n\n[API](https://example.com/api?a=1#x) \
            ![Logo](https://example.com/l.png) Go Up\n\nNo scripts\n\n- one\n- two\n\n\
            ```rust\na < b\n```";
        assert_eq!(page(html).text, expected);
        let based = page(r#"<base href="/v2/"><a href="a">A</a>"#);
        assert_eq!(based.text, "[A](https://example.com/v2/a)");
    }

    #[test]
    fn a_table_keeps_every_cell() {
        let html = "<table><caption>Sizes<thead><tr><td><th>Bits<tr><th>Type<th>a|b\
            <tbody><tr><th>u8<td>8<tr><td>code<td><pre>a\n b</pre></table>";
        let expected = "Sizes\n\n|  | Bits |\n| - | - |\n| Type | a\\|b |\n| u8 | 8 |\n\n\
            code\n\n```\na\n b\n```";
        assert_eq!(page(html).text, expected);
    }

    #[test]
    fn deep_nesting_is_flattened_and_loses_no_text() {
        for tag in ["<div>", "<blockquote>", "<ul><li>", "<table><tr><td>", "<b><span>"] {
            let Page { text, is_cut } = page(&(tag.repeat(5_000) + "<script>no</script>bottom"));
            assert!(text.contains("bottom") && !text.contains("no") && !is_cut, "{tag}");
        }
    }

    #[test]
    fn a_page_that_multiplies_itself_is_cut() {
        let long = "x".repeat(20_000);
        let unclosed: String = (0..100).map(|n| format!("<b class={n}>")).collect();
        for (start, repeated) in [
            (format!("<p>{unclosed}"), "<p>x"),
            (format!("<p><a href={long}>"), "<p>x"),
            (format!("<base href=/{long}/>"), "<a href=a>x</a>"),
            ("<blockquote>".repeat(200) + "<pre>", "x\n"),
        ] {
            let html = start + &repeated.repeat(10_000);
            let Page { text, is_cut } = page(&html);
            assert!(is_cut && text.len() < html.len() * 200, "{repeated}: {}", text.len());
        }
    }
}
