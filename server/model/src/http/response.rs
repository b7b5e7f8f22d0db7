//! What every HTTP request of Tandem's needs, whatever it is for.

use reqwest::Response;

/// Reads until the body ends or `body` holds more than `most` bytes. What has been read stays there
/// after an error or a timeout.
pub async fn read_past(
    response: &mut Response,
    most: usize,
    body: &mut Vec<u8>,
) -> reqwest::Result<()> {
    while body.len() <= most
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(())
}

/// The deepest cause, which is the one that says what happened.
pub fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
