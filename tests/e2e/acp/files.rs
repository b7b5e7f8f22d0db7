//! The client's files behind the agent's ports.

use super::*;

fn change(file: &str, old: &str, new: &str) -> [Reply; 2] {
    [Reply::read(file), Reply::edit(file, old, new)]
}

#[test]
fn unsaved_text_is_seen_and_typing_survives_an_edit_and_its_undo() {
    let project = project_with(numbered(&[]));
    let client = Client::start(&project);
    let session = client.open(json!({}));
    client.type_in("a.txt", &numbered(&[(1, "unsaved")]));
    let grep = Reply::call("Grep", json!({"pattern": "unsaved"}));
    let prompt = session.begin([Reply::read("a.txt"), grep, edit_line("a.txt", 5, "agent")]);
    client.question();
    client.type_in("a.txt", &numbered(&[(1, "unsaved"), (9, "meanwhile")]));
    client.choose("allow");
    let results = session.finish(prompt).all_results();
    assert_has(results[0].ok(), &["unsaved"]);
    assert_has(results[1].ok(), &["a.txt", "unsaved"]);
    assert_eq!(client.buffer("a.txt"), numbered(&[(1, "unsaved"), (5, "agent"), (9, "meanwhile")]));

    client.type_in("a.txt", &numbered(&[(1, "later"), (5, "agent"), (9, "meanwhile")]));
    assert_has(&session.slash("/undo"), &["Restored: a.txt"]);
    assert_eq!(client.buffer("a.txt"), numbered(&[(1, "later"), (9, "meanwhile")]));
}

#[test]
fn typing_at_the_same_place_wins() {
    let project = project_with("one\n");
    let client = Client::start(&project);
    let session = client.open(json!({}));
    let prompt = session.begin(change("a.txt", "one", "two"));
    client.question();
    client.type_in("a.txt", "mine\n");
    client.choose("allow");
    assert_has(session.finish(prompt).result().error(), &["Not applied", "mine"]);
    assert_eq!(client.buffer("a.txt"), "mine\n");
}

#[test]
fn a_file_keeps_its_bytes_whether_or_not_the_client_saves() {
    for never_saves in [false, true] {
        let project = project();
        let files: [(&str, &[u8], &[u8]); 3] = [
            ("windows.txt", b"\xef\xbb\xbfone\r\nend\r\n", b"\xef\xbb\xbf1\r\n2\r\nend\r\n"),
            ("latin.txt", b"one caf\xe9 cr\xe8me\n", b"1\n2 caf\xe9 cr\xe8me\n"),
            ("mixed.txt", b"one\nb\r\nc\r\nd\r\n", b"1\n2\nb\r\nc\r\nd\r\n"),
        ];
        files.iter().for_each(|(name, before, _)| project.write(name, before));
        let client = Client::with_habits(&project, json!({"neverSaves": never_saves}));
        let session = client.session("acceptEdits");
        let edits = files.iter().flat_map(|(name, ..)| change(name, "one", "1\n2"));
        session.turn(edits.chain([Reply::write("new/b.txt", "b\n")]));
        files.iter().for_each(|(name, _, after)| assert_eq!(project.bytes(name), *after, "{name}"));
        assert_eq!(project.read("new/b.txt"), "b\n");
        assert_eq!(column(&client.heard("fs/write_text_file"), "content"), ["1\n2\nend\n", "b\n"]);
        assert_eq!(client.buffer("latin.txt"), Value::Null);

        session.slash("/undo");
        files
            .iter()
            .for_each(|(name, before, _)| assert_eq!(project.bytes(name), *before, "{name}"));
        assert!(!project.exists("new"));
    }
}

#[test]
fn a_buffer_that_has_not_reloaded_does_not_take_back_a_commands_change() {
    let project = project_with("one\n");
    let client = Client::start(&project);
    let session = client.session(BYPASS);
    let append = [Reply::read("a.txt"), Reply::bash("echo command >> a.txt")];
    session.turn(append.into_iter().chain(change("a.txt", "one", "two")));
    assert_eq!(project.read("a.txt"), "two\ncommand\n");
}

#[test]
fn neither_unsaved_text_nor_a_commands_change_under_it_is_overwritten() {
    let project = project_with("one\n");
    let client = Client::start(&project);
    client.type_in("a.txt", "one\ntyped\n");
    let append = [Reply::read("a.txt"), Reply::bash("echo command >> a.txt")];
    let request =
        client.session(BYPASS).turn(append.into_iter().chain(change("a.txt", "one", "two")));
    assert_has(request.result().error(), &["changed on disk", "save or reload"]);
    assert_eq!(project.read("a.txt"), "one\ncommand\n");
    assert_eq!(client.buffer("a.txt"), "one\ntyped\n");
}

#[test]
fn only_what_the_client_declares_is_used() {
    let project = project_with("one\n");
    let plain = Client::launch(&project, json!({}), json!({}));
    plain.session(BYPASS).turn(change("a.txt", "one", "two"));
    assert_eq!(project.read("a.txt"), "two\n");
    assert!(plain.heard("fs/read_text_file").is_empty());

    let reader = Client::launch(&project, json!({"fs": {"readTextFile": true}}), json!({}));
    let session = reader.session(BYPASS);
    let [read, edit] = change("a.txt", "two", "three");
    session.turn([read.fresh_prefix(), edit]);
    reader.type_in("a.txt", "three\ntyped\n");
    assert_has(session.turn(change("a.txt", "three", "four")).result().error(), &["save it"]);
    assert_eq!(project.read("a.txt"), "three\n");
    assert!([&plain, &reader].iter().all(|client| client.heard("fs/write_text_file").is_empty()));
}

#[test]
fn a_write_that_the_client_refuses_is_not_made_behind_its_back() {
    let project = project_with("one\n");
    let client = Client::with_habits(&project, json!({"refuses": true}));
    let request = client.session(BYPASS).turn(change("a.txt", "one", "two"));
    assert_has(request.result().error(), &["the buffer is locked"]);
    assert_eq!(project.read("a.txt"), "one\n");
}

#[test]
fn files_go_by_the_clients_name_for_a_linked_folder() {
    let project = project_with("one\n");
    std::os::unix::fs::symlink(project.root(), project.path("../link")).unwrap();
    let client = Client::start(&project);
    let session = client.open(json!({"cwd": project.path("../link")}));
    client.type_in("../link/a.txt", "typed\n");
    assert_has(session.turn([Reply::read("a.txt")]).result().ok(), &["typed"]);
    assert_eq!(session.cards()[0]["locations"][0]["path"], json!(project.path("../link/a.txt")));
}
