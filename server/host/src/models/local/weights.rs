//! Where a local model's weights are: in a file, or at Hugging Face, from where llama-server
//! fetches them into the cache that it shares with other programs.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::models::{gigabytes, variable};

/// In the order in which llama.cpp looks.
const CACHES: [(&str, &str); 6] = [
    ("LLAMA_CACHE", ""),
    ("HF_HUB_CACHE", ""),
    ("HUGGINGFACE_HUB_CACHE", ""),
    ("HF_HOME", "hub"),
    ("XDG_CACHE_HOME", "huggingface/hub"),
    ("HOME", ".cache/huggingface/hub"),
];

pub enum Weights {
    File(PathBuf),
    /// `OWNER/REPO`, or with `:QUANT`.
    Hub(String),
}

impl Weights {
    pub fn named(id: &str, root: &Path) -> Result<Self, String> {
        if id.to_lowercase().ends_with(".gguf") {
            let path =
                crate::resolve(root, Path::new(id)).map_err(|error| format!("{id}: {error}"))?;
            return match path.is_file().then(|| is_gguf(&path)) {
                Some(Ok(true)) => Ok(Self::File(path)),
                Some(Ok(false)) => Err(format!("{} is not in the GGUF format.", path.display())),
                Some(Err(error)) => Err(format!("{}: {error}", path.display())),
                None => Err(format!("There is no file {}.", path.display())),
            };
        }
        let starts_well = |part: &str| part.starts_with(|c: char| c.is_ascii_alphanumeric());
        match id.split('/').collect::<Vec<_>>()[..] {
            [owner, name] if starts_well(owner) && starts_well(name) => {
                Ok(Self::Hub(id.to_owned()))
            }
            _ => Err(format!(
                "local/{id} names no model. Write local/PATH.gguf, or local/OWNER/REPO[:QUANT] for \
                 Hugging Face."
            )),
        }
    }

    pub fn arguments(&self) -> [OsString; 2] {
        match self {
            Self::File(path) => ["-m".into(), path.into()],
            Self::Hub(name) => ["-hf".into(), name.into()],
        }
    }

    /// What a server that is not ready yet is doing. It draws its own bar only on a terminal.
    pub fn progress(&self) -> String {
        match self {
            Self::File(path) => {
                format!("Loading {}", path.file_name().unwrap_or_default().display())
            }
            Self::Hub(name) => match downloaded(name) {
                Some(bytes) => format!("Downloading {name}: {} so far", gigabytes(bytes)),
                None => format!("Loading {name}"),
            },
        }
    }
}

/// A server that fails at once can exit before its log has said why.
fn is_gguf(path: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(path)?.take(4).read_to_end(&mut start)?;
    Ok(start == b"GGUF")
}

/// The size of the files that are under way, if any are.
fn downloaded(name: &str) -> Option<u64> {
    let cache =
        CACHES.iter().find_map(|(name, below)| Some(Path::new(&variable(name)?).join(below)))?;
    let folder = format!("models--{}", name.split(':').next()?.replace('/', "--"));
    let files = cache.join(folder).join("blobs").read_dir().ok()?.flatten();
    let partial =
        files.filter(|file| file.path().extension() == Some("downloadInProgress".as_ref()));
    partial.filter_map(|file| Some(file.metadata().ok()?.len())).reduce(u64::saturating_add)
}
