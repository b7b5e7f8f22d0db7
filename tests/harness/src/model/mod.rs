//! A scripted model on loopback that is as strict as the real APIs.

mod chat;
mod gate;
mod gemini;
mod http;
mod lane;
mod messages;
mod ollama;
mod reply;
mod request;
mod responses;
mod rules;
mod side;
mod signature;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::io;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

pub use gate::Gate;
pub use reply::{Reply, Stop};
pub use request::{Request, ToolResult};

use crate::wait::{Faults, Watched};
use http::Connection;
use lane::Lane;
use side::Side;

/// A wire protocol. The model answers each request in the protocol of its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Messages,
    Chat,
    Responses,
    Gemini,
    Ollama,
}

impl Protocol {
    pub const ALL: [Self; 5] =
        [Self::Messages, Self::Chat, Self::Responses, Self::Gemini, Self::Ollama];

    /// The model accepts only keys that start with this.
    pub fn key(self) -> &'static str {
        match self {
            Self::Messages => "scripted-messages-key",
            Self::Chat | Self::Responses => "scripted-chat-key",
            Self::Gemini => "scripted-gemini-key",
            Self::Ollama => "scripted-ollama-key",
        }
    }

    /// A value for `--model`.
    pub fn model_name(self) -> &'static str {
        match self {
            Self::Messages => "anthropic/claude-sonnet-5-6",
            Self::Chat => "chat/scripted",
            Self::Responses => "openai/gpt-6.2-sol",
            Self::Gemini => "gemini/gemini-4-neon",
            Self::Ollama => "ollama/scripted",
        }
    }
}

/// Answers requests with scripted replies, in order.
///
/// The test fails on a request that the real API would reject, that has no reply, or that does not
/// extend the one before it (see [`Reply::fresh_prefix`]), and on a reply that is never asked for.
pub struct Model {
    address: SocketAddr,
    script: Arc<Watched<Script>>,
}

type Responder = Box<dyn FnMut(&Request) -> Reply + Send>;

#[derive(Default)]
struct Script {
    replies: VecDeque<Reply>,
    fallback: Option<Responder>,
    requests: Vec<Request>,
    side_responder: Option<Responder>,
    side_requests: Vec<Request>,
    lanes: Vec<Lane>,
    side: Side,
    paused: bool,
    stopped: bool,
}

impl Model {
    pub(crate) fn start(faults: &Faults) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a loopback port");
        let address = listener.local_addr().expect("it is bound");
        let script = Watched::new(Script::default(), faults);
        let model = Self { address, script: script.clone() };
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                if script.with(|script| script.stopped) {
                    break;
                }
                let script = script.clone();
                // An I/O error means that the client hung up, which it may do at any time.
                thread::spawn(move || serve(stream, &script));
            }
        });
        model
    }

    /// The address, with no path.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Adds replies to the end of the script.
    pub fn script(&self, replies: impl IntoIterator<Item = Reply>) {
        self.script.with(|script| script.replies.extend(replies));
    }

    /// Computes the reply to any request that comes when the script is used up.
    pub fn otherwise(&self, respond: impl FnMut(&Request) -> Reply + Send + 'static) {
        self.script.with(|script| script.fallback = Some(Box::new(respond)));
    }

    /// Answers the requests that declare no tools, such as a judge's. They then play no part in the
    /// script.
    pub fn aside(&self, respond: impl FnMut(&Request) -> Reply + Send + 'static) {
        self.script.with(|script| script.side_responder = Some(Box::new(respond)));
    }

    /// Answers the subagent whose prompt is `task`, apart from the script.
    pub fn agent_by(&self, task: &str, respond: impl FnMut(&Request) -> Reply + Send + 'static) {
        let lane =
            Lane { task: task.to_owned(), respond: Box::new(respond), first: None, latest: None };
        self.script.with(|script| script.lanes.push(lane));
    }

    /// The same, with these replies in order.
    pub fn agent(&self, task: &str, replies: impl IntoIterator<Item = Reply>) {
        let (mut replies, faults) =
            (Vec::from_iter(replies).into_iter(), self.script.faults.clone());
        self.agent_by(task, move |request| {
            replies.next().unwrap_or_else(|| {
                faults.add(format!("no reply is scripted for an agent's {request:?}"));
                Reply::status(400, "unscripted")
            })
        });
    }

    /// Waits for that subagent, and returns its first request and its latest.
    #[track_caller]
    pub fn requests_of(&self, task: &str) -> (Request, Request) {
        self.script.wait(&format!("the agent of {task:?}"), |script| {
            let lane = script.lanes.iter().find(|lane| lane.task == task)?;
            lane.first.clone().zip(lane.latest.clone())
        })
    }

    /// The requests that [`Self::aside`] has answered.
    pub fn side_requests(&self) -> Vec<Request> {
        self.script.with(|script| script.side_requests.clone())
    }

    /// Answers requests such as `GET /path` with a status and a body, computed from theirs.
    pub fn serve<B: Into<Vec<u8>>>(
        &self,
        target: &str,
        respond: impl Fn(&[u8]) -> (u16, B) + Send + Sync + 'static,
    ) {
        let handler = Arc::new(move |body: &[u8]| {
            let (status, answer) = respond(body);
            (status, answer.into())
        });
        self.script.with(|script| script.side.0.insert(target.to_owned(), handler));
    }

    /// A closed gate, for [`Reply::held`] and [`Reply::and_wait`].
    pub fn gate(&self) -> Gate {
        Gate::new(&self.script.faults)
    }

    /// Waits for the request with this index, counted from 0.
    #[track_caller]
    pub fn request(&self, index: usize) -> Request {
        let what = format!("request {index} to the model");
        self.script.wait(&what, |script| script.requests.get(index).cloned())
    }

    /// The requests so far.
    pub fn requests(&self) -> Vec<Request> {
        self.script.with(|script| script.requests.clone())
    }

    /// Waits until the whole script has been asked for, and returns the latest request.
    #[track_caller]
    pub fn last_request(&self) -> Request {
        self.script.wait("the model's last request", |script| {
            script.requests.last().filter(|_| script.replies.is_empty()).cloned()
        })
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        let unused = self.script.with(|script| {
            script.stopped = true;
            script.replies.len()
        });
        // Wakes the listener, so that it sees `stopped`.
        let _ = TcpStream::connect(self.address);
        if unused > 0 {
            self.script.faults.add(format!("{unused} scripted replies were never asked for"));
        }
        self.script.faults.check();
    }
}

fn serve(stream: TcpStream, script: &Watched<Script>) -> io::Result<()> {
    let mut connection = Connection::new(stream)?;
    let received = connection.receive()?;
    if let Some(respond) = script.with(|script| script.side.0.get(received.route()).cloned()) {
        let (status, body) = respond(&received.body);
        return connection.respond(status, &[], body);
    }
    match Request::parse(received).and_then(|request| script.with(|script| script.take(request))) {
        Ok((request, reply)) => reply.send(&request, &mut connection),
        Err(fault) => {
            script.faults.add(format!("the model rejected a request: {fault}"));
            connection.respond(400, &[], reply::error_body("invalid_request_error", &fault))
        }
    }
}

impl Script {
    /// Records a request and picks its reply.
    fn take(&mut self, mut request: Request) -> Result<(Request, Reply), String> {
        if let Some(respond) =
            self.side_responder.as_mut().filter(|_| request.tool_names().is_empty())
        {
            rules::check(&request)?;
            self.side_requests.push(request.clone());
            return Ok((request.clone(), respond(&request)));
        }
        if let Some(lane) = lane::of(&mut self.lanes, &request) {
            return lane.take(&request).map(|reply| (request, reply));
        }
        let index = self.requests.len();
        let numbered = |fault: String| format!("request {index}: {fault}");
        (request.index, request.follows_pause) = (index, self.paused);
        self.requests.push(request.clone());
        rules::check(&request).map_err(numbered)?;
        let reply = self.replies.pop_front().or_else(|| Some(self.fallback.as_mut()?(&request)));
        let reply =
            reply.ok_or_else(|| numbered(format!("no reply is scripted for {request:?}")))?;
        if let [.., previous, _] = &self.requests[..]
            && !reply.fresh_prefix
        {
            rules::check_extends(previous, &request).map_err(numbered)?;
        }
        self.paused = matches!(reply.stop, Some(Stop::Other("pause_turn")));
        Ok((request, reply))
    }
}
