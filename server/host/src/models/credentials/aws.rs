//! Signs requests with the credentials that AWS's own tools would find.

use std::time::SystemTime;

use aws_config::Region;
use aws_config::default_provider::credentials::DefaultCredentialsChain;
pub use aws_credential_types::Credentials as Keys;
use aws_credential_types::provider::ProvideCredentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings};
use aws_sigv4::sign::v4::SigningParams;
use reqwest::Url;
use tandem_model::{Headers, note_key};

use super::{Failure, lasts};

const SERVICE: &str = "bedrock-mantle";

pub async fn sign(
    held: &mut Option<Keys>,
    region: &str,
    url: &Url,
    body: &[u8],
) -> Result<Headers, Failure> {
    let keys = match held.take().filter(|keys| keys.expiry().is_none_or(lasts)) {
        Some(keys) => keys,
        None => {
            let chain = DefaultCredentialsChain::builder().region(Region::new(region.to_owned()));
            chain.build().await.provide_credentials().await?
        }
    };
    keys.session_token().into_iter().chain([keys.secret_access_key()]).for_each(note_key);
    let identity = held.insert(keys).clone().into();
    let parameters = SigningParams::builder().identity(&identity).region(region).name(SERVICE);
    let parameters = parameters.time(SystemTime::now()).settings(SigningSettings::default());
    let request =
        SignableRequest::new("POST", url.as_str(), std::iter::empty(), SignableBody::Bytes(body))?;
    let (signed, _) =
        aws_sigv4::http_request::sign(request, &parameters.build()?.into())?.into_parts();
    Ok(signed.headers().map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
}
