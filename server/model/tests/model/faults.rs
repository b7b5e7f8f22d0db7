//! Providers that stall, send garbage or never end, in every protocol.

use std::convert::Infallible;
use std::time::Duration;

use bytes::Bytes;
use futures::stream::{self, Stream, StreamExt};
use serde_json::{Value, json};
use tandem_model::wire::Protocol::{self, *};
use tandem_model::*;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Instant, sleep};

use crate::serve::{STREAM, framed, target};

const ALL: [Protocol; 5] = [Anthropic, Responses, Chat, Gemini, Ollama];
const MINUTE: Duration = Duration::from_secs(60);

fn text(protocol: Protocol, text: &str) -> String {
    let event = match protocol {
        Anthropic => json!({"type": "content_block_delta", "index": 0, "delta": {"text": text}}),
        Responses => json!({"type": "response.output_text.delta", "delta": text}),
        Chat => json!({"choices": [{"delta": {"content": text}}]}),
        Gemini => json!({"candidates": [{"content": {"parts": [{"text": text}]}}]}),
        Ollama => json!({"message": {"content": text}}),
    };
    framed(protocol, &[event])
}

fn call(protocol: Protocol, index: usize) -> String {
    let input = json!({"path": "é.txt"});
    let function = json!({"name": "Read", "arguments": input.to_string()});
    let event = match protocol {
        Anthropic => {
            let block = json!({"type": "tool_use", "name": "Read", "input": input});
            json!({"type": "content_block_start", "index": index, "content_block": block})
        }
        Responses => {
            let item = json!({"type": "function_call", "name": "Read", "arguments": function["arguments"]});
            json!({"type": "response.output_item.done", "item": item})
        }
        Chat => {
            json!({"choices": [{"delta": {"tool_calls": [{"index": index, "function": function}]}}]})
        }
        Gemini => {
            let part = json!({"functionCall": {"name": "Read", "args": input}});
            json!({"candidates": [{"content": {"parts": [part]}}]})
        }
        Ollama => {
            json!({"message": {"tool_calls": [{"function": {"name": "Read", "arguments": input}}]}})
        }
    };
    framed(protocol, &[event])
}

/// `None` where a call comes whole.
fn arguments(protocol: Protocol, piece: &str) -> Option<String> {
    let event = match protocol {
        Anthropic => {
            json!({"type": "content_block_delta", "index": 1, "delta": {"partial_json": piece}})
        }
        Responses => json!({"type": "response.function_call_arguments.delta", "delta": piece}),
        Chat => {
            json!({"choices": [{"delta": {"tool_calls": [{"function": {"arguments": piece}}]}}]})
        }
        Gemini | Ollama => return None,
    };
    Some(framed(protocol, &[event]))
}

fn end(protocol: Protocol) -> String {
    let event = match protocol {
        Anthropic => json!({"type": "message_stop"}),
        Responses => json!({"type": "response.completed"}),
        Chat => json!({"choices": [{"finish_reason": "stop"}]}),
        Gemini => json!({"candidates": [{"finishReason": "STOP"}]}),
        Ollama => json!({"done": true}),
    };
    framed(protocol, &[event])
}

fn whole(protocol: Protocol) -> Vec<u8> {
    [text(protocol, "Voilà: "), text(protocol, "读"), call(protocol, 1), end(protocol)]
        .concat()
        .into()
}

/// Some of these differ each time.
fn keep_alive(protocol: Protocol, number: usize) -> String {
    match number % 3 {
        0 if protocol == Ollama => "\n".to_owned(),
        0 => ": ping\n\n".to_owned(),
        1 => framed(protocol, &[json!({"type": "ping", "sequence_number": number})]),
        _ => text(protocol, ""),
    }
}

async fn read(
    protocol: Protocol,
    chunks: impl Stream<Item = impl Into<Bytes>> + Send + 'static,
) -> Result<Reply, ModelError> {
    let body =
        reqwest::Body::wrap_stream(chunks.map(|chunk| Ok::<Bytes, Infallible>(chunk.into())));
    read_reply(protocol, http::Response::new(body).into(), 1024, &mut drop, |_| ()).await
}

async fn read_all(protocol: Protocol, body: impl Into<Vec<u8>>) -> Result<Reply, ModelError> {
    read(protocol, stream::iter([body.into()])).await
}

fn each_minute(next: impl FnMut(usize) -> String) -> impl Stream<Item = String> {
    stream::iter(1..)
        .then(async |number| {
            sleep(MINUTE).await;
            number
        })
        .map(next)
}

#[tokio::test]
async fn a_stream_cut_at_any_byte_is_whole_or_is_tried_again() {
    for protocol in ALL {
        let body = whole(protocol);
        let reply = read_all(protocol, body.clone()).await.unwrap();
        assert_eq!(reply.blocks.iter().filter_map(Block::call).count(), 1);
        for length in 0..body.len() {
            match read_all(protocol, &body[..length]).await {
                Ok(cut) => {
                    assert!(cut == reply && length + 2 >= body.len(), "{protocol:?} {length}")
                }
                Err(error) => assert_eq!(error.kind, ErrorKind::Passing(None), "{error}"),
            }
        }
    }
}

#[tokio::test]
async fn damage_at_random_gives_the_same_outcome_in_any_pieces() {
    for (protocol, seed) in ALL.into_iter().flat_map(|one| (0..200).map(move |seed| (one, seed))) {
        let (mut random, mut body) = (fastrand::Rng::with_seed(seed), whole(protocol));
        for _ in 0..random.usize(..4) {
            let at = random.usize(..body.len());
            match random.u8(..3) {
                0 => body[at] = random.u8(..),
                1 => body.insert(at, random.choice(*b"\n\r\0{}\":\xff").unwrap()),
                _ => _ = body.remove(at),
            }
        }
        let pieces = Vec::from_iter(body.chunks(random.usize(1..20)).map(<[u8]>::to_vec));
        let (split, joined) =
            (read(protocol, stream::iter(pieces)).await, read_all(protocol, body).await);
        let kind = |error: ModelError| error.kind;
        assert_eq!(split.map_err(kind), joined.map_err(kind), "{protocol:?}, seed {seed}");
    }
}

#[tokio::test]
async fn garbage_is_named_and_tried_again() {
    for protocol in ALL {
        let spoilt = |with: u8| {
            let mut body = whole(protocol);
            let at = body.iter().position(|byte| *byte == b'V').unwrap();
            body[at] = with;
            body
        };
        let no_events = if protocol == Ollama { "not JSON" } else { "no stream of events" };
        for (body, cause) in [
            (b"Welcome to the guest network!\n".to_vec(), no_events),
            (Vec::new(), "no stream of events"),
            (spoilt(b'"'), "not JSON"),
            (spoilt(0xff), "invalid utf-8"),
            (format!("data: {}\n\n", "[".repeat(100_000)).into(), "not JSON"),
        ] {
            let error = read_all(protocol, body).await.unwrap_err();
            assert!(error.message.contains(cause), "{protocol:?}: {error}");
            assert_eq!(error.kind, ErrorKind::Passing(None));
        }
    }
}

#[tokio::test]
async fn what_never_ends_is_cut_off_and_not_tried_again() {
    let filler = "x".repeat(1 << 16);
    for protocol in ALL {
        let ping = framed(protocol, &[json!({"type": "ping", "padding": filler})]);
        let line = Some(filler.clone());
        for piece in [line, Some(ping), Some(text(protocol, &filler)), arguments(protocol, &filler)]
        {
            let Some(piece) = piece.map(Bytes::from) else { continue };
            let error = read(protocol, stream::repeat(piece)).await.unwrap_err();
            assert_eq!(
                error,
                ModelError::rejected("The server's answer passed 17 MiB with no end.")
            );
        }
        let calls = stream::iter(0..).map(move |index| call(protocol, index));
        let error = read(protocol, calls).await.unwrap_err();
        assert_eq!(error, ModelError::rejected("The reply passed 10000 calls and other parts."));
    }
}

#[tokio::test(start_paused = true)]
async fn keep_alives_end_after_an_hour_but_a_slow_reply_may_take_longer() {
    for protocol in ALL {
        let started = Instant::now();
        let error = read(protocol, each_minute(move |number| keep_alive(protocol, number))).await;
        let cause = "The server sent nothing but keep-alives for 60 minutes.";
        assert_eq!(error, Err(ModelError::rejected(cause)));
        // The first empty text may open a block.
        assert!((60 * MINUTE..=62 * MINUTE).contains(&started.elapsed()));

        for piece in [Some(text(protocol, "word ")), arguments(protocol, " ")].into_iter().flatten()
        {
            let slow = each_minute(move |number| match number % 50 {
                0 => piece.clone(),
                _ => keep_alive(protocol, number),
            });
            read(protocol, slow.take(200).chain(stream::iter([end(protocol)]))).await.unwrap();
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_stream_that_stays_open_after_its_last_event_is_left() {
    for protocol in [Anthropic, Responses, Ollama] {
        let open = stream::iter([whole(protocol)]).chain(stream::pending());
        assert_eq!(read(protocol, open).await, read_all(protocol, whole(protocol)).await);
    }
}

/// Runs `ask` against a server that does `serve` once the request has begun to arrive.
async fn against<T>(
    serve: impl AsyncFnOnce(&mut TcpStream),
    ask: impl AsyncFnOnce(Server) -> T,
) -> T {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut server =
        Server::new(format!("http://{}", listener.local_addr().unwrap()).parse().unwrap());
    server.is_own = true;
    let serving = async {
        let (mut socket, _) = listener.accept().await.unwrap();
        assert!(socket.read(&mut [0; 1]).await.unwrap() > 0);
        serve(&mut socket).await;
        std::future::pending().await
    };
    tokio::select! {
        never = serving => never,
        outcome = ask(server) => outcome,
    }
}

async fn failure(protocol: Protocol, server: Server, on: OnDelta<'_>) -> ModelError {
    let model = HttpModel { target: target(protocol), server, small: None };
    model.reply(Request::default(), on).await.unwrap_err()
}

async fn send(socket: &mut TcpStream, head: &str, body: &str) {
    socket.write_all(format!("HTTP/1.1 {head}\r\n\r\n{body}").as_bytes()).await.unwrap();
}

async fn without_end(socket: &mut TcpStream, head: &str) {
    send(socket, head, "{\"error\": \"").await;
    while socket.write_all(&[b'x'; 1 << 16]).await.is_ok() {}
}

// The clock is paused only when nothing is on its way, or it would run ahead of the socket.
#[tokio::test]
async fn a_stall_before_the_headers_or_in_the_stream_ends() {
    for protocol in ALL {
        let ask = async |server| failure(protocol, server, &mut drop).await;
        let error = against(async |_| tokio::time::pause(), ask).await;
        tokio::time::resume();
        assert!(error.message.ends_with(": it said nothing for 30 minutes"), "{error}");
        assert_eq!(error.kind, ErrorKind::Unreachable);

        let ask = async |server| failure(protocol, server, &mut |_| tokio::time::pause()).await;
        let error =
            against(async |socket| send(socket, STREAM, &text(protocol, "Half")).await, ask).await;
        tokio::time::resume();
        assert_eq!(
            error,
            ModelError::new(ErrorKind::Unreachable, "The server fell silent mid-answer.")
        );
    }
}

#[tokio::test]
async fn an_error_or_an_answer_without_end_is_cut_short() {
    for protocol in ALL {
        let ask = async |server| failure(protocol, server, &mut drop).await;
        let error = against(async |socket| without_end(socket, "400 Bad").await, ask).await;
        assert!(error.message.starts_with("HTTP 400: {\"error") && error.message.len() <= 600);
    }
    let ask = async |server: Server| -> Result<Value, _> { server.ask("/api/show", None).await };
    let error = against(async |socket| without_end(socket, "200 OK").await, ask).await.unwrap_err();
    assert_eq!(error.message, "The server's answer passed 16 MiB with no end.");
}

#[tokio::test]
async fn an_error_whose_body_stalls_is_reported_as_far_as_it_came() {
    let ask = async |server| failure(Chat, server, &mut drop).await;
    let error = against(async |socket| send(socket, "400 Bad", "No such").await, ask).await;
    assert_eq!(error, ModelError::rejected("HTTP 400: No such"));
}
