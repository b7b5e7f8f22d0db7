//! Rules speak of paths as Unix does. On Windows both sides are respelled: `C:\src` is `/c/src`.

use std::borrow::Cow;
use std::path::Path;

pub fn path(path: &Path) -> Cow<'_, Path> {
    match cfg!(windows) {
        true => Cow::Owned(respell_path(&path.to_string_lossy()).into()),
        false => path.into(),
    }
}

pub fn pattern(text: &str) -> Cow<'_, str> {
    if cfg!(windows) { respell_pattern(text).into() } else { text.into() }
}

fn respell_path(text: &str) -> String {
    let text = text.replace('\\', "/");
    from_drive(&text).unwrap_or(text)
}

/// No name there has a `*` or a `?`, so a backslash escapes only `[`.
fn respell_pattern(text: &str) -> String {
    let text = Vec::from_iter(text.split(r"\[").map(|part| part.replace('\\', "/"))).join(r"\[");
    from_drive(&text).map_or(text, |absolute| format!("/{absolute}"))
}

fn from_drive(text: &str) -> Option<String> {
    let (drive, rest) = text.split_once(":/")?;
    (drive.len() == 1).then(|| format!("/{}/{rest}", drive.to_ascii_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_starts_at_its_drive() {
        assert_eq!(respell_path(r"C:\app\[id]\.env"), "/c/app/[id]/.env");
        assert_eq!(respell_path("/"), "/");
    }

    #[test]
    fn a_pattern_may_be_written_either_way() {
        for text in [r"C:\keys\*.txt", "C:/keys/*.txt", "//c/keys/*.txt"] {
            assert_eq!(respell_pattern(text), "//c/keys/*.txt");
        }
        assert_eq!(respell_pattern(r"~\keys\**"), "~/keys/**");
        assert_eq!(respell_pattern(r"app/\[id]\page.js"), r"app/\[id]/page.js");
    }
}
