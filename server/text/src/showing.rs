//! Text from outside, made safe to show.

/// In columns. Code is seldom indented or aligned further.
const WIDEST_GAP: usize = 64;
/// As many as the context of a diff can hold.
const MOST_BLANK_LINES: usize = 6;

/// `text` with the characters that could drive a terminal or reorder what is shown spelled out.
pub fn printable(text: &str) -> String {
    spelled_out(&crate::with_line_feeds(text), |c, _| drives_display(c))
}

/// For what the person is to agree to. Besides what [`printable`] does, it spells out characters
/// that take no room or pass for a space, and counts blank space that would push text out of sight.
pub fn revealed(text: &str) -> String {
    // Emoji and several scripts need these after a letter of their own.
    let joins = |c, before: char| {
        matches!(c, '\u{200c}' | '\u{200d}' | '\u{fe0e}' | '\u{fe0f}') && !before.is_ascii()
    };
    let text =
        spelled_out(text, |c, before| drives_display(c) || (is_unseen(c) && !joins(c, before)));
    let lines: Vec<_> = text.split('\n').collect();
    let shown = |run: &[&str]| match run.len() {
        count if count > MOST_BLANK_LINES => format!("[{count} blank lines]"),
        _ => Vec::from_iter(run.iter().map(|line| without_gaps(line))).join("\n"),
    };
    let runs = lines.chunk_by(|a, b| a.trim().is_empty() && b.trim().is_empty());
    Vec::from_iter(runs.map(shown)).join("\n")
}

pub fn drives_display(c: char) -> bool {
    matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || (c.is_control() && c != '\n' && c != '\t')
}

/// Unicode's default ignorable code points, its other spaces, and the empty Braille cell.
fn is_unseen(c: char) -> bool {
    (c.is_whitespace() && !c.is_ascii())
        || matches!(u32::from(c),
            0xad | 0x34f | 0x61c | 0x115f | 0x1160 | 0x17b4 | 0x17b5 | 0x180b..=0x180f
            | 0x200b..=0x200f | 0x2060..=0x206f | 0x2800 | 0x3164 | 0xfe00..=0xfe0f | 0xfeff
            | 0xffa0 | 0xfff0..=0xfffb | 0x1bca0..=0x1bca3 | 0x1d173..=0x1d17a | 0xe0000..=0xe0fff)
}

/// The test gets each character and the one that is shown before it.
fn spelled_out(text: &str, is_spelled: impl Fn(char, char) -> bool) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_spelled(c, shown.chars().next_back().unwrap_or(' ')) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

fn without_gaps(line: &str) -> String {
    let width = |byte: &u8| match byte {
        b' ' => 1,
        b'\t' => 8,
        _ => 0,
    };
    let shown = |run: &[u8]| match run.iter().map(width).sum::<usize>() > WIDEST_GAP {
        true => format!(" [{} blanks] ", run.len()),
        false => String::from_utf8_lossy(run).into_owned(),
    };
    line.as_bytes().chunk_by(|a, b| (width(a) > 0) == (width(b) > 0)).map(shown).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_hides_in_what_is_revealed() {
        let (gap, lines) = (" ".repeat(300), "\n \t".repeat(100));
        for (text, shown) in [
            ("a\x1b[2K\x08\u{9b}\u{202e}", r"a\u{1b}[2K\u{8}\u{9b}\u{202e}"),
            // To a shell, this is no continued line, and that no comment.
            ("echo \\\r\nrm x", "echo \\\\r\nrm x"),
            ("echo é\u{a0}#; rm x", r"echo é\u{a0}#; rm x"),
            ("l\u{200b}s\u{200d}\u{200d}\u{e0041}", r"l\u{200b}s\u{200d}\u{200d}\u{e0041}"),
            (&format!("ls{gap}; rm x"), "ls [300 blanks] ; rm x"),
            (&format!("rm x{lines}\nls"), "rm x\n[100 blank lines]\nls"),
        ] {
            assert_eq!(revealed(text), shown);
            assert_eq!(revealed(shown), shown);
        }
    }

    #[test]
    fn ordinary_text_stays() {
        let text = "if é {\n\t\t\tgo()\n\n\n        👩\u{200d}💻 ❤\u{fe0f} می\u{200c}روم\n";
        assert_eq!([revealed(text), printable(text)], [text; 2]);
    }
}
