use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use serde_json::{Serializer, Value, json};
use tandem_media::notebook::{Notebook, Splice};

use crate::fixture;

fn run() -> Value {
    serde_json::from_slice(&fixture("run.ipynb")).unwrap()
}

fn edited(text: &str, edit: impl Fn(&Notebook) -> Splice) -> String {
    let (splice, mut text) = (edit(&Notebook::parse(text).unwrap()), text.to_owned());
    text.replace_range(splice.range, &splice.text);
    text
}

/// As Jupyter, Colab, Windows and a minifier save it.
fn layouts(notebook: &Value) -> [String; 4] {
    let indented = |indent: &str| {
        let (mut bytes, format) = (Vec::new(), PrettyFormatter::with_indent(indent.as_bytes()));
        notebook.serialize(&mut Serializer::with_formatter(&mut bytes, format)).unwrap();
        String::from_utf8(bytes).unwrap()
    };
    let windows = indented("\t").replace('\n', "\r\n");
    [indented(" ") + "\n", indented("  "), windows, notebook.to_string()]
}

#[track_caller]
fn assert_becomes(before: &Value, edit: impl Fn(&Notebook) -> Splice, after: &Value) {
    for (before, after) in layouts(before).iter().zip(layouts(after)) {
        assert_eq!(edited(before, &edit), after);
    }
}

fn without_ids(sources: &[&str]) -> Value {
    let cell = |source: &&str| json!({"cell_type": "raw", "metadata": {}, "source": [source]});
    let cells: Vec<_> = sources.iter().map(cell).collect();
    json!({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 2})
}

fn names(text: &str) -> Vec<String> {
    Notebook::parse(text).unwrap().cells.into_iter().map(|cell| cell.name).collect()
}

#[test]
fn a_replaced_cell_loses_its_outputs_and_nothing_else_changes() {
    let mut after = run();
    after["cells"][1] = json!({
        "cell_type": "code", "execution_count": null, "id": "sum", "metadata": {}, "outputs": [],
        "source": ["a = \"é\"\n", "a"],
    });
    assert_becomes(&run(), |notebook| notebook.replace(1, "code", "a = \"é\"\na"), &after);
}

#[test]
fn a_cell_of_another_type_has_only_that_types_fields() {
    let (mut text, mut code) = (run(), run());
    text["cells"][3] = json!({
        "attachments": {}, "cell_type": "markdown", "id": "error", "metadata": {}, "source": ["b"],
    });
    code["cells"][3] = json!({
        "cell_type": "code", "execution_count": null, "id": "error", "metadata": {}, "outputs": [],
        "source": [],
    });
    assert_becomes(&text, |notebook| notebook.replace(3, "code", ""), &code);
    text["cells"][3].as_object_mut().unwrap().retain(|key, _| key != "attachments");
    assert_becomes(&run(), |notebook| notebook.replace(3, "markdown", "b"), &text);
}

#[test]
fn a_cell_goes_in_and_out_at_every_place() {
    for sources in [&[][..], &["a"], &["a", "b"]] {
        for index in 0..=sources.len() {
            let more = without_ids(&[&sources[..index], &["new"], &sources[index..]].concat());
            let fewer = without_ids(sources);
            assert_becomes(&fewer, |notebook| notebook.insert(index, "raw", "new"), &more);
            assert_becomes(&more, |notebook| notebook.delete(index), &fewer);
        }
    }
}

#[test]
fn key_order_escapes_numbers_and_a_source_in_one_string_stay() {
    let text = r#"{"cells": [{"source": ["\u00e9 \/\n", "b"], "metadata": {"x": 1.50}, "cell_type": "raw"}, {"source": "c\nd", "cell_type": "raw"}]}"#;
    let first = edited(text, |notebook| notebook.replace(0, "raw", "é /\nz"));
    assert_eq!(first, text.replace(r#", "b""#, r#","z""#));
    assert_eq!(
        edited(text, |notebook| notebook.replace(1, "raw", "c\nz")),
        text.replace("nd", "nz")
    );
}

#[test]
fn a_new_cell_gets_an_id_and_cells_without_one_keep_their_names() {
    let text = edited(&run().to_string(), |notebook| notebook.insert(1, "code", ""));
    assert_eq!(serde_json::from_str::<Value>(&text).unwrap()["cells"][1]["id"], names(&text)[1]);

    let old = without_ids(&["a", "b", "b"]).to_string();
    assert_eq!(names(&old)[2], format!("{}.2", names(&old)[1]));
    assert_eq!(names(&edited(&old, |notebook| notebook.insert(0, "raw", "c")))[1..], names(&old));
}

#[test]
fn long_outputs_are_cut_and_a_cut_source_does_not_count_as_shown() {
    let mut notebook = run();
    notebook["cells"][1]["outputs"][0]["text"] = json!(format!("first{}last", "é".repeat(5000)));
    notebook["cells"][3]["source"] = json!("x".repeat(30_000));
    let text = notebook.to_string();
    let show = |cells| Notebook::parse(&text).unwrap().show(cells, 20_000);
    let (page, whole) = show(0..9);
    assert_eq!((page.parts, whole.len()), (0..3, 3));
    assert!(["first", "bytes left out", "last"].iter().all(|part| page.text.contains(part)));
    assert!(!show(1..2).0.text.contains("left out"));
    let (page, whole) = show(3..9);
    assert!(page.text.len() < 20_500 && whole.is_empty());
}
