//! Writes JSON as the file around it is written.

pub struct Layout<'a> {
    /// Empty if the file is all on one line.
    newline: &'a str,
    indent: &'a str,
}

impl<'a> Layout<'a> {
    /// From the white space before the first key.
    pub fn of(text: &'a str) -> Self {
        let inside = text.split_once('{').map_or("", |(_, inside)| inside);
        let space = &inside[..inside.len() - inside.trim_start().len()];
        match space.rsplit_once('\n') {
            Some((before, indent)) if before.ends_with('\r') => Self { newline: "\r\n", indent },
            Some((_, indent)) => Self { newline: "\n", indent },
            None => Self { newline: "", indent: "" },
        }
    }

    pub fn line(&self, depth: usize) -> String {
        format!("{}{}", self.newline, self.indent.repeat(depth))
    }

    /// Items are JSON already. `depth` is that of the line on which the list begins.
    pub fn list(&self, items: &[String], depth: usize) -> String {
        format!("[{}]", self.items(items, depth))
    }

    pub fn object<'k>(
        &self,
        fields: impl IntoIterator<Item = (&'k str, String)>,
        depth: usize,
    ) -> String {
        let colon = if self.newline.is_empty() { ":" } else { ": " };
        let entries = fields.into_iter().map(|(key, value)| quoted(key) + colon + &value);
        format!("{{{}}}", self.items(&entries.collect::<Vec<_>>(), depth))
    }

    fn items(&self, items: &[String], depth: usize) -> String {
        if items.is_empty() {
            return String::new();
        }
        let line = self.line(depth + 1);
        format!("{line}{}{}", items.join(&format!(",{line}")), self.line(depth))
    }
}

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
