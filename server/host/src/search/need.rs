//! What a file must hold for a pattern to match in it.

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind};
use tandem_agent::ports::Pattern;

use super::sketch::{self, Gram};

pub enum Need {
    Gram(Gram),
    All(Vec<Need>),
    Any(Vec<Need>),
}

impl Need {
    const NOTHING: Self = Self::All(Vec::new());

    pub fn of(pattern: &Pattern) -> Self {
        let mut parser =
            ParserBuilder::new().utf8(false).case_insensitive(pattern.ignore_case).build();
        parser.parse(&pattern.regex).map_or(Self::NOTHING, |parsed| Self::to_match(&parsed))
    }

    pub fn may_be_met(&self, sketch: &[u8]) -> bool {
        match self {
            Self::Gram(gram) => sketch::may_hold(sketch, *gram),
            Self::All(needs) => needs.iter().all(|need| need.may_be_met(sketch)),
            Self::Any(needs) => needs.iter().any(|need| need.may_be_met(sketch)),
        }
    }

    fn to_match(pattern: &Hir) -> Self {
        match pattern.kind() {
            HirKind::Literal(_) => Self::in_a_row(std::slice::from_ref(pattern)),
            HirKind::Concat(parts) => Self::in_a_row(parts),
            HirKind::Alternation(parts) => Self::Any(parts.iter().map(Self::to_match).collect()),
            HirKind::Capture(group) => Self::to_match(&group.sub),
            HirKind::Repetition(repeat) if repeat.min > 0 => Self::to_match(&repeat.sub),
            _ => Self::NOTHING,
        }
    }

    fn in_a_row(parts: &[Hir]) -> Self {
        let (mut needs, mut text) = (Vec::new(), Vec::new());
        for part in parts {
            if let HirKind::Literal(literal) = part.kind() {
                text.extend_from_slice(&literal.0);
            } else if let Some(letter) = letter_in_any_case(part) {
                text.push(letter);
            } else {
                // No gram reaches across it.
                text.push(b' ');
                needs.push(Self::to_match(part));
            }
        }
        needs.extend(sketch::grams(&text).map(Self::Gram));
        Self::All(needs)
    }
}

fn letter_in_any_case(part: &Hir) -> Option<u8> {
    let HirKind::Class(Class::Unicode(class)) = part.kind() else { return None };
    let letter = u8::try_from(class.ranges().first()?.start()).ok().filter(u8::is_ascii)?;
    let mut cases = ClassUnicode::new([ClassUnicodeRange::new(letter.into(), letter.into())]);
    cases.case_fold_simple();
    (*class == cases).then_some(letter)
}
