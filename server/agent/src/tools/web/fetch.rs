use std::net::IpAddr;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tandem_model::Url;
use tandem_policy::{Call, Effect, Finding, Verdict, is_private_host};

use crate::count;
use crate::ports::web::{Fetched, Page};
use crate::tools::{Action, Context, Outcome, Tool};
use crate::turn::Turn;

const MOST_REDIRECTS: usize = 10;
const LONGEST_PART: usize = 40_000;
const CUT: &str = "\n\n[The page goes on, but is too large or intricate to be read further.]";

#[derive(Deserialize, JsonSchema)]
pub struct WebFetch {
    url: String,
    offset: Option<usize>,
}

impl Tool for WebFetch {
    const NAME: &str = "WebFetch";
    const IS_EVERYDAY: bool = false;

    fn is_read_only(&self) -> bool {
        true
    }

    async fn plan(self, cx: Context) -> Result<Action, String> {
        let url = Url::parse(&self.url).map_err(|cause| {
            format!("{} is not a URL such as https://example.com/page: {cause}.", self.url)
        })?;
        let offset = self.offset.unwrap_or_default();
        Ok(Action::run([Effect::Reach(host(&url)?.to_owned())], async move {
            let kept = (offset > 0).then(|| cx.turn.services.ports.web.kept(&url)).flatten();
            let (last, page) = match kept {
                Some(page) => (url.clone(), page),
                None => follow(&cx.turn, url.clone()).await?,
            };
            let moved = if last == url { String::new() } else { format!("[Now at {last}]\n") };
            let room = cx.turn.largest_result().saturating_sub(moved.len() + CUT.len());
            let outcome = part(&page, offset, room.clamp(500, LONGEST_PART))?;
            Ok(Outcome { content: moved + &outcome.content, ..outcome })
        }))
    }
}

fn host(url: &Url) -> Result<&str, String> {
    if !url.username().is_empty() || url.password().is_some() {
        return Err("WebFetch sends no credentials, and this URL holds some.".to_owned());
    }
    let host = url.host_str().filter(|_| matches!(url.scheme(), "http" | "https"));
    host.ok_or_else(|| format!("WebFetch takes only http:// and https:// URLs, not {url}"))
}

/// Another host takes another call, so that rules, hooks and the person all get their say.
async fn follow(turn: &Turn, mut url: Url) -> Result<(Url, Page), String> {
    let addresses = turn.services.ports.web.resolve(&url).await;
    for _ in 0..=MOST_REDIRECTS {
        check(turn, &url, addresses.as_deref().unwrap_or_default()).await?;
        let fetched = match &addresses {
            Ok(addresses) => turn.services.ports.web.get(&url, addresses).await,
            // Behind a proxy, names often resolve only there.
            Err(unknown) => (turn.services.ports.web.get(&url, &[]).await)
                .map_err(|failure| format!("{failure}\n{unknown}")),
        };
        match fetched? {
            Fetched::Page(page) => return Ok((url, page)),
            Fetched::Redirect(next) if host(&next)? == host(&url)? => url = next,
            Fetched::Redirect(next) => {
                return Err(format!(
                    "The page has moved to another host: {next}\nTo follow, call WebFetch with that URL."
                ));
            }
        }
    }
    Err(format!("Gave up after {MOST_REDIRECTS} redirects, at {url}"))
}

/// Judges what the call itself could not show: where a redirect or a public name leads. The name
/// is looked up only after the approval, since a lookup can carry data out.
async fn check(turn: &Turn, url: &Url, addresses: &[IpAddr]) -> Result<(), String> {
    let name = host(url)?;
    let addresses = addresses.iter().map(IpAddr::to_string);
    let hidden = addresses.filter(|address| is_private_host(address) && !is_private_host(name));
    let call = Call {
        tool: WebFetch::NAME.to_owned(),
        input: json!({"url": url.as_str()}),
        effects: hidden.map(Effect::Reach).collect(),
    };
    let judgement = turn.services.judge_for(&turn.session, &call).await;
    let bars = |finding: &&Finding| match finding.verdict {
        // A question about the tool as such has been put already.
        Verdict::Ask => finding.subject != WebFetch::NAME,
        verdict => verdict == Verdict::Deny,
    };
    let bars: Vec<_> = judgement.findings.iter().filter(bars).map(Finding::to_string).collect();
    match bars.is_empty() {
        true => Ok(()),
        false => Err(format!("Denied, on the way to {url}\n{}", bars.join("\n"))),
    }
}

/// At most `room` bytes, and whole lines where they are short enough.
fn part(Page { text, is_cut }: &Page, offset: usize, room: usize) -> Result<Outcome, String> {
    if offset > 0 && offset >= text.len() {
        return Err(format!("The offset is past the page's end, which is at {}.", text.len()));
    }
    let start = text.floor_char_boundary(offset);
    let mut shown = &text[start..text.floor_char_boundary(start + room)];
    let ending = if start + shown.len() < text.len() {
        shown = shown.rfind('\n').filter(|at| *at > room / 2).map_or(shown, |at| &shown[..=at]);
        &format!("\n[Go on with offset {} of {}.]", start + shown.len(), text.len())
    } else if *is_cut {
        CUT
    } else if text.trim().is_empty() {
        "The page has no text. It may need JavaScript, which WebFetch does not run."
    } else {
        ""
    };
    let whole = count(text.len(), "byte");
    let summary =
        if shown.len() < text.len() { format!("{} of {whole}", shown.len()) } else { whole };
    Ok(Outcome::success(format!("{shown}{ending}"), summary))
}
