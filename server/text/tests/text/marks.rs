use tandem_text::{ChangeSet, Marks, Pick, diff};

struct File {
    text: String,
    marks: Marks,
}

impl File {
    fn new(text: &str) -> Self {
        Self { text: text.to_owned(), marks: Marks::default() }
    }

    fn agent(mut self, turn: u64, new: &str) -> Self {
        self.marks.record(&self.text, &diff::changes(&self.text, new), turn);
        Self { text: new.to_owned(), ..self }
    }

    /// As editors report it: one change, trimmed by characters.
    fn person(mut self, new: &str) -> Self {
        let old = &self.text;
        let head = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
        let ends = old[head..].bytes().rev().zip(new[head..].bytes().rev());
        let tail = ends.take_while(|(a, b)| a == b).count();
        let changes = ChangeSet::single(head..old.len() - tail, &new[head..new.len() - tail]);
        self.marks.follow(old.as_str(), &changes, new);
        Self { text: new.to_owned(), ..self }
    }

    fn revert(mut self, hunk: Option<usize>, turn: Option<u64>) -> Self {
        let hunk = hunk.map(|index| self.marks.hunks(self.text.as_str())[index].id);
        Self { text: self.marks.revert(&self.text, Pick { hunk, turn }).apply(&self.text), ..self }
    }
}

#[test]
fn a_revert_leaves_what_was_typed_inside_the_agents_text() {
    let file = File::new("a\nz\n").agent(1, "a\none\ntwo\nz\n").person("a\none\nmine\ntwo\nz\n");
    assert_eq!(file.marks.hunks(file.text.as_str()).len(), 2);
    assert_eq!(file.revert(None, None).text, "a\nmine\nz\n");
}

#[test]
fn a_line_typed_between_the_agents_stays_a_line() {
    let file = File::new("two\n").agent(1, "TWO\nmore\n").person("TWO\n-\nmore\n");
    assert_eq!(file.revert(None, None).text, "two\n-\n");
}

#[test]
fn typing_in_a_line_that_was_only_split_stays_in_place() {
    let file =
        File::new("f(one, two);\n").agent(1, "f(one,\n  two);\n").person("f(one,\n  t#wo);\n");
    assert_eq!(file.revert(None, None).text, "f(one, t#wo);\n");
}

#[test]
fn hunks_revert_in_any_order() {
    let file = || File::new("a\n-\nb\n-\nc\n").agent(1, "a\nnew\n-\n-\nC\n");
    assert_eq!(file().revert(Some(1), None).text, "a\nnew\n-\nb\n-\nC\n");
    assert_eq!(file().revert(Some(2), None).revert(Some(0), None).text, "a\n-\n-\nc\n");
}

#[test]
fn turns_revert_in_any_order() {
    let file = || File::new("a\n-\nb\n").agent(1, "A\n-\nB\n").agent(2, "A\n-\nBB\n");
    assert_eq!(file().revert(None, Some(2)).text, "A\n-\nB\n");
    assert_eq!(file().revert(None, Some(1)).text, "a\n-\nBB\n");
    assert_eq!(file().revert(None, Some(1)).revert(None, Some(2)).text, "a\n-\nb\n");
}

#[test]
fn a_kept_turn_is_what_a_later_one_reverts_to() {
    let mut file = File::new("a\n").agent(1, "b\n").agent(2, "c\n");
    file.marks.keep(&file.text, Pick { hunk: None, turn: Some(1) });
    assert_eq!(file.revert(None, None).text, "b\n");
}

#[test]
fn the_editors_undo_clears_the_mark() {
    let edits = [
        ("foo\n", "foobar\n"),
        ("foobar\n", "foo\n"),
        ("foobar\n", "bar\n"),
        ("fooXbar\n", "foobar\n"),
        ("a\nb\nc\n", "a\nc\n"),
        ("a\nab\nac\n", "a\nac\n"),
        ("a\nac\n", "a\nab\nac\n"),
        ("x = 1\n", "x = 2\n"),
        ("ab\n", "ac ab\n"),
    ];
    for (old, new) in edits {
        let file = File::new(old).agent(1, new).person(old);
        assert_eq!(file.revert(None, None).text, old, "after {new:?}");
    }
}

#[test]
fn undoing_the_last_turn_uncovers_the_one_before() {
    let file = File::new("a\n").agent(1, "b\n").agent(2, "c\n").person("b\n");
    assert_eq!(file.revert(None, None).text, "a\n");
}

#[test]
fn a_backspace_that_bares_a_copy_of_the_old_text_is_no_undo() {
    let mut file = File::new("a-z");
    file.marks.record(&file.text, &ChangeSet::single(1..2, "2-1"), 1);
    file.text = "a2-1z".to_owned();
    assert_eq!(file.person("a-1z").revert(None, None).text, "a-z");
}
