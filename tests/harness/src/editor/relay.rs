//! The plugin's relay of the editor's other language servers. By default there are none.

use serde_json::{Map, Value, json};

use super::Editor;
use super::session::Session;

/// The LSP diagnostics of a text.
type Checker = fn(&str) -> Vec<Value>;
type Responder = Box<dyn Fn(&Value) -> Value + Send>;

#[derive(Default)]
pub(super) struct Relay {
    checker: Option<Checker>,
    /// `Some` while requests for diagnostics wait for the test.
    held: Option<Vec<Value>>,
    responder: Option<Responder>,
}

impl Editor<'_> {
    /// Answers `tandem/diagnostics` by passing each file asked about, and each open one, through
    /// `checker`.
    pub fn check_with(&self, checker: Checker) {
        self.session.with(|session| session.relay.checker = Some(checker));
    }

    /// Leaves `tandem/diagnostics` unanswered from now on, as while a language server is busy.
    pub fn hold_diagnostics(&self) {
        self.session.with(|session| session.relay.held = Some(Vec::new()));
    }

    pub fn release_diagnostics(&self) {
        self.session.with(|session| {
            for request in session.relay.held.take().into_iter().flatten() {
                session.relay_diagnostics(request);
            }
        });
    }

    /// Computes the answer to `tandem/languageRequest` from its parameters.
    pub fn answer_language_requests(&self, respond: impl Fn(&Value) -> Value + Send + 'static) {
        self.session.with(|session| session.relay.responder = Some(Box::new(respond)));
    }
}

impl Session {
    pub fn relay_diagnostics(&mut self, request: Value) {
        if let Some(held) = &mut self.relay.held {
            return held.push(request);
        }
        let uris = &request["params"]["uris"];
        let mut answer = json!({"unchecked": uris, "notReady": [], "diagnostics": {}});
        if let Some(checker) = self.relay.checker {
            let report = |uri: &str| (uri.to_owned(), Value::from(checker(&self.text_of(uri))));
            let asked = uris.as_array().into_iter().flatten().filter_map(Value::as_str);
            let further = self.buffers.keys().map(|uri| report(uri));
            let further = further.filter(|(_, diagnostics)| *diagnostics != json!([]));
            answer["diagnostics"] = asked.map(report).chain(further).collect::<Map<_, _>>().into();
            answer["unchecked"] = json!([]);
        }
        self.respond(&request["id"], answer);
    }

    pub fn relay_request(&self, request: &Value) {
        let answer = self.relay.responder.as_ref().map(|respond| respond(&request["params"]));
        self.respond(&request["id"], answer.unwrap_or(json!([])));
    }
}
