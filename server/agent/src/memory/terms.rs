//! The words of a text that say what it is about, as hashes.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

/// Letters, so that terms are stored as text and searched just as they were stored.
pub type Term = [u8; 8];

/// With a few notes, their own statistics cannot tell that these are common.
const COMMON: &str = "about add after again all also always an and any are as at be because been
    before but by call can change check code could did do does don done each every file find first
    fix for from function get give go going good had has have he help her here his how if in instead
    into is it its just keep know let like line ll look make me more most much must my need never new
    next no not now of off ok on once one only or other our out over person please prefer project put
    rather re run same see she should show so some still take tell than thank that the their them
    then there these they thing think this those to too try two under up us use user ve very want was
    way we well were what when where which while who why will with without work would write yes you
    your 一下 一个 什么 怎么 可以 需要 应该 使用 代码 文件 用户 项目 现在 然后 因为 所以 如果 没有
    不要 修改 添加 问题 时候 必须 继续 谢谢";
/// Particles and pronouns, which part Chinese words as a space would.
const PARTICLES: &str = "的了是在和与或我你他她它们这那把吗呢吧啊请帮就都也很给";

static COMMON_TERMS: LazyLock<HashSet<Term>> = LazyLock::new(|| {
    let mut terms = HashSet::new();
    each_term(COMMON, |term| _ = terms.insert(term));
    terms
});

#[derive(Serialize, Deserialize)]
pub struct Terms(String);

impl Terms {
    pub fn of(text: &str) -> Self {
        let mut terms = Vec::new();
        each_term(text, |term| terms.extend((!COMMON_TERMS.contains(&term)).then_some(term)));
        terms.sort_unstable();
        Self(String::from_utf8_lossy(terms.as_flattened()).into_owned())
    }

    /// Sorted, with repeats.
    pub fn all(&self) -> &[Term] {
        self.0.as_bytes().as_chunks().0
    }

    pub fn count(&self, term: Term) -> usize {
        let all = self.all();
        let from = all.partition_point(|other| *other < term);
        all[from..].iter().take_while(|other| **other == term).count()
    }
}

/// Differs between two builds that would make other terms of one text.
pub fn edition() -> Term {
    hash((env!("CARGO_PKG_VERSION"), COMMON, PARTICLES))
}

/// Scripts with no spaces give each pair of neighbouring characters, so they need no dictionary.
fn each_term(text: &str, mut take: impl FnMut(Term)) {
    let (mut word, mut last) = (String::new(), ' ');
    for c in text.chars().chain([' ']) {
        let is_in_word = c.is_alphanumeric() && !is_unspaced(c);
        if !is_in_word || (last.is_lowercase() && c.is_uppercase()) {
            if word.len() > 1 {
                take(hash(stem(&word)));
            }
            word.clear();
        }
        if is_in_word {
            word.extend(c.to_lowercase());
        } else if [last, c].iter().all(|c| is_unspaced(*c) && !PARTICLES.contains(*c)) {
            take(hash((last, c)));
        }
        last = c;
    }
}

/// Kana, Han and Hangul, whose endings are joined to the word.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// Enough English for `migrate`, `migrating` and `migrations` to meet.
fn stem(mut word: &str) -> &str {
    for endings in [&["s"][..], &["ing", "ed", "ment", "ion", "e"], &["i", "y"]] {
        let mut rests = endings.iter().filter_map(|ending| word.strip_suffix(ending));
        word = rests.find(|rest| rest.len() > 2).unwrap_or(word);
    }
    match word.as_bytes() {
        [_, _, .., a, b] if a == b && a.is_ascii_alphabetic() => &word[..word.len() - 1],
        _ => word,
    }
}

fn hash(term: impl Hash) -> Term {
    let number = BuildHasherDefault::<DefaultHasher>::new().hash_one(term);
    number.to_le_bytes().map(|byte| b'a' + byte % 26)
}
