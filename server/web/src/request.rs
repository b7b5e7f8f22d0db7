//! A GET within limits of time and size. No error quotes the URL, which may hold a password.

use std::io::Read;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use flate2::read::MultiGzDecoder;
use reqwest::header::{ACCEPT_ENCODING, CONTENT_ENCODING, HeaderMap, HeaderName};
use reqwest::{Client, Response};
use tandem_model::{read_past, root_cause};
use tandem_policy::is_private_host;
use url::Url;

const TIME_LIMIT: Duration = Duration::from_secs(30);
/// Both as it is sent and as it unpacks.
const LARGEST_BODY: usize = 5_000_000;

pub struct Body {
    pub bytes: Vec<u8>,
    pub is_cut: bool,
}

/// With `pinned`, the host is not looked up again. Redirects are the caller's to follow.
pub async fn get(
    url: &Url,
    pinned: Option<&[IpAddr]>,
    headers: HeaderMap,
) -> Result<Response, String> {
    let host = url.host_str().unwrap_or_default();
    let mut client = Client::builder()
        .user_agent(concat!("Tandem/", env!("CARGO_PKG_VERSION"), " (coding agent)"))
        .timeout(TIME_LIMIT)
        .redirect(reqwest::redirect::Policy::none());
    if let Some(addresses) = pinned {
        let sockets: Vec<_> = addresses.iter().map(|ip| SocketAddr::new(*ip, 0)).collect();
        client = client.resolve_to_addrs(host, &sockets);
    }
    // To a proxy, a private address means something else than what was judged.
    let mut addresses = pinned.into_iter().flatten().map(IpAddr::to_string);
    if is_private_host(host) || addresses.any(|address| is_private_host(&address)) {
        client = client.no_proxy();
    }
    let request = client.build().map_err(cause)?.get(url.clone());
    request.headers(headers).header(ACCEPT_ENCODING, "gzip").send().await.map_err(cause)
}

pub async fn body(mut response: Response) -> Result<Body, String> {
    let mut bytes = Vec::new();
    read_past(&mut response, LARGEST_BODY, &mut bytes).await.map_err(cause)?;
    let mut is_cut = bytes.len() > LARGEST_BODY;
    match header(&response, CONTENT_ENCODING).to_lowercase().as_str() {
        "" | "identity" => {}
        "gzip" | "x-gzip" => {
            let packed = std::mem::take(&mut bytes);
            let mut unpacked = MultiGzDecoder::new(&packed[..]).take(LARGEST_BODY as u64 + 1);
            if let (Err(error), false) = (unpacked.read_to_end(&mut bytes), is_cut) {
                return Err(format!("the answer does not unpack: {error}"));
            }
            is_cut |= bytes.len() > LARGEST_BODY;
        }
        other => return Err(format!("the answer is packed with {other}, which was not asked for")),
    }
    bytes.truncate(LARGEST_BODY);
    Ok(Body { bytes, is_cut })
}

pub fn header(response: &Response, name: HeaderName) -> String {
    let value = response.headers().get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
    value.unwrap_or_default().into_owned()
}

fn cause(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return format!("it took more than {} s", TIME_LIMIT.as_secs());
    }
    root_cause(&error.without_url())
}
