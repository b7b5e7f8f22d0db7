//! An agent that is another program. What its transcript gains is sent as prompts, and what it
//! does is written back there. The program runs for one turn, and resumes its session in the next.

mod command;
mod question;

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde_json::json;
use tandem_model::{Block, Role, ToolCall, ToolResult, Usage};
use tandem_text::{first_line, printable};
use tokio::time::{sleep, timeout};

use crate::conversation::digest::without_middle;
use crate::conversation::{Record, is_note, view};
use crate::ports::remote::{Launch, Link, News};
use crate::turn::Turn;
use crate::{Ending, Level, Reason, cost, lock, pipeline};
pub use command::Command;

const START_WAIT: Duration = Duration::from_secs(30);
/// For it to wind up after a cancel.
const CANCEL_WAIT: Duration = Duration::from_secs(2);
/// While no question of its own waits for the person.
const SILENCE_LIMIT: Duration = Duration::from_secs(60 * 60);
const LONGEST_OUTPUT: usize = 30_000;
/// For each prompt: the bytes of its text, and its calls and questions.
const MOST_TEXT: usize = 8 << 20;
const MOST_STEPS: usize = 10_000;
const MOST_OPEN_QUESTIONS: usize = 100;
/// Begins the note that keeps the id of its session.
const SESSION: &str = "ACP session: ";
const AFRESH: &str = "It could not resume, so it started afresh, without its earlier conversation.";

/// One turn of such an agent.
pub struct Remote<'a> {
    turn: &'a Turn,
    command: Command,
    link: Option<Box<dyn Link>>,
    /// How many of the transcript's texts it has had.
    sent: usize,
    /// The reply that is streaming, and the last whole one.
    text: String,
    last_reply: String,
    /// By their own ids.
    running: BTreeMap<String, ToolCall>,
    /// What has been counted of its session's cost.
    counted_usd: f64,
    is_afresh: bool,
}

impl<'a> Remote<'a> {
    /// `None` for an agent that runs here.
    pub fn of(turn: &'a Turn) -> Option<Self> {
        let (link, sent, text, last_reply, running, counted_usd, is_afresh) = Default::default();
        let command = turn.session.role()?.command.clone()?;
        Some(Self { turn, command, link, sent, text, last_reply, running, counted_usd, is_afresh })
    }

    /// Sends what is new in the transcript, and follows its work to the end.
    pub async fn prompt(&mut self) -> Result<(), Ending> {
        let turn = self.turn;
        self.check_budget()?;
        let mut parts = Vec::new();
        if self.link.is_none() {
            parts =
                turn.cancel.run_until_cancelled(self.open()).await.ok_or(Reason::Cancelled)??;
        }
        let (texts, _) = self.texts();
        for text in texts.iter().skip(self.sent).filter(|text| session_in(text).is_none()) {
            // At the start of a prompt, a task could pass for the person's slash command.
            parts.push(if is_note(text) { text.clone() } else { format!("Your task:\n{text}") });
        }
        self.sent = texts.len();
        // Like a command, it may change the disk.
        let work = pipeline::tracked(turn, "", self.converse(parts.join("\n\n")));
        work.await.ok_or(Reason::Cancelled)?
    }

    /// Ends the program, and returns its last reply.
    pub async fn end(self, ending: &mut Ending) -> String {
        if let Some(link) = self.link {
            let errors = printable(link.close().await.trim());
            if let Some(message) = ending.message.as_mut().filter(|_| !errors.is_empty()) {
                *message += &format!("\nThe end of its standard error:\n{errors}");
            }
        }
        let remark = if self.is_afresh { format!("\n({AFRESH})") } else { String::new() };
        self.last_reply + &remark
    }

    /// Returns what a new session is told first.
    async fn open(&mut self) -> Result<Vec<String>, Ending> {
        let Turn { services, session, .. } = self.turn;
        let Command { line, cwd } = self.command.clone();
        let starts_in = session.folder(services);
        let not_started = |cause| Reason::Failed.because(format!("`{line}` was not run. {cause}"));
        let permitted = pipeline::may_start(self.turn, &line, starts_in.clone()).await;
        let command = permitted.map_err(not_started)?;
        let (texts, answered) = self.texts();
        let earlier = texts.iter().rev().find_map(|text| session_in(text));
        let works_in = cwd.unwrap_or_else(|| starts_in.clone());
        let launch = Launch { command, starts_in, works_in, session: earlier.clone() };
        let link = services.ports.remotes.start(launch);
        let link = self.link.insert(link.map_err(|error| not_started(error.to_string()))?);
        let opened = async {
            loop {
                match link.next().await {
                    News::Opened { session } => return Ok(session),
                    News::Lost(how) => return Err(how),
                    // The replay of its past.
                    _ => {}
                }
            }
        };
        let silent = |_| Err(format!("opened no session in {} s", START_WAIT.as_secs()));
        let opened = timeout(START_WAIT, opened).await.unwrap_or_else(silent);
        let id = opened.map_err(|how| self.lost(&how))?;
        self.sent = answered;
        if earlier.as_ref() == Some(&id) {
            self.counted_usd = lock(&session.conversation).totals.all.cost_usd;
            return Ok(Vec::new());
        }
        self.is_afresh = earlier.is_some();
        if self.is_afresh {
            session.events.notice(Level::Warning, AFRESH);
        }
        session.record(Record::Note { text: format!("{SESSION}{}", json!(id)) })?;
        let prompt = session.role().map(|role| role.prompt.clone()).filter(|text| !text.is_empty());
        let duty = services.texts().agent_report.to_owned();
        Ok([duty].into_iter().chain(prompt).collect())
    }

    /// All that it has been told or is to be, and how much of that came before its last reply.
    fn texts(&self) -> (Vec<String>, usize) {
        let (mut texts, mut answered) = (Vec::new(), 0);
        for message in lock(&self.turn.session.conversation).history.messages.iter() {
            match message.role {
                Role::Assistant => answered = texts.len(),
                _ => texts.extend(message.blocks.iter().filter_map(Block::text).map(str::to_owned)),
            }
        }
        (texts, answered)
    }

    async fn converse(&mut self, prompt: String) -> Result<(), Ending> {
        let turn = self.turn;
        let Some(mut link) = self.link.take() else { return Ok(()) };
        let charges = || lock(&turn.session.conversation).totals.all.requests;
        let before = charges();
        link.prompt(prompt);
        let ended = turn.cancel.run_until_cancelled(self.follow(link.as_mut())).await;
        let ending = match ended.unwrap_or(Err(Reason::Cancelled.into())) {
            Ok(ending) => ending,
            Err(ending) => {
                link.cancel();
                let _ = timeout(CANCEL_WAIT, self.follow(link.as_mut())).await;
                ending
            }
        };
        self.link = Some(link);
        for id in Vec::from_iter(self.running.keys().cloned()) {
            self.end_call(&id, false, "It did not say how this call ended.")?;
        }
        self.keep_text()?;
        if charges() == before && ending.reason == Reason::Done {
            self.charge(None)?;
        }
        if ending.reason == Reason::Done { Ok(()) } else { Err(ending) }
    }

    /// An error is a reason of ours to cut it short.
    async fn follow(&mut self, link: &mut dyn Link) -> Result<Ending, Ending> {
        let mut questions = FuturesUnordered::new();
        let (mut text_bytes, mut steps) = (0, 0);
        loop {
            if let Some(excess) = excess(text_bytes, steps, questions.len()) {
                return Ok(self.lost(&format!("sent over {excess}")));
            }
            let news = tokio::select! {
                biased;
                Some(()) = questions.next() => continue,
                news = link.next() => news,
                () = sleep(SILENCE_LIMIT), if questions.is_empty() => {
                    News::Lost(format!("said nothing for {} minutes", SILENCE_LIMIT.as_secs() / 60))
                }
            };
            steps += usize::from(matches!(news, News::CallStarted { .. } | News::Asks(_)));
            match news {
                News::Text(text) => {
                    text_bytes += text.len();
                    self.text += &text;
                }
                News::CallStarted { id, name, title } => self.start_call(id, name, &title)?,
                News::CallEnded { id, ok, output } => self.end_call(&id, ok, &output)?,
                News::Cost(total) if total > 0.0 && total != self.counted_usd => {
                    // Some count from nothing again after a resume.
                    let known =
                        if total < self.counted_usd - 1e-9 { 0.0 } else { self.counted_usd };
                    self.counted_usd = total;
                    if total - known > 1e-9 {
                        self.charge(Some(total - known))?;
                        self.check_budget()?;
                    }
                }
                News::Asks(question) => questions.push(question::ask(self.turn, question)),
                News::Ended(ending) => return Ok(ending),
                News::Lost(how) => return Ok(self.lost(&how)),
                News::Opened { .. } | News::Cost(_) => {}
            }
        }
    }

    fn keep_text(&mut self) -> io::Result<()> {
        let text = std::mem::take(&mut self.text);
        if text.trim().is_empty() {
            return Ok(());
        }
        self.last_reply.clone_from(&text);
        self.turn.record(Record::Reply { blocks: vec![Block::Text { text }] })
    }

    fn start_call(&mut self, id: String, name: String, title: &str) -> io::Result<()> {
        let Turn { services, session, .. } = self.turn;
        let arguments = json!({"description": title}).to_string();
        let call = ToolCall { id: id.clone(), name, arguments, extra: Default::default() };
        let mut blocks = [Block::Call(call)];
        lock(&session.conversation).name_calls(&mut blocks);
        if let [Block::Call(call)] = blocks {
            session.events.send(view::started(&call, &services.workspace));
            self.running.insert(id, call);
        }
        self.keep_text()
    }

    /// Its calls may overlap, so each is stored along with its result.
    fn end_call(&mut self, id: &str, ok: bool, output: &str) -> io::Result<()> {
        let Some(call) = self.running.remove(id) else { return Ok(()) };
        let content = without_middle(output, LONGEST_OUTPUT);
        let summary = if ok { "done".to_owned() } else { printable(&first_line(output, 200)) };
        let result = ToolResult { id: call.id.clone(), content, ok };
        self.turn.record(Record::Reply { blocks: vec![Block::Call(call)] })?;
        self.turn.record(Record::Result { result, summary, diff: None, images: Vec::new() })
    }

    fn charge(&self, cost_usd: Option<f64>) -> io::Result<()> {
        let Turn { services, session, .. } = self.turn;
        let model = session.role().map(|role| format!("acp/{}", role.name())).unwrap_or_default();
        let usage = Usage::default();
        let stored =
            session.record(Record::Usage { model, usage, cost_usd, ms: 0, is_side_job: false });
        services.send_status();
        stored
    }

    fn check_budget(&self) -> Result<(), Ending> {
        let checked = cost::check(&self.turn.services, self.turn.model()?.as_ref());
        checked.map_err(|cause| Reason::Budget.because(cause))
    }

    fn lost(&self, how: &str) -> Ending {
        Reason::Failed.because(printable(&format!("`{}` {how}.", self.command.line)))
    }
}

/// The limit that it has passed, if any.
fn excess(text_bytes: usize, steps: usize, open_questions: usize) -> Option<String> {
    if text_bytes > MOST_TEXT {
        Some(format!("{} MiB of text", MOST_TEXT >> 20))
    } else if steps > MOST_STEPS {
        Some(format!("{MOST_STEPS} calls and questions"))
    } else {
        (open_questions > MOST_OPEN_QUESTIONS)
            .then(|| format!("{MOST_OPEN_QUESTIONS} questions at once"))
    }
}

fn session_in(text: &str) -> Option<String> {
    let line = text.lines().nth(1).filter(|_| is_note(text))?;
    serde_json::from_str(line.strip_prefix(SESSION)?).ok()
}
