//! Fills in `$ARGUMENTS`, `$0`, `$name` and `${VARIABLE}`. In a command, a value stays text.

use super::Variables;
use super::template::Piece;

/// After one of these, quotes may not mean what they seem to.
const INTRICATE: [&str; 9] = ["<<", "`", "#", "$(", "${", "$'", "$[", "((", "[["];

pub struct Arguments<'a> {
    typed: &'a str,
    words: Vec<String>,
    names: &'a [String],
    variables: &'a Variables,
    is_used: bool,
}

/// What a placeholder stands for.
struct Value {
    text: String,
    /// Outside quotes, in a command.
    words: Vec<String>,
}

impl<'a> Arguments<'a> {
    pub fn new(typed: &'a str, names: &'a [String], variables: &'a Variables) -> Self {
        Self { typed: typed.trim(), words: words(typed), names, variables, is_used: false }
    }

    /// Arguments that nothing asks for go at the end.
    pub fn fill(mut self, body: &[Piece]) -> Result<Vec<Piece>, String> {
        let mut filled = body.iter().map(|p| self.piece(p)).collect::<Result<Vec<_>, _>>()?;
        if !self.is_used && !self.typed.is_empty() {
            filled
                .push(Piece { text: format!("\n\nARGUMENTS: {}", self.typed), is_command: false });
        }
        Ok(filled)
    }

    fn piece(&mut self, piece: &Piece) -> Result<Piece, String> {
        // `written` is the author's part of `text`.
        let (mut text, mut written, mut rest) = (String::new(), String::new(), &*piece.text);
        while let Some((before, after)) = rest.split_once('$') {
            text += before;
            written += before;
            rest = after;
            let is_escaped = before.chars().rev().take_while(|c| *c == '\\').count() % 2 == 1;
            match self.placeholder(after) {
                Some((value, length)) if !is_escaped => {
                    self.is_used |= !after.starts_with('{');
                    text += &if piece.is_command { quoted(&value, &written)? } else { value.text };
                    rest = &after[length..];
                }
                known => {
                    let is_placeholder = known.is_some() || after.starts_with(char::is_numeric);
                    // Outside single quotes, the shell takes the backslash away itself.
                    let would_stay = !piece.is_command || open_quote(&written) == Some('\'');
                    if is_escaped && is_placeholder && would_stay {
                        text.pop();
                    }
                    text.push('$');
                    written.push('$');
                }
            }
        }
        Ok(Piece { text: text + rest, is_command: piece.is_command })
    }

    /// What follows a `$`, with its length. A number with no argument is no placeholder.
    fn placeholder(&self, text: &str) -> Option<(Value, usize)> {
        let one = |text: &String| Value { text: text.clone(), words: vec![text.clone()] };
        let numbered = |digits: &str| self.words.get(digits.parse::<usize>().ok()?).map(one);
        if let Some(inner) = text.strip_prefix('{') {
            let (name, _) = inner.split_once('}')?;
            let (_, value) = self.variables.iter().find(|(own, _)| own == name)?;
            return Some((one(value), name.len() + "{}".len()));
        }
        let indexed = text.strip_prefix("ARGUMENTS[").and_then(|rest| rest.split_once(']'));
        if let Some((digits, _)) = indexed {
            return Some((numbered(digits)?, digits.len() + "ARGUMENTS[]".len()));
        }
        let ends_name = |c: char| !c.is_ascii_alphanumeric() && c != '_';
        let name = text.split(ends_name).next()?;
        if name == "ARGUMENTS" {
            return Some((
                Value { text: self.typed.into(), words: self.words.clone() },
                name.len(),
            ));
        }
        // A declared name may hold a dash.
        let is_named = |own: &&String| {
            text.strip_prefix(*own).is_some_and(|rest| rest.chars().next().is_none_or(ends_name))
        };
        let named = self.names.iter().enumerate().filter(|(_, own)| is_named(own));
        match named.max_by_key(|(_, own)| own.len()) {
            Some((at, own)) => {
                let nothing = Value { text: String::new(), words: Vec::new() };
                Some((self.words.get(at).map_or(nothing, one), own.len()))
            }
            None => Some((numbered(name)?, name.len())),
        }
    }
}

/// Quotes group words only at a word's start, since people write `don't`.
fn words(typed: &str) -> Vec<String> {
    let (mut words, mut rest) = (Vec::new(), typed.trim());
    while !rest.is_empty() {
        let within = |quote: char| rest.strip_prefix(quote)?.split_once(quote);
        let plain = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        let (word, after) = ['"', '\''].into_iter().find_map(within).unwrap_or(plain);
        words.push(word.to_owned());
        rest = after.trim_start();
    }
    words
}

/// So that bash takes it as it is, after the text `before`.
fn quoted(value: &Value, before: &str) -> Result<String, String> {
    let is_plain = |word: &str| {
        !word.starts_with('~')
            && word.chars().all(|c| c.is_alphanumeric() || "_-./:@%+,~^".contains(c))
    };
    if before.ends_with('$') || INTRICATE.iter().any(|mark| before.contains(mark)) {
        let text = &value.text;
        return text.split(' ').all(is_plain).then(|| text.clone()).ok_or_else(|| {
            format!("{text} cannot be quoted safely after `{before}`. Use only plain words there.")
        });
    }
    let in_single = |text: &str| text.replace('\'', r"'\''");
    Ok(match open_quote(before) {
        Some('\'') => in_single(&value.text),
        Some(_) => ['\\', '"', '$', '`']
            .iter()
            .fold(value.text.clone(), |text, c| text.replace(*c, &format!("\\{c}"))),
        None => {
            let word = |word: &String| match is_plain(word) && !word.is_empty() {
                true => word.clone(),
                false => format!("'{}'", in_single(word)),
            };
            Vec::from_iter(value.words.iter().map(word)).join(" ")
        }
    })
}

fn open_quote(command: &str) -> Option<char> {
    let (mut open, mut rest) = (None, command.chars());
    while let Some(next) = rest.next() {
        match (open, next) {
            (Some(quote), _) if quote == next => open = None,
            (None | Some('"'), '\\') => _ = rest.next(),
            (None, '"' | '\'') => open = Some(next),
            _ => {}
        }
    }
    open
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(text: &str, is_command: bool, typed: &str) -> Result<String, String> {
        let (names, variables) = (["a".into(), "a-b".into()], vec![("DIR".into(), "/x y".into())]);
        let body = [Piece { text: text.into(), is_command }];
        let filled = Arguments::new(typed, &names, &variables).fill(&body)?;
        Ok(filled.into_iter().map(|piece| piece.text).collect())
    }

    #[test]
    fn prose_gets_each_value_once() {
        for (text, typed, expected) in [
            ("$0|$ARGUMENTS[1]|$ARGUMENTS", "'x y' don't", "x y|don't|'x y' don't"),
            ("$a $a-b $ab", "$1 two", "$1 two $ab"),
            (r"$5 \$0 $HOME ${DIR} ${NO} $", "é", "$5 $0 $HOME /x y ${NO} $\n\nARGUMENTS: é"),
            ("[$a$ARGUMENTS]", "", "[]"),
            (r"It costs \$1.50, or \$HOME", "", r"It costs $1.50, or \$HOME"),
        ] {
            assert_eq!(fill(text, false, typed).unwrap(), expected);
        }
    }

    #[test]
    fn a_command_gets_values_quoted_or_not_at_all() {
        assert_eq!(fill("ls $ARGUMENTS ${DIR}", true, "-l a;b").unwrap(), "ls -l 'a;b' '/x y'");
        assert_eq!(fill("ls $(ls $0)", true, "HEAD~1").unwrap(), "ls $(ls HEAD~1)");
        let escaped = fill(r#"echo "\$0" $0 | awk '{print \$0, \$2}'"#, true, "a");
        assert_eq!(escaped.unwrap(), r#"echo "\$0" a | awk '{print $0, $2}'"#);
        for command in ["cat <<E\n$0\nE", "echo \"$(ls $0)\"", "ls # $0", "ls $$0"] {
            assert!(fill(command, true, "a;b").is_err(), "{command}");
        }
    }
}
