//! Follows JSON as it arrives, so that it is parsed when it may be whole and not at every piece.

#[derive(Default)]
pub struct Nesting {
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl Nesting {
    pub fn follow(&mut self, piece: &str) {
        for byte in piece.bytes() {
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'"' => self.is_in_string = !self.is_in_string,
                _ if self.is_in_string => self.is_escaped = byte == b'\\',
                b'{' => self.depth += 1,
                b'}' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
        }
    }

    pub fn is_closed(&self) -> bool {
        self.depth == 0 && !self.is_in_string
    }
}
