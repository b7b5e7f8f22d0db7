//! Google's application default credentials. The library renews their token.

pub use google_cloud_auth::credentials::Credentials as Account;
use google_cloud_auth::credentials::{Builder, CacheableResource};
use tandem_model::{Headers, note_setting};

use super::Failure;

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

pub async fn headers(held: &mut Option<Account>) -> Result<Headers, Failure> {
    let account = match held.take() {
        Some(account) => account,
        None => Builder::default().with_scopes([SCOPE]).build()?,
    };
    let CacheableResource::New { data, .. } = account.headers(Default::default()).await? else {
        return Err("the library gave no token".into());
    };
    // Only now, so that one that has failed is looked for afresh after the person signs in.
    *held = Some(account);
    for (name, value) in &data {
        note_setting(name.as_str(), value.to_str()?);
    }
    data.iter().map(|(name, value)| Ok((name.to_string(), value.to_str()?.to_owned()))).collect()
}
