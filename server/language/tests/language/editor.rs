//! What is sent to a plugin, and what is made of its answers.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tandem_agent::ports::language::{Found, LanguageServers, Problem, Query};
use tandem_language::plugin::{
    DiagnosticsParams, DiagnosticsReport, LanguageRequestParams, LanguageResult,
};
use tandem_language::{EditorServers, Plugin};
use tandem_text::Unit;

use crate::project::{eventually, source};

/// Never answers if it has no answer.
struct Canned {
    answer: Option<Value>,
    asked: Mutex<Vec<Value>>,
}

impl Canned {
    async fn ask<T: DeserializeOwned>(&self, params: impl Serialize) -> Result<T, String> {
        self.asked.lock().unwrap().push(json!(params));
        match &self.answer {
            Some(answer) => T::deserialize(answer).map_err(|error| error.to_string()),
            None => std::future::pending().await,
        }
    }
}

#[async_trait]
impl Plugin for Canned {
    async fn diagnostics(&self, params: DiagnosticsParams) -> Result<DiagnosticsReport, String> {
        self.ask(params).await
    }

    async fn language_request(
        &self,
        params: LanguageRequestParams,
    ) -> Result<Vec<LanguageResult>, String> {
        self.ask(params).await
    }
}

fn editor(answer: impl Into<Option<Value>>) -> (EditorServers, Arc<Canned>) {
    let plugin = Arc::new(Canned { answer: answer.into(), asked: Mutex::default() });
    (EditorServers::new(plugin.clone()), plugin)
}

fn on_line(line: usize) -> Value {
    json!({"start": {"line": line, "character": 0}, "end": {"line": line, "character": 1}})
}

#[tokio::test(start_paused = true)]
async fn only_current_errors_and_warnings_count() {
    let (servers, _) = editor(json!({
        "unchecked": ["file:///p/a.txt"],
        "notReady": ["file:///p/slow.py"],
        "diagnostics": {
            "file:///p/slow.py": [{"range": on_line(0), "message": "old"}],
            "file:///p/caf%C3%A9.py": [
                {"range": on_line(3), "severity": 2, "source": "Ruff", "message": "two\n  lines"},
                {"range": on_line(4), "severity": 4, "message": "a hint"},
                {"range": on_line(5), "severity": 1, "source": "tandem", "message": "Allow?"},
            ],
        },
    }));
    let paths = ["/p/a.txt", "/p/slow.py", "/p/forgotten.py"].map(PathBuf::from);
    let checked = servers.check(&paths).await;
    assert_eq!(checked.unchecked, [(paths[0].clone(), None)].into());
    assert_eq!(checked.not_ready, paths[1..]);
    let warning =
        Problem { line: 3, is_error: false, message: "two lines".into(), checker: "ruff".into() };
    assert_eq!(checked.problems, [("/p/café.py".into(), vec![warning])].into());

    assert!(servers.may_check(Path::new("/p/b.py")) && !servers.may_check(Path::new("/p/b.txt")));
    tokio::time::advance(Duration::from_secs(31)).await;
    assert!(servers.may_check(Path::new("/p/b.txt")));
}

#[tokio::test(start_paused = true)]
async fn a_plugin_that_never_answers_is_given_up_on() {
    let ((servers, _), file) = (editor(None), source("/p/a.py", ""));
    assert!(servers.ask(&file, Query::Hover(0)).await.unwrap_err().contains("in time"));
    let paths = [file.path];
    assert_eq!(servers.check(&paths).await.not_ready, paths);
}

#[tokio::test]
async fn files_on_disk_are_warmed_up_once() {
    let (servers, plugin) = editor(json!({}));
    let file = source(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml"), "");
    servers.sync(vec![file.clone(), source("/p/absent.py", "")], Vec::new());
    servers.sync(vec![file], Vec::new());
    eventually("a request", || !plugin.asked.lock().unwrap().is_empty()).await;
    let asked = plugin.asked.lock().unwrap();
    assert_eq!((asked.len(), asked[0]["uris"].as_array().unwrap().len()), (1, 1));
}

#[tokio::test]
async fn a_rename_asks_in_utf_16_and_keeps_the_unit_of_the_answer() {
    let edit = json!({"changes": {"file:///p/a.py": [{"range": on_line(1), "newText": "y"}]}});
    let (servers, plugin) = editor(json!([
        {"result": null, "encoding": "utf-16"},
        {"result": edit, "encoding": "utf-8"},
        {"result": edit, "encoding": "utf-32"},
    ]));
    let file = source("/p/a.py", "\r\n'é😀', x");
    let found = servers.ask(&file, Query::Rename(file.text.len() - 1, "y".into())).await;
    let Ok(Found::Fixes(fixes)) = found else { panic!("{found:?}") };
    assert_eq!((fixes.len(), fixes[0].unit, fixes[0].edits[&file.path].len()), (1, Unit::Utf8, 1));
    let asked = &plugin.asked.lock().unwrap()[0];
    assert_eq!(
        (&asked["uri"], &asked["method"]),
        (&json!("file:///p/a.py"), &json!("textDocument/rename"))
    );
    assert_eq!(asked["params"]["position"], json!({"line": 1, "character": 7}));
}

#[tokio::test]
async fn an_edit_that_moves_a_file_is_refused_whole() {
    let edit = json!({"documentChanges": [
        {"textDocument": {"uri": "file:///p/lib.rs"}, "edits": [{"range": on_line(0), "newText": "b"}]},
        {"kind": "rename", "oldUri": "file:///p/a.rs", "newUri": "file:///p/b.rs"},
    ]});
    let action = json!([{"title": "Move", "edit": edit}, {"title": "Run", "command": "run"}]);
    for (result, query) in [(edit, Query::Rename(0, "b".into())), (action, Query::QuickFixes(0))] {
        let (servers, _) = editor(json!([{"result": result}]));
        let advice = servers.ask(&source("/p/lib.rs", "a"), query).await.unwrap_err();
        assert!(advice.contains("would rename /p/a.rs") && advice.contains("Bash"), "{advice}");
    }
}
