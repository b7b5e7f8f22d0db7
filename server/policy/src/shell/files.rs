//! The files of a part: those that its redirections open, and where its paths start.

use std::mem;
use std::path::Path;

use super::expand::PIPE;
use super::state::State;
use super::syntax::{Parsed, Redirect};
use super::walk::Walker;
use super::{Access, Part, Touch};

impl Walker<'_> {
    pub fn redirects(&mut self, redirects: &[Redirect], part: &mut Part) -> Parsed<()> {
        for redirect in redirects {
            let (word, touch, unknown) = match redirect {
                Redirect::Read(word) => (word, Touch::Read, Access::UnknownRead),
                Redirect::Write(word) => (word, Touch::Write, Access::UnknownWrite),
                Redirect::Text(text) => {
                    text.get().map(|word| self.value(word, part)).transpose()?;
                    continue;
                }
                Redirect::Unusual(text) => {
                    self.state.is_rewired = true;
                    part.doubt(format!("has the unusual redirection {text}"));
                    continue;
                }
            };
            for arg in self.args(std::slice::from_ref(word), part)? {
                if arg.text.starts_with("/dev/tcp/") || arg.text.starts_with("/dev/udp/") {
                    part.doubt("opens a connection");
                }
                let is_descriptor = match &*arg.text {
                    "/dev/stdout" | "/dev/stderr" => self.state.is_rewired,
                    PIPE => false,
                    path => ["/dev/stdin", "/dev/fd/", "/proc/"]
                        .iter()
                        .any(|start| path.starts_with(start)),
                };
                if arg.is_known() && !(is_descriptor && touch == Touch::Write) {
                    part.touch(touch, &arg.text);
                } else {
                    part.doubt(format!(
                        "redirects to {}, which is known only when it runs",
                        arg.text
                    ));
                    part.accesses.push(unknown.clone());
                }
            }
        }
        Ok(())
    }

    /// Keeps the part, with its paths starting at the folder that it runs in.
    pub fn finish(&mut self, mut part: Part, state: &State) {
        for mut access in mem::take(&mut part.accesses) {
            let unknown = match &access {
                Access::Path(touch, path) if is_device(*touch, path) => continue,
                Access::Path(Touch::Write, _) => Some(Access::UnknownWrite),
                Access::Path(Touch::Read | Touch::Compare, _)
                | Access::Search(..)
                | Access::Git(..) => Some(Access::UnknownRead),
                _ => None,
            };
            if let Access::Path(_, path) | Access::Search(path, _) | Access::Git(path, _) =
                &mut access
            {
                if state.is_lost && path.is_relative() {
                    part.doubt("runs in a folder that is known only then");
                    part.accesses.extend(unknown);
                }
                *path = state.folders[0].join(&path);
            }
            part.accesses.push(access);
        }
        part.is_inner = self.is_inner;
        self.parts.push(part);
    }
}

fn is_device(touch: Touch, path: &Path) -> bool {
    match path.to_str() {
        Some("/dev/null" | "/dev/stdout" | "/dev/stderr" | PIPE) => true,
        Some("/dev/stdin") => matches!(touch, Touch::Read | Touch::Compare),
        _ => false,
    }
}
