//! The difference between two sets of problems, in words.

use std::path::{Path, PathBuf};

use tandem_text::shorten;

use crate::count;
use crate::ports::language::Problem;
use crate::workspace::Workspace;

const MOST_LISTED: usize = 20;
const LONGEST_MESSAGE: usize = 400;

#[derive(Default)]
pub struct Findings {
    new: Vec<(PathBuf, Problem)>,
    fixed: Vec<(PathBuf, usize)>,
    /// A language server has reported.
    pub is_checked: bool,
    pub is_not_ready: bool,
}

impl Findings {
    /// Lines move, so problems are matched by what they say, each with the nearest that is left.
    /// One that an earlier comparison has on the same line is not counted again.
    pub fn compare(&mut self, path: &Path, before: &[Problem], now: &[Problem]) {
        let (mut now, fixed_earlier) = (now.to_vec(), self.fixed.len());
        for old in before {
            let alike = now
                .iter()
                .enumerate()
                .filter(|(_, p)| (&p.message, &p.checker) == (&old.message, &old.checker));
            let at = (path.to_owned(), old.line);
            match alike.min_by_key(|(_, problem)| problem.line.abs_diff(old.line)) {
                Some((index, _)) => drop(now.remove(index)),
                None if self.fixed[..fixed_earlier].contains(&at) => {}
                None => self.fixed.push(at),
            }
        }
        // A language server explains a syntax error better than the parser.
        self.new.retain(|(other, problem)| {
            other != path || !now.iter().any(|p| p.is_error && p.line == problem.line)
        });
        self.new.extend(now.into_iter().map(|problem| (path.to_owned(), problem)));
    }

    pub fn has_errors(&self) -> bool {
        self.new.iter().any(|(_, problem)| problem.is_error)
    }

    /// For the person, after an edit's size.
    pub fn summary(&self) -> String {
        match self.new.len() {
            0 if self.is_not_ready => ", not checked yet".to_owned(),
            0 => String::new(),
            new => format!(", {}", count(new, "new problem")),
        }
    }

    /// After an edit. `remark` says what was not checked.
    pub fn describe(&self, workspace: &Workspace, has_parser: bool, remark: &str) -> String {
        let fixed = match self.fixed.len() {
            0 => String::new(),
            fixed => format!("Fixed {}. ", count(fixed, "problem")),
        };
        self.word(workspace, "new ", has_parser, &format!("{fixed}{remark}"))
    }

    /// When asked.
    pub fn list(&self, workspace: &Workspace, has_parser: bool, remark: &str) -> String {
        self.word(workspace, "", has_parser, remark)
    }

    /// Errors first.
    pub fn lines(&self, workspace: &Workspace) -> Vec<String> {
        let mut sorted: Vec<_> = self.new.iter().collect();
        sorted.sort_by_key(|(path, problem)| (!problem.is_error, path, problem.line));
        let line = |(path, problem): &&(PathBuf, Problem)| {
            let level = if problem.is_error { "error" } else { "warning" };
            let message = tandem_text::on_one_line(&problem.message);
            let (label, message) = (workspace.label(path), shorten(&message, LONGEST_MESSAGE));
            format!("{label}:{}: {level}: {message} ({})", problem.line + 1, problem.checker)
        };
        let mut lines: Vec<_> = sorted.iter().take(MOST_LISTED).map(line).collect();
        lines.extend(
            (sorted.len() > MOST_LISTED).then(|| format!("({} more)", sorted.len() - MOST_LISTED)),
        );
        lines
    }

    fn word(&self, workspace: &Workspace, new: &str, has_parser: bool, rest: &str) -> String {
        let start = match self.new.len() {
            0 if self.is_checked => format!("No {new}problems. "),
            0 if has_parser => format!("No {new}syntax errors. "),
            0 => String::new(),
            found => format!(
                "{}:\n{}\n",
                count(found, &format!("{new}problem")),
                self.lines(workspace).join("\n")
            ),
        };
        (start + rest).trim_end().to_owned()
    }
}
