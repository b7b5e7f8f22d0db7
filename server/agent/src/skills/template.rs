//! A skill's body: prose, and the commands whose output goes between it.
//!
//! It is cut up before anything is filled in, so no argument and no output can become a command.

#[derive(Debug, PartialEq)]
pub struct Piece {
    pub text: String,
    pub is_command: bool,
}

/// A command is `` !`…` `` at the start of a word, or a block whose fence ends in `!`.
pub fn pieces(body: &str) -> Vec<Piece> {
    let (mut pieces, mut from) = (Vec::new(), 0);
    let mut add = |text: &str, is_command| pieces.push(Piece { text: text.into(), is_command });
    for (at, _) in body.match_indices('!') {
        let found = || inline(body, at).or_else(|| fenced(body, at));
        let found = (at >= from).then(found).flatten();
        if let Some((start, command, end)) = found.filter(|(start, ..)| *start >= from) {
            add(&body[from..start], false);
            add(command.trim(), true);
            from = end;
        }
    }
    add(&body[from..], false);
    pieces
}

/// Where it starts, the command, and where it ends.
type Found<'a> = Option<(usize, &'a str, usize)>;

fn inline(body: &str, mark: usize) -> Found<'_> {
    let starts_word = body[..mark].chars().next_back().is_none_or(char::is_whitespace);
    let (command, _) = body[mark..].strip_prefix("!`")?.split_once('`')?;
    (starts_word && !command.trim().is_empty() && !command.contains('\n')).then_some((
        mark,
        command,
        mark + command.len() + "!``".len(),
    ))
}

fn fenced(body: &str, mark: usize) -> Found<'_> {
    let start = body[..mark].strip_suffix("```")?.len();
    let below = body[mark + 1..].trim_start_matches(is_blank).strip_prefix('\n')?;
    starts_line(body, start).then_some(())?;
    let close = below.match_indices("```").map(|(at, _)| at).find(|at| starts_line(below, *at))?;
    Some((start, &below[..close], body.len() - below.len() + close + "```".len()))
}

fn starts_line(text: &str, at: usize) -> bool {
    text[..at].trim_end_matches(is_blank).chars().next_back().is_none_or(|c| c == '\n')
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() && c != '\n'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_told_from_prose() {
        let show = |body| {
            let mark = |Piece { text, is_command }| match is_command {
                true => format!("<{text}>"),
                false => text,
            };
            pieces(body).into_iter().map(mark).collect::<String>()
        };
        assert_eq!(show("!`a` é !`b ! c`."), "<a> é <b ! c>.");
        assert_eq!(show("x\n  ```!\n  a\n  ! b\n  ```\ny"), "x\n  <a\n  ! b>\ny");
        for prose in
            ["`panic!` and `x`", "!", "!`", "!``", "!`a\nb`", "```!\nopen", "```sh\n!\n```"]
        {
            assert_eq!(show(prose), prose);
        }
    }

    /// Every skill of a folder is read before it is trusted.
    #[test]
    fn many_false_fences_are_passed_over_in_good_time() {
        for body in ["a```!\n".repeat(100_000), format!("```!\nx{}", "```".repeat(300_000))] {
            assert_eq!(pieces(&body).len(), 1);
        }
    }
}
