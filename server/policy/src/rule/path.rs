//! The specifier of a `Read` or `Edit` rule: a gitignore pattern with an anchor.

use std::path::{Components, Path, PathBuf};
use std::slice;

use crate::glob::{Glob, matches_sequence};
use crate::{Policy, windows};

#[derive(Debug, PartialEq)]
pub struct PathPattern {
    anchor: Anchor,
    /// How many `..` lead the pattern.
    climbs: usize,
    segments: Vec<Segment>,
    /// Deny and ask rules are read widely: in any letter case, and at more depths.
    restricts: bool,
}

#[derive(Debug, PartialEq)]
enum Anchor {
    At(PathBuf),
    Home,
    Roots,
}

#[derive(Debug, PartialEq)]
enum Segment {
    Name(Glob),
    AnyDepth,
}

impl PathPattern {
    pub fn new(text: &str, restricts: bool, source: &Path) -> Self {
        let text = &*windows::pattern(text);
        let (anchor, rest) = if let Some(rest) = text.strip_prefix("//") {
            (Anchor::At("/".into()), rest)
        } else if text == "~" || text.starts_with("~/") {
            (Anchor::Home, &text[1..])
        } else if let Some(rest) = text.strip_prefix('/') {
            (Anchor::At(source.into()), rest)
        } else {
            (Anchor::Roots, text)
        };
        let (mut climbs, mut segments) = (0, Vec::new());
        let stem =
            if restricts { text.trim_end_matches("/**") } else { text }.trim_end_matches('/');
        if anchor == Anchor::Roots && !stem.contains('/') && !matches!(stem, "." | "..") {
            segments.push(Segment::AnyDepth);
        }
        for name in rest.split('/') {
            match name {
                "" | "." => {}
                ".." => climbs += usize::from(segments.pop().is_none()),
                "**" if segments.last() == Some(&Segment::AnyDepth) => {}
                "**" => segments.push(Segment::AnyDepth),
                _ => segments.push(Segment::Name(Glob::new(name))),
            }
        }
        Self { anchor, climbs, segments, restricts }
    }

    /// The specifier that means this absolute path in any settings file.
    pub fn escape(path: &Path) -> String {
        let mut text = String::from("/");
        for c in windows::path(path).to_string_lossy().chars() {
            text.extend("\\*?[".contains(c).then_some('\\').into_iter().chain([c]));
        }
        text
    }

    pub fn covers(&self, path: &Path, policy: &Policy) -> bool {
        let path = windows::path(path);
        self.bases(policy).map(windows::path).any(|base| {
            let mut names = path.components();
            let same = |own: &Path, name: &Path| {
                own == name || (self.restricts && own.as_os_str().eq_ignore_ascii_case(name))
            };
            base.iter()
                .all(|own| names.next().is_some_and(|name| same(own.as_ref(), name.as_ref())))
                && self.matches(names)
        })
    }

    fn matches(&self, names: Components) -> bool {
        // What is left over is inside a folder that matched. `dir/*` allows one level only.
        let may_go_on = self.restricts
            || !matches!(self.segments.last(), Some(Segment::Name(last)) if !last.is_literal());
        matches_sequence(&self.segments, &Segment::AnyDepth, names, may_go_on, |segment, name| {
            let name = name.as_os_str().to_string_lossy();
            match segment {
                Segment::Name(glob) if self.restricts => glob.matches_any_case(&name),
                Segment::Name(glob) => glob.matches(&name),
                Segment::AnyDepth => true,
            }
        })
    }

    /// The paths that the pattern spells out, wildcards aside: `**/*.pem` spells `.pem`.
    pub fn spelled(&self, policy: &Policy) -> Vec<PathBuf> {
        let names = self.segments.iter().filter_map(|segment| match segment {
            Segment::Name(glob) => Some(glob.without_wildcards()),
            Segment::AnyDepth => None,
        });
        let inside: PathBuf = names.filter(|name| !name.is_empty()).collect();
        self.bases(policy).map(|base| base.iter().chain(&inside).collect()).collect()
    }

    /// The paths up to the first wildcard. What matches at any depth starts at the top.
    pub fn starts(&self, policy: &Policy) -> Vec<PathBuf> {
        let floats =
            self.anchor == Anchor::Roots && self.segments.first() == Some(&Segment::AnyDepth);
        let names =
            self.segments[usize::from(floats)..].iter().map_while(|segment| match segment {
                Segment::Name(glob) if glob.is_literal() => Some(glob.head()),
                _ => None,
            });
        let inside: PathBuf = names.collect();
        self.bases(policy).map(|base| base.iter().chain(&inside).collect()).collect()
    }

    fn bases<'a>(&'a self, policy: &'a Policy) -> impl Iterator<Item = &'a Path> {
        let bases = match &self.anchor {
            Anchor::At(folder) => slice::from_ref(folder),
            Anchor::Home => slice::from_ref(&policy.home),
            Anchor::Roots => &policy.roots,
        };
        bases.iter().map(|base| base.ancestors().nth(self.climbs).unwrap_or(Path::new("/")))
    }
}
