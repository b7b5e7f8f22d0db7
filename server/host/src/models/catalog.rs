//! The refreshed catalogue, which is kept with Tandem's data.

use std::error::Error;
use std::fs::File;
use std::io::Read;
use std::time::Duration;

use tandem_model::catalog::{self, Catalog};
use tandem_model::read_past;

use crate::Places;
use crate::places::replace_private;

const PATIENCE: Duration = Duration::from_secs(120);
const LARGEST_LIST: usize = 64 << 20;

pub fn catalog(places: &Places) -> Catalog {
    Catalog { refreshed: std::fs::read_to_string(places.catalog()).unwrap_or_default() }
}

/// From a URL or a file. Returns how many models there are. A failure leaves the old catalogue.
pub async fn refresh(places: &Places, source: &str) -> Result<usize, Box<dyn Error + Send + Sync>> {
    let mut json = Vec::new();
    if source.starts_with("https://") || source.starts_with("http://") {
        let response = reqwest::Client::builder().timeout(PATIENCE).build()?.get(source).send();
        read_past(&mut response.await?.error_for_status()?, LARGEST_LIST, &mut json).await?;
    } else {
        File::open(source)?.take(LARGEST_LIST as u64 + 1).read_to_end(&mut json)?;
    }
    if json.len() > LARGEST_LIST {
        return Err(format!("It is larger than {} MiB.", LARGEST_LIST >> 20).into());
    }
    let (text, count) = catalog::import(&json)?;
    replace_private(&places.catalog(), text.as_bytes())?;
    Ok(count)
}
