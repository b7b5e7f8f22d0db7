//! Whether a script for `sed`, `awk`, `jq` or `printf` does nothing but print its input.

/// Knows addresses, `s`, `y`, and the commands that take no argument.
pub fn sed_only_prints(script: &str) -> bool {
    sed(script).is_some()
}

fn sed(mut rest: &str) -> Option<()> {
    loop {
        rest = rest.trim_start_matches(|c: char| {
            c.is_ascii_digit() || " \t\n;,$!+~{}pdqQ=nNPDgGhHxl".contains(c)
        });
        let mut chars = rest.chars();
        rest = match chars.next() {
            None => return Some(()),
            Some('/') => after_field(chars.as_str(), '/', true)?.trim_start_matches('I'),
            Some(command @ ('s' | 'y')) => {
                let delimiter = chars.next().filter(|c| "/|#,:@!_".contains(*c))?;
                let replacement = after_field(chars.as_str(), delimiter, command == 's')?;
                let flags = after_field(replacement, delimiter, false)?;
                flags.trim_start_matches(|c: char| c.is_ascii_digit() || "gpIi".contains(c))
            }
            _ => return None,
        };
    }
}

/// Versions of sed disagree on whether a delimiter counts inside brackets, so none is accepted.
fn after_field(text: &str, delimiter: char, is_regex: bool) -> Option<&str> {
    let mut chars = text.chars();
    loop {
        match chars.next()? {
            c if c == delimiter => return Some(chars.as_str()),
            '\n' => return None,
            '\\' => _ = chars.next(),
            '[' if is_regex => {
                let inside = chars.as_str();
                let mut rest = inside.strip_prefix('^').unwrap_or(inside);
                rest = rest.strip_prefix(']').unwrap_or(rest);
                while !rest.starts_with(']') {
                    rest = match rest.strip_prefix("[:") {
                        Some(class) => {
                            class.trim_start_matches(char::is_alphabetic).strip_prefix(":]")?
                        }
                        None if rest.starts_with("[.")
                            || rest.starts_with("[=")
                            || rest.starts_with("\\]") =>
                        {
                            return None;
                        }
                        None => {
                            &rest[rest.chars().next().filter(|c| *c != delimiter)?.len_utf8()..]
                        }
                    };
                }
                if inside[..inside.len() - rest.len()].contains(delimiter) {
                    return None;
                }
                chars = rest.chars();
            }
            _ => {}
        }
    }
}

pub fn awk_only_prints(script: &str) -> bool {
    // A `>` redirects only after `print`.
    let printing = script.split_once("print").map_or("", |(_, rest)| rest);
    !["system", "getline", "ENVIRON", "SYMTAB", "PROCINFO", "@", "\\\n", "\\\r"]
        .iter()
        .any(|word| script.contains(word))
        && !script.replace("||", "").contains('|')
        && !printing.replace(">=", "").contains('>')
}

pub fn jq_only_prints(script: &str) -> bool {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    ["env", "ENV", "import", "include", "modulemeta"]
        .iter()
        .flat_map(|word| script.match_indices(word))
        .all(|(at, word)| {
            let (before, after) = (&script[..at], &script[at + word.len()..]);
            before.ends_with(|c: char| c == '.' || c == '_' || c.is_ascii_alphabetic())
                || after.starts_with(is_word)
        })
}

/// `-v` and `%n` set a variable.
pub fn printf_only_prints(format: &str) -> bool {
    let conversion =
        |spec: &str| spec.chars().find(|c| c.is_ascii_alphabetic() && !"hjlLtz".contains(*c));
    !format.starts_with("-v")
        && format != "--"
        && !format
            .split('%')
            .skip(1)
            .any(|spec| conversion(spec) == Some('n') && !spec.starts_with('\\'))
}
