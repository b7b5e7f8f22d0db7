use tandem_text::matching::{Miss, replace, rewrite};

fn edited(text: &str, old: &str, new: &str) -> String {
    replace(text, old, new, false).unwrap().changes.apply(text)
}

fn miss(text: &str, old: &str) -> Miss {
    replace(text, old, "new", false).unwrap_err()
}

#[test]
fn new_lines_get_the_endings_around_them() {
    assert_eq!(edited("a\r\nb\r\n", "a\n", "a\nx\n"), "a\r\nx\r\nb\r\n");
    assert_eq!(edited("a\r\nb\r\n", "a", "a\nx"), "a\r\nx\r\nb\r\n");
    assert_eq!(edited("a\r\nb", "b", "b\nc"), "a\r\nb\r\nc");
    assert_eq!(edited("a\r\nb\r\n", "\nb", ""), "a\r\n");
    assert_eq!(edited("a\r\nb\nc\r\n", "a\nb\nc", "a\nB\nc"), "a\r\nB\nc\r\n");
    assert_eq!(rewrite("a\r\nb\n", "x\na\nb\n").apply("a\r\nb\n"), "x\r\na\r\nb\n");
}

#[test]
fn a_rewrite_adds_no_byte_order_mark() {
    for text in ["x", "x\n"] {
        assert_eq!(rewrite(text, "\u{feff}y\n").apply(text), "y\n");
    }
}

#[test]
fn indentation_is_written_in_the_style_of_the_file() {
    assert_eq!(
        edited("{\n\tgo()\n}\n", "    go()", "    if x {\n        go()\n    }"),
        "{\n\tif x {\n\t\tgo()\n\t}\n}\n"
    );
    assert_eq!(
        edited("f:\n    go()\n", "\tgo()", "\tgo()\n\tstop()"),
        "f:\n    go()\n    stop()\n"
    );
    assert_eq!(
        edited("f:\n  g:\n    go()\n", "    g:\n        go()", "    g:\n        stop()"),
        "f:\n  g:\n    stop()\n"
    );
}

#[test]
fn a_different_depth_is_not_a_style() {
    let text = "class A:\n    def f():\n        go()\n";
    assert_eq!(miss(text, "def f():\n    go()"), Miss::Absent { closest: Some(1..3) });
}

#[test]
fn trailing_spaces_outside_the_change_stay() {
    assert_eq!(edited("a  \nb\n", "a\nb", "a\nc"), "a  \nc\n");
    assert_eq!(edited("a\nb\n", "a \nb ", "a \nc"), "a\nc\n");
    assert!(matches!(miss("foobar\n", "foo "), Miss::Absent { .. }));
}

#[test]
fn copied_quotes_keep_their_shape_and_new_ones_are_stored_as_sent() {
    assert_eq!(edited("say “hi” now\n", "say \"hi\" now", "say \"ho\" now"), "say “ho” now\n");
    assert_eq!(edited("“a”\n", "\"a\"", "\"a\" + f('x')"), "“a” + f('x')\n");
    assert_eq!(edited("it's\n", "it's", "it’s"), "it’s\n");
    assert_eq!(edited("it’s\n", "it’s", "it's"), "it's\n");
}

#[test]
fn several_places_are_listed_unless_all_are_wanted() {
    assert_eq!(miss("x\ny\nx\n", "x"), Miss::Ambiguous { lines: vec![0, 2] });
    assert_eq!(miss("aaa", "aa"), Miss::Ambiguous { lines: vec![0, 0] });
    assert_eq!(miss("a\r\nb\na\nb\n", "a\nb"), Miss::Ambiguous { lines: vec![0, 2] });
    assert_eq!(replace("x y x", "x", "z", true).unwrap().changes.apply("x y x"), "z y z");
    assert!(matches!(replace("\tx\n\tx\n", "    x", "y", true), Err(Miss::Ambiguous { .. })));
}

#[test]
fn a_near_miss_is_shown_and_not_edited() {
    let text = "import os\n\ndef total(items):\n    return sum(items)\n";
    assert_eq!(miss(text, "return sum(item)"), Miss::Absent { closest: Some(3..4) });
    assert_eq!(miss(text, "zzzz qqqq"), Miss::Absent { closest: None });
}

/// Reading the whole text again for each place would take many minutes.
#[test]
fn many_places_in_a_large_text_are_handled_in_good_time() {
    let lines = Vec::from_iter(0..50_000);
    assert_eq!(miss(&"\tgo()\n".repeat(lines.len()), "    go()"), Miss::Ambiguous { lines });

    let statement = "x".repeat(400);
    let minified = format!("{statement};").repeat(10_000) + "\r\n";
    let spread = replace(&minified, ";", ";\n", true).unwrap().changes.apply(&minified);
    assert!(spread == format!("{statement};\r\n").repeat(10_000) + "\r\n");
}
