//! A WebSocket, with one message a frame.

use std::future::ready;

use futures::{Sink, SinkExt, Stream, StreamExt};
use reqwest::StatusCode;
use reqwest::header::{
    CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_PROTOCOL,
    SEC_WEBSOCKET_VERSION, UPGRADE,
};
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use serde_json::json;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::Role;
use tokio_tungstenite::tungstenite::{Error, Message};

use super::http::{Endpoint, unexpected};
use crate::failure::Failure;

/// It opens through the HTTP client, so that proxies, certificates and tokens work as elsewhere.
pub async fn open(
    endpoint: &Endpoint,
) -> Result<
    (
        impl Sink<ClientJsonRpcMessage, Error = Error> + Unpin + use<>,
        impl Stream<Item = ServerJsonRpcMessage> + Unpin + use<>,
    ),
    Failure,
> {
    let key = generate_key();
    let response = endpoint.send(|http| {
        http.get(endpoint.url.clone())
            .header(CONNECTION, "Upgrade")
            .header(UPGRADE, "websocket")
            .header(SEC_WEBSOCKET_VERSION, "13")
            .header(SEC_WEBSOCKET_PROTOCOL, "mcp")
            .header(SEC_WEBSOCKET_KEY, &key)
    });
    let response = response.await?;
    let proof = response.headers().get(SEC_WEBSOCKET_ACCEPT);
    if response.status() != StatusCode::SWITCHING_PROTOCOLS
        || proof.is_none_or(|proof| *proof != derive_accept_key(key.as_bytes()))
    {
        return Err(unexpected(&response));
    }
    let upgraded = response.upgrade().await.map_err(Failure::lost)?;
    let (sink, frames) =
        WebSocketStream::from_raw_socket(upgraded, Role::Client, None).await.split();
    let encode =
        |message: ClientJsonRpcMessage| ready(Ok(Message::text(json!(message).to_string())));
    let decode = |frame: Result<Message, Error>| {
        ready(frame.ok().and_then(|frame| serde_json::from_slice(&frame.into_data()).ok()))
    };
    Ok((sink.with(encode), frames.take_while(|frame| ready(frame.is_ok())).filter_map(decode)))
}
