use super::*;

#[test]
fn the_lead_only_directs_and_workers_share_a_scratch_folder_unasked() {
    let project = project_with("one\n");
    let gate = project.model.gate();
    let held = gate.clone();
    project.model.agent_by("Note it.", move |request| {
        if !request.results().is_empty() {
            return done();
        }
        let text = request.user_text();
        let folder = text.split(' ').find(|word| word.ends_with("/scratch")).unwrap_or_default();
        let team = Reply::call("TeamCreate", json!({"team_name": "mine"}));
        Reply::write(&format!("{folder}/found.md"), "x")
            .and(Reply::write("b.txt", "x"))
            .and(team)
            .held(&held)
    });
    let start = Reply::call("Agent", json!({"prompt": "Note it."}));
    project.model.script([Reply::read("a.txt").and(start), Reply::text("Under way."), done()]);
    let run = project.spawn(&["Go.", "--agent", "coordinator"]);
    run.wait_for_stdout("Under way.");
    gate.open();
    succeeds(run.finish());
    let lead = project.model.request(1);
    assert_eq!(lead.tool_names(), ["TaskStop", "Agent", "SendMessage"]);
    assert_has(&lead.told(), &["no tool called Read", "in the background"]);
    let (first, last) = project.model.requests_of("Note it.");
    assert!(!first.mentions("Go."));
    assert_eq!(successes::<3>(&last.results().try_into().unwrap()), [true, false, false]);

    assert!(play(&project, &["--continue", "Read."], [Reply::read("a.txt")]).result().is_error);
}

#[test]
fn the_person_turns_it_on_and_off() {
    let project = project_with("one\n");
    let editor = Setup::plugin().start(&project);
    slash(&editor, "/coordinator");
    assert!(turn(&project, &editor, [Reply::read("a.txt")]).result().is_error);
    slash(&editor, "/coordinator off");
    assert!(!turn(&project, &editor, [Reply::read("a.txt").fresh_prefix()]).result().is_error);
}
