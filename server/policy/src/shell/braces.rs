//! `{a,b}` and `{1..3}`, in a pattern where a backslash quotes the next character.

const MOST: usize = 512;
const LONGEST: usize = 2048;

/// `None` if there are too many results, or bash might read the braces another way.
pub fn expand(pattern: &str) -> Option<Vec<String>> {
    if pattern.len() > LONGEST {
        return None;
    }
    let (mut done, mut waiting) = (Vec::new(), vec![pattern.to_string()]);
    while let Some(next) = waiting.pop() {
        match first_group(&next) {
            Some((before, members, after)) => {
                waiting
                    .extend(members.iter().rev().map(|member| format!("{before}{member}{after}")));
            }
            None if next != pattern && (next.is_empty() || next.starts_with('~')) => return None,
            None if may_still_expand(&next) => return None,
            None => done.push(next),
        }
        if done.len() + waiting.len() > MOST {
            return None;
        }
    }
    Some(done)
}

fn bare(pattern: &str) -> impl Iterator<Item = (usize, char)> {
    let mut is_quoted = false;
    pattern.char_indices().filter(move |(_, c)| {
        let was_quoted = is_quoted;
        is_quoted = !was_quoted && *c == '\\';
        !was_quoted && !is_quoted
    })
}

/// The text before the first brace, the members of its group, and the text after.
fn first_group(pattern: &str) -> Option<(&str, Vec<String>, &str)> {
    let mut chars = bare(pattern);
    let (open, _) = chars.find(|(_, c)| *c == '{')?;
    let (mut members, mut start, mut depth) = (Vec::new(), open + 1, 0);
    for (at, c) in chars {
        if depth == 0 && matches!(c, ',' | '}') {
            members.push(pattern[start..at].to_string());
            start = at + 1;
        }
        depth += i32::from(c == '{') - i32::from(c == '}');
        if depth < 0 {
            let members = if let [only] = &members[..] { sequence(only)? } else { members };
            return Some((&pattern[..open], members, &pattern[start..]));
        }
    }
    None
}

fn sequence(text: &str) -> Option<Vec<String>> {
    let number = |text: &str| text.parse::<u32>().ok().filter(|number| number.to_string() == text);
    let (first, last) = text.split_once("..")?;
    let numbers = number(first)?..=number(last)?;
    (!numbers.is_empty()).then(|| numbers.take(MOST + 1).map(|number| number.to_string()).collect())
}

fn may_still_expand(pattern: &str) -> bool {
    let bare: String = bare(pattern).map(|(_, c)| c).collect();
    let inside = bare.split_once('{').and_then(|(_, rest)| rest.rsplit_once('}'));
    inside.is_some_and(|(inside, _)| inside.contains(',') || inside.contains(".."))
}
