//! What went wrong, sorted by what may safely be done about it.

use std::error::Error;
use std::{fmt, io};

use rmcp::ErrorData;
use rmcp::service::{ClientInitializeError, ServiceError};
use rmcp::transport::AuthError;
use rmcp::transport::streamable_http_client::StreamableHttpError;

const ANSWERED: &str = "it answered";
/// Servers built on the TypeScript SDK's examples refuse an unknown session so, not with a 404.
const UNKNOWN_SESSION: [&str; 2] =
    ["Bad Request: No valid session ID", "Bad Request: Server not initialized"];

#[derive(Debug, Clone)]
pub enum Failure {
    /// With the `WWW-Authenticate` header, if there was one.
    SignIn(Option<String>),
    /// The connection or session was gone before the request could run.
    Forgotten,
    /// No answer came, so the request may have run.
    Lost(String),
    /// The server works, and its answer is an error.
    Refused(String),
}

impl Failure {
    pub fn lost(error: impl Error + 'static) -> Self {
        Self::of(&error)
    }

    pub fn closed() -> Self {
        Self::Lost("the connection closed".to_owned())
    }

    /// `answer` is `HTTP STATUS`, perhaps with `: BODY`. A web page says no more than its status.
    pub fn answered(answer: &str) -> Self {
        let said = answer.split_once(": <").map_or(answer, |(status, _page)| status);
        Self::Lost(format!("{ANSWERED} {}", said.trim_end_matches([':', ' '])))
    }

    /// As the address of an SSE server does.
    pub fn takes_no_posts(&self) -> bool {
        let Self::Lost(cause) = self else { return false };
        [404, 405].iter().any(|status| cause.starts_with(&format!("{ANSWERED} HTTP {status}")))
    }

    fn of(error: &(dyn Error + 'static)) -> Self {
        use StreamableHttpError::{Auth, Client, UnexpectedServerResponse};
        if let Some(own) = error.downcast_ref::<Self>() {
            return own.clone();
        }
        if let Some(AuthError::AuthorizationRequired | AuthError::TokenRefreshRejected(_)) =
            error.downcast_ref()
        {
            return Self::SignIn(None);
        }
        if error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe)
        {
            return Self::closed();
        }
        match error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
            Some(http) if http.auth_challenge().is_some() => {
                Self::SignIn(http.auth_challenge().map(str::to_owned))
            }
            Some(UnexpectedServerResponse(text)) if text.starts_with("HTTP 401") => {
                Self::SignIn(None)
            }
            Some(UnexpectedServerResponse(text)) if text.starts_with("HTTP ") => {
                Self::answered(text)
            }
            Some(Client(inner)) => Self::of(inner),
            Some(Auth(inner)) => Self::of(inner),
            // The outer errors repeat the address, which may hold a key.
            _ => match (error.source(), error.downcast_ref::<reqwest::Error>()) {
                (Some(source), _) => Self::of(source),
                (None, Some(_)) => Self::Lost("the HTTP request failed".to_owned()),
                (None, None) => Self::Lost(error.to_string()),
            },
        }
    }
}

impl From<ErrorData> for Failure {
    fn from(error: ErrorData) -> Self {
        let ErrorData { code, message, data, .. } = error;
        if code.0 == -32000 && UNKNOWN_SESSION.iter().any(|text| message.starts_with(text)) {
            return Self::Forgotten;
        }
        Self::Refused(data.map_or_else(|| message.to_string(), |data| format!("{message} {data}")))
    }
}

impl From<ServiceError> for Failure {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) => error.into(),
            ServiceError::TransportSend(error) => Self::of(&*error.error),
            ServiceError::TransportClosed => Self::closed(),
            ServiceError::ResponseTooLarge { max_line_length } => {
                Self::Refused(format!("its answer is over {} MiB", max_line_length >> 20))
            }
            other => Self::Lost(other.to_string()),
        }
    }
}

impl From<ClientInitializeError> for Failure {
    fn from(error: ClientInitializeError) -> Self {
        use ClientInitializeError::*;
        match error {
            LegacyFallbackFailed { fallback, .. } => (*fallback).into(),
            TransportError { error, .. } => Self::of(&*error.error),
            ConnectionClosed(_) => Self::closed(),
            JsonRpcError(error) => error.into(),
            other => Self::Lost(other.to_string()),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SignIn(_) => write!(f, "it wants a sign-in"),
            Self::Forgotten => write!(f, "it has forgotten the session"),
            Self::Lost(cause) | Self::Refused(cause) => f.write_str(cause.trim()),
        }
    }
}

impl Error for Failure {}
