//! The refreshed catalogue, which is kept with Tandem's data.

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use tandem_model::catalog::{self, Catalog};

use crate::Places;
use crate::places::create_private_folder;

const PATIENCE: Duration = Duration::from_secs(120);

pub fn catalog(places: &Places) -> Catalog {
    Catalog { refreshed: std::fs::read_to_string(places.catalog()).unwrap_or_default() }
}

/// From a URL or a file. Returns how many models there are. A failure leaves the old catalogue.
pub async fn refresh(places: &Places, source: &str) -> Result<usize, Box<dyn Error + Send + Sync>> {
    let json = match source.starts_with("https://") || source.starts_with("http://") {
        true => {
            let response =
                reqwest::Client::builder().timeout(PATIENCE).build()?.get(source).send().await?;
            response.error_for_status()?.bytes().await?.into()
        }
        false => std::fs::read(source)?,
    };
    let (text, count) = catalog::import(&json)?;
    replace(&places.catalog(), &text)?;
    Ok(count)
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::NotFound)?;
    create_private_folder(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
