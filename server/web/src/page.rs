//! From a server's answer to text.

use std::net::IpAddr;

use encoding_rs::Encoding;
use mime::Mime;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue, LOCATION};
use tandem_agent::ports::web::{Fetched, Page};
use tandem_text::{Stored, first_line};
use tokio::sync::Semaphore;
use url::Url;

use crate::html;
use crate::request::{self, Body, header};

const WANTED: &str = "text/markdown, text/html;q=0.9, */*;q=0.8";
const LONGEST_EXCUSE: usize = 300;

/// A page's tree is some forty times its size, so pages are fetched together but converted in turn.
static CONVERTER: Semaphore = Semaphore::const_new(1);

pub async fn get(url: &Url, addresses: &[IpAddr]) -> Result<Fetched, String> {
    let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(WANTED))]);
    let response = request::get(url, Some(addresses), headers).await?;
    let (status, location) = (response.status(), header(&response, LOCATION));
    if status.is_redirection() && !location.is_empty() {
        let next = url.join(&location).map_err(|cause| format!("it redirects badly: {cause}"))?;
        return Ok(Fetched::Redirect(next));
    }
    let page = read(response, url.clone()).await;
    if status.is_success() {
        return page.map(Fetched::Page);
    }
    let excuse = page.map(|page| first_line(&page.text, LONGEST_EXCUSE)).unwrap_or_default();
    let excuse = if excuse.is_empty() { excuse } else { format!(" ({excuse})") };
    Err(format!("the server answers {status}{excuse}"))
}

async fn read(response: reqwest::Response, url: Url) -> Result<Page, String> {
    let label = header(&response, CONTENT_TYPE);
    // Servers write parameters that do not parse.
    let kind =
        label.parse().or_else(|_| label.split(';').next().unwrap_or_default().trim().parse());
    let kind: Mime = kind.unwrap_or(mime::APPLICATION_OCTET_STREAM);
    let is_media = matches!(kind.type_(), mime::IMAGE | mime::AUDIO | mime::VIDEO | mime::FONT);
    if (is_media && kind.subtype() != mime::SVG) || kind.subtype() == mime::PDF {
        return Err(not_text(&kind));
    }
    let body = request::body(response).await?;
    let place = CONVERTER.acquire().await;
    // The work keeps its place, since a cancel does not stop it.
    let converted = tokio::task::spawn_blocking(move || (convert(body, &kind, url), place).0).await;
    converted.map_err(|_| "the page could not be converted")?
}

fn convert(Body { bytes, is_cut }: Body, kind: &Mime, url: Url) -> Result<Page, String> {
    let charset = kind.get_param(mime::CHARSET);
    let text = match charset.and_then(|label| Encoding::for_label(label.as_str().as_bytes())) {
        Some(encoding) => encoding.decode(&bytes).0.into_owned(),
        None => Stored::decode(bytes).map_err(|_| not_text(kind))?.text().to_owned(),
    };
    if matches!(kind.subtype().as_str(), "html" | "xhtml") {
        let page = html::to_markdown(&text, url);
        return Ok(Page { is_cut: is_cut || page.is_cut, ..page });
    }
    if text.contains('\0') { Err(not_text(kind)) } else { Ok(Page { text, is_cut }) }
}

fn not_text(kind: &Mime) -> String {
    format!("it is binary ({}), and WebFetch reads only text", kind.essence_str())
}
