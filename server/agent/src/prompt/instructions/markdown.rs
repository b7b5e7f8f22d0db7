//! Comments and `@` imports in Markdown. Inside code, neither is one.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

/// And without spaces at the ends of lines, so that copies of a text are equal.
pub fn without_comments(text: &str) -> String {
    let text = &text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    let (mut kept, mut from) = (String::new(), 0);
    for start in outside_code(text, "<!--") {
        if start < from {
            continue;
        }
        let Some(length) = text[start..].find("-->") else { break };
        kept.push_str(&text[from..start]);
        from = start + length + "-->".len();
        // A comment on lines of its own leaves no gap.
        if (kept.is_empty() || kept.ends_with('\n')) && text[from..].starts_with('\n') {
            from += 1;
        }
    }
    (kept + &text[from..]).trim_end().trim_start_matches('\n').to_owned()
}

pub fn imports(text: &str) -> Vec<String> {
    let is_inside_word = |c: char| c.is_ascii_alphanumeric() || "/\\.@".contains(c);
    let starts = outside_code(text, "@").filter(|at| !text[..*at].ends_with(is_inside_word));
    starts.map(|at| path(&text[at + 1..])).filter(|path| !path.is_empty()).collect()
}

/// The path at the start of `text`. One with spaces is in quotes, or has them escaped.
fn path(text: &str) -> String {
    const LONGEST: usize = 1024;
    let line = text[..text.floor_char_boundary(LONGEST)].lines().next().unwrap_or_default();
    if let Some((quoted, _)) = line.strip_prefix('"').and_then(|rest| rest.split_once('"')) {
        return quoted.to_owned();
    }
    let mut is_escaped = false;
    let ends = |c: char| {
        let is_space = c.is_whitespace() && !is_escaped;
        is_escaped = c == '\\';
        is_space || "#|<]，。；：、！？（）".contains(c)
    };
    let word = line.split(ends).next().unwrap_or_default();
    word.trim_end_matches(|c| ".,;:!?)*_\"'”’".contains(c)).replace("\\ ", " ")
}

fn outside_code<'a>(text: &'a str, mark: &'a str) -> impl Iterator<Item = usize> {
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let code: Vec<Range<usize>> = match text.contains(mark) {
        true => {
            Parser::new(text).into_offset_iter().filter(|e| is_code(&e.0)).map(|e| e.1).collect()
        }
        false => Vec::new(),
    };
    text.match_indices(mark).map(|(at, _)| at).filter(move |at| {
        code.get(code.partition_point(|range| range.end <= *at)).is_none_or(|next| *at < next.start)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_imports_in_prose_only() {
        let text = "See @a.md, (@b/c.md) and **@d.md#top**.\n- @\"e f.md\" or @g\\ h.md\n\n\
            参见@文档.md。Mail me@host.md, `@no.md`\n\n```\n@no.md\n```\n\n    @no.md\n\n~~~\n@no.md";
        assert_eq!(imports(text), ["a.md", "b/c.md", "d.md", "e f.md", "g h.md", "文档.md"]);
    }

    #[test]
    fn strips_comments_but_not_from_code() {
        let text =
            "<!-- a\n\n<!-- b --> \nOne<!-- c --> `<!-- d -->`\n```\n<!-- e -->\n```\n<!-- open";
        assert_eq!(without_comments(text), "One `<!-- d -->`\n```\n<!-- e -->\n```\n<!-- open");
    }
}
