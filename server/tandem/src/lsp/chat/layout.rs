//! Where things stand in the chat file: the prompt, a marker line, then the newest exchange first.
//!
//! LSP cannot scroll a window. With the prompt on top, a reply starts in view and never pushes the
//! cursor off the screen.

use tandem_text::ChangeSet;

const MARKER: &str = "<!-- ↑ Write above, then \"Agent: Send\" -->";
/// Ends the newest exchange, and each one after it.
const EARLIER: &str = "\n\n<!-- Earlier -->";

/// What one write brings to the file.
#[derive(Clone, Default)]
pub struct Update {
    /// More of the newest exchange that the file has.
    pub more: String,
    /// Exchanges that it lacks, the oldest first.
    pub exchanges: Vec<String>,
    /// A prompt that has been sent, and is to be removed.
    pub sent: Option<String>,
    /// Text for the end of the prompt.
    pub to_draft: String,
}

/// The prompt being written, with the blank lines after it.
pub fn prompt(text: &str) -> Option<&str> {
    Some(&text[..text.find(MARKER)?])
}

/// Of the transcript, in bytes.
pub fn size(text: &str) -> usize {
    text.len() - prompt(text).map_or(0, str::len)
}

pub fn empty_file(draft: &str) -> String {
    format!("{draft}\n\n{MARKER}\n")
}

impl Update {
    /// Whether a transcript that had this `size` has since grown by this update.
    pub fn has_grown(&self, size_before: usize, text: &str) -> bool {
        let added = self.more.len() + self.exchanges.iter().map(String::len).sum::<usize>();
        added > 0 && size(text) >= size_before + added
    }

    /// The only text that this ever removes is the prompt that was sent.
    pub fn changes(&self, text: &str) -> ChangeSet {
        let Some(prompt) = prompt(text) else {
            // What is left may be transcript, so it must not become the prompt.
            let file = empty_file("");
            return ChangeSet::single(0..0, self.changes(&file).apply(&file) + "\n");
        };
        let mut changes = ChangeSet::default();
        let sent = self.sent.as_deref().filter(|sent| prompt.starts_with(sent));
        let gone = sent.map_or(0, str::len);
        changes.push(0..gone, "");
        let kept = prompt[gone..].trim_end_matches('\n');
        let needs_gap = !(self.to_draft.is_empty() || kept.is_empty() || kept.ends_with(' '));
        let end = gone + kept.len();
        changes.push(end..end, &format!("{}{}", if needs_gap { " " } else { "" }, self.to_draft));

        let start = prompt.len() + MARKER.len();
        let transcript = text[start..].trim_end_matches('\n');
        let mut new: Vec<_> = self.exchanges.iter().rev().map(String::as_str).collect();
        let has_earlier = !transcript.is_empty() || !self.more.is_empty();
        if has_earlier && !new.is_empty() {
            new.push("");
        }
        changes.push(start..start, &new.join(EARLIER));
        let end = start + transcript.find(EARLIER).unwrap_or(transcript.len());
        changes.push(end..end, &self.more);
        changes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(text: &str, update: Update) -> String {
        update.changes(text).apply(text)
    }

    #[test]
    fn exchanges_grow_at_their_end_and_new_ones_go_on_top() {
        let first = Update { exchanges: vec!["\n\none".into()], ..Update::default() };
        let exchanges = vec!["\n\ntwo".into(), "\n\nthree".into()];
        let second = Update { more: " more".into(), exchanges, ..Update::default() };
        let third = Update { more: "!".into(), ..Update::default() };
        assert_eq!(
            [first, second, third].into_iter().fold(empty_file("hi"), |text, u| after(&text, u)),
            format!("hi\n\n{MARKER}\n\nthree!{EARLIER}\n\ntwo{EARLIER}\n\none more\n")
        );
    }

    #[test]
    fn only_the_text_that_was_sent_is_removed() {
        let sent = || Update { sent: Some("go".into()), ..Update::default() };
        assert_eq!(after(&empty_file("gonext"), sent()), empty_file("next"));
        assert_eq!(after(&empty_file("do not go"), sent()), empty_file("do not go"));
    }

    #[test]
    fn a_deleted_marker_comes_back_above_what_is_left() {
        let text = after("old reply\n", Update { to_draft: "@a ".into(), ..Update::default() });
        assert_eq!(text, empty_file("@a ") + "\nold reply\n");
    }
}
