//! The files that a part of a command changes.

use std::path::{Path, PathBuf};

use super::command::Run;
use crate::rule::Usage;
use crate::sensitive::protected;
use crate::shell::{Nature, Part, tidy};
use crate::{Cause, Mode, Screen, Target, Verdict};

impl Run<'_, '_> {
    pub fn redirect(&mut self, path: &Path, part: &Part) {
        let Some(target) = self.target(path, part) else { return };
        let guarded = self.judge.guarded(&target);
        if guarded.is_some() || self.policy.bypasses() {
            self.named.push(target.real.clone());
        }
        let decision = match guarded {
            None if self.is_sandboxed => (Verdict::Allow, Cause::Sandboxed),
            _ => self.judge.writing(&target),
        };
        self.judge.note_write(&target, decision);
    }

    /// The part's own approval covers ordinary files.
    pub fn change(&mut self, path: &Path, with_contents: bool, part: &Part) {
        if self.policy.mode == Mode::Plan && part.nature != Nature::Reads {
            return;
        }
        let Some(real) = self.surroundings.resolve(path) else { return };
        let target = Target { real, named: tidy(path) };
        let inside =
            if with_contents { self.guarded_under(&target.real, part) } else { Vec::new() };
        for target in [target].into_iter().chain(inside.into_iter().map(Target::from)) {
            let guarded = self
                .judge
                .guarded(&target)
                .filter(|(_, cause)| *cause != Cause::Secret || !self.is_folder(&target.real));
            if guarded.is_some() || (self.policy.bypasses() && self.policy.protects(&target.real)) {
                self.named.push(target.real.clone());
            }
            if let Some(decision) = guarded {
                self.judge.note_write(&target, decision);
            }
        }
    }

    /// What rules guard at any depth, and what is protected at the top of a project's folder.
    fn guarded_under(&mut self, folder: &Path, part: &Part) -> Vec<PathBuf> {
        let roots = self.policy.roots.iter().filter(|root| root.starts_with(folder));
        let names = roots
            .flat_map(|root| protected::NAMES.split_ascii_whitespace().map(|name| root.join(name)));
        let own = self.policy.protected.iter().filter(|path| path.starts_with(folder)).cloned();
        let mut guarded: Vec<_> =
            names.chain(own).filter(|path| self.surroundings.exists(path)).collect();
        if self.has_restriction(Usage::Edit) && self.is_folder(folder) {
            match self.surroundings.hidden_under(folder, &Screen::new(self.policy, Usage::Edit)) {
                Some(found) => guarded.extend(found),
                None => self.ask(part, "removes too much for denied files to be found first"),
            }
        }
        guarded
    }
}
