//! Seeded property tests of change sets, diffs and positions.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tandem_text::*;

type Recipe = Vec<(usize, usize, String)>;

const SCANNED: LineBreaks = LineBreaks::LineFeed { may_have_lone_cr: true };

fn text() -> impl Strategy<Value = String> {
    let piece =
        prop::sample::select(vec!["a", "bc", " ", "\t", "\n", "\r\n", "é", "😀", "\"", "“"]);
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

fn recipe() -> impl Strategy<Value = Recipe> {
    let insert = text().prop_map(|text| text.chars().take(3).collect());
    prop::collection::vec((0..12usize, 0..4usize, insert), 0..4)
}

fn changes_to(text: &str, recipe: &Recipe) -> ChangeSet {
    let (mut set, mut at) = (ChangeSet::default(), 0);
    for (skip, delete, insert) in recipe {
        let start = text.ceil_char_boundary(at + skip);
        at = text.ceil_char_boundary(start + delete);
        set.push(start..at, insert);
    }
    set
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(2027),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn ropes_and_strings_agree(old in text(), recipe in recipe()) {
        let changes = changes_to(&old, &recipe);
        let mut rope = Rope::from_str(&old);
        changes.apply_to(&mut rope);
        prop_assert_eq!(rope.to_string(), changes.apply(&old));
    }

    #[test]
    fn the_inverse_restores_the_text(old in text(), recipe in recipe()) {
        let changes = changes_to(&old, &recipe);
        prop_assert_eq!(changes.invert(&old).apply(&changes.apply(&old)), old);
    }

    #[test]
    fn composing_is_applying_in_turn(old in text(), recipes in prop::collection::vec(recipe(), 0..6)) {
        let (mut new, mut steps) = (old.clone(), Vec::new());
        for recipe in &recipes {
            steps.push(changes_to(&new, recipe));
            new = steps[steps.len() - 1].apply(&new);
        }
        prop_assert_eq!(ChangeSet::compose_all(&steps.iter().collect::<Vec<_>>()).apply(&old), new);
    }

    #[test]
    fn rebasing_gives_one_text_in_either_order(old in text(), a in recipe(), b in recipe()) {
        let (a, b) = (changes_to(&old, &a), changes_to(&old, &b));
        match (a.rebase(&b), b.rebase(&a)) {
            (Ok(a_later), Ok(b_later)) => {
                prop_assert_eq!(a_later.apply(&b.apply(&old)), b_later.apply(&a.apply(&old)));
            }
            (Err(_), Err(_)) => prop_assert!(a.touches(&b) && b.touches(&a)),
            differing => prop_assert!(false, "{differing:?}"),
        }
    }

    #[test]
    fn a_rebased_edit_never_takes_typing(old in text(), edit in recipe(), at in 0..40usize) {
        let at = old.floor_char_boundary(at);
        let typing = ChangeSet::single(at..at, "TYPED");
        if let Ok(edit) = changes_to(&old, &edit).rebase(&typing) {
            prop_assert!(edit.apply(&typing.apply(&old)).contains("TYPED"));
        }
    }

    #[test]
    fn a_diff_leads_to_the_new_text_and_splits_no_crlf(old in text(), new in text()) {
        let changes = diff::changes(&old, &new);
        prop_assert_eq!(changes.apply(&old), new);
        for at in changes.changes().iter().flat_map(|c| [c.range.start, c.range.end]) {
            prop_assert!(!old[..at].ends_with('\r'));
        }
    }

    #[test]
    fn hunks_are_whole_lines_that_add_up_to_the_changes(old in text(), recipe in recipe()) {
        let (changes, mut by_lines) = (changes_to(&old, &recipe), ChangeSet::default());
        for hunk in hunks(old.as_str(), &changes) {
            prop_assert!(hunk.span.start == 0 || old[..hunk.span.start].ends_with('\n'));
            prop_assert_eq!(hunk.line, line_of(&old, hunk.span.start));
            by_lines.push(hunk.span, &hunk.replacement);
        }
        prop_assert_eq!(by_lines.apply(&old), changes.apply(&old));
    }

    #[test]
    fn reverting_turns_from_the_last_retraces_the_edits(old in text(), recipes in prop::collection::vec(recipe(), 1..6)) {
        let (mut marks, mut texts) = (Marks::default(), vec![old]);
        for (turn, recipe) in recipes.iter().enumerate() {
            let changes = changes_to(&texts[turn], recipe);
            marks.record(&texts[turn], &changes, turn as u64);
            texts.push(changes.apply(&texts[turn]));
            prop_assert!(marks.fit(&texts[turn + 1]));
        }
        let last = &texts[recipes.len()];
        prop_assert_eq!(&marks.clone().revert(last, Pick::default()).apply(last), &texts[0]);
        for turn in (0..recipes.len()).rev() {
            let undo = marks.revert(&texts[turn + 1], Pick { hunk: None, turn: Some(turn as u64) });
            prop_assert_eq!(&undo.apply(&texts[turn + 1]), &texts[turn]);
        }
    }

    #[test]
    fn marks_fit_the_text_after_any_typing(old in text(), recipes in prop::collection::vec((recipe(), any::<bool>()), 1..8)) {
        let (mut marks, mut text) = (Marks::default(), old);
        for (turn, (recipe, is_typing)) in recipes.iter().enumerate() {
            let changes = changes_to(&text, recipe);
            let new = changes.apply(&text);
            match is_typing {
                true => marks.follow(text.as_str(), &changes, &new),
                false => marks.record(&text, &changes, turn as u64),
            }
            text = new;
            prop_assert!(marks.fit(&text));
        }
    }

    #[test]
    fn positions_lead_back_to_their_offsets(text in text(), line in 0..30usize, column in 0..30usize) {
        let rope = Rope::from_str(&text);
        for unit in [Unit::Utf8, Unit::Utf16, Unit::Utf32] {
            for breaks in [LineBreaks::Any, SCANNED] {
                let coordinates = Coordinates { unit, breaks };
                let offset = coordinates.offset(&rope, Position { line, column });
                prop_assert!(text.is_char_boundary(offset));
                prop_assert_eq!(coordinates.offset(&rope, coordinates.position(&rope, offset)), offset);
            }
        }
    }

    #[test]
    fn the_index_finds_what_a_scan_finds(text in text(), line in 0..30usize, at in 0..30usize) {
        let rope = Rope::from_str(&text);
        let [scan, index] = [SCANNED, LineBreaks::LineFeed { may_have_lone_cr: false }]
            .map(|breaks| Coordinates { unit: Unit::Utf16, breaks });
        let position = Position { line, column: at };
        prop_assert_eq!(index.offset(&rope, position), scan.offset(&rope, position));
        prop_assert_eq!(index.position(&rope, at), scan.position(&rope, at));
    }

    #[test]
    fn marks_follow_a_rope_as_they_do_a_string(old in text(), edit in recipe(), typing in recipe()) {
        // Long enough for a rope to be in pieces.
        let old = old.repeat(60);
        let (mut marks, edit) = (Marks::default(), changes_to(&old, &edit));
        marks.record(&old, &edit, 1);
        let (mut on_rope, text) = (marks.clone(), edit.apply(&old));
        let typing = changes_to(&text, &typing);
        let typed = typing.apply(&text);
        marks.follow(text.as_str(), &typing, &typed);
        on_rope.follow(&Rope::from_str(&text), &typing, &Rope::from_str(&typed));
        prop_assert_eq!(on_rope.hunks(&Rope::from_str(&typed)), marks.hunks(typed.as_str()));
    }

    #[test]
    fn lines_are_the_same_but_for_their_endings(start in text(), a in text(), b in text()) {
        // Long enough for a rope to be in pieces.
        let (start, plain) = (start.repeat(60), |text: &str| text.strip_suffix('\n').unwrap_or(text).replace('\r', ""));
        for b in [b, a.replace("\r\n", "\n"), format!("{a}\n")] {
            let (a, b) = (format!("{start}{a}"), start.replace('\n', "\r\n") + &b);
            prop_assert_eq!(same_lines(a.as_str(), &Rope::from_str(&b)), plain(&a) == plain(&b));
        }
    }

    #[test]
    fn any_replacement_applies_or_misses(text in text(), old in text(), new in text(), all: bool) {
        let old: String = old.chars().take(4).collect();
        if let Ok(replacement) = matching::replace(&text, &old, &new, all) {
            let result = replacement.changes.apply(&text).replace("\r\n", "\n");
            if !replacement.loose && !old.ends_with('\r') {
                let (old, new) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
                prop_assert_eq!(result, text.replace("\r\n", "\n").replace(&old, &new));
            }
        }
    }

    #[test]
    fn rewriting_changes_everything_but_line_endings(old in text(), new in text()) {
        let result = matching::rewrite(&old, &new).apply(&old);
        prop_assert_eq!(result.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
    }
}

#[test]
fn columns_count_the_negotiated_unit() {
    let rope = Rope::from_str("s = \"é😀x\"");
    for (unit, after_emoji) in [(Unit::Utf8, 11), (Unit::Utf16, 8), (Unit::Utf32, 7)] {
        let coordinates = Coordinates { unit, breaks: LineBreaks::Any };
        assert_eq!(coordinates.offset(&rope, Position { line: 0, column: after_emoji }), 11);
    }
}

#[test]
fn a_lone_carriage_return_breaks_a_line_only_in_lsp_terms() {
    let rope = Rope::from_str("a\rb\nc");
    let start = |breaks| Coordinates { unit: Unit::Utf8, breaks }.line_start(&rope, 1);
    assert_eq!((start(LineBreaks::Any), start(SCANNED)), (Some(2), Some(4)));
}

#[test]
fn changes_on_neighbouring_lines_merge() {
    let old = "one\ntwo\n";
    let edit = diff::changes(old, "one\nTWO\n");
    for typed in ["one!\ntwo\n", "one\nnew\ntwo\n", "one\ntwo\nthree\n"] {
        let rebased = edit.rebase(&diff::changes(old, typed)).unwrap();
        assert_eq!(rebased.apply(typed), typed.replace("two", "TWO"));
    }
    assert_eq!(edit.rebase(&ChangeSet::single(7..7, "s")), Err(Overlap(7..8)));
}

#[test]
fn a_diff_in_a_long_text_counts_from_its_start() {
    let old: String = (1..=500).map(|number| format!("é{number}\n")).collect();
    let new = old.replace("é200\n", "").replace("é300\n", "x\ny\n");
    assert_eq!(
        diff::unified(&old, &new, 1).hunks,
        "@@ -199,3 +199,2 @@\n é199\n-é200\n é201\n@@ -299,3 +298,4 @@\n é299\n-é300\n+x\n+y\n é301\n"
    );
    assert_eq!(diff::changes(&old, &new).apply(&old), new);
}
