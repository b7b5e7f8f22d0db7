//! The disk, and all that looks at it.

use super::*;

#[async_trait]
impl Disk for World {
    fn resolve(&self, base: &Path, path: &Path) -> io::Result<PathBuf> {
        Ok(base.join(path))
    }

    async fn read(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        if path.ends_with("a") {
            self.enter("read");
        }
        if path.extension().is_some_and(|extension| extension == "slow") {
            sleep(READ_TIME).await;
        }
        Ok(lock(&self.files).get(path).cloned())
    }

    async fn list(&self, _: &Path) -> io::Result<Vec<String>> {
        Ok(Vec::new())
    }

    async fn write(&self, path: &Path, bytes: Vec<u8>) -> io::Result<()> {
        self.enter("write");
        lock(&self.files).insert(path.to_owned(), bytes);
        Ok(())
    }

    async fn remove(&self, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn try_claim(&self, _: &Path) -> Option<tandem_agent::ports::Claim> {
        Some(Box::new(()))
    }

    fn create(&self, _: &Path) -> io::Result<Box<dyn io::Write + Send>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn stamp(&self, _: &Path) -> Option<u64> {
        None
    }

    fn mode(&self, _: &Path) -> Option<u32> {
        None
    }

    fn set_mode(&self, _: &Path, _: u32) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

impl Surroundings for World {
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        if path.ends_with("a") {
            self.enter("surroundings");
        }
        Some(path.to_owned())
    }

    fn exists(&self, _: &Path) -> bool {
        false
    }

    fn list(&self, _: &Path) -> Option<Vec<String>> {
        None
    }

    fn hidden_under(&self, _: &Path, _: &Screen) -> Option<Vec<PathBuf>> {
        Some(Vec::new())
    }

    fn git_runs_untrusted(&self, _: &Path) -> bool {
        false
    }

    fn git(&self, _: &Path, _: &[String]) -> Option<String> {
        None
    }

    fn can_confine(&self) -> Result<(), String> {
        Ok(())
    }
}

#[async_trait]
impl Search for World {
    async fn files(&self, _: Scope) -> io::Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }

    async fn names(&self, _: &Path) -> Arc<str> {
        Arc::default()
    }

    async fn grep(&self, _: Scope, _: Pattern) -> io::Result<Vec<(PathBuf, FileMatches)>> {
        self.enter("grep");
        Ok(lock(&self.files).keys().map(|path| (path.clone(), FileMatches::default())).collect())
    }
}

#[async_trait]
impl Tracker for World {
    fn prepare(&self, _: &[PathBuf]) {}

    async fn catch_up(&self, _: &[PathBuf]) -> Vec<PathBuf> {
        Vec::new()
    }

    async fn changes(&self, _: &[PathBuf], _: Arc<dyn Log>) -> Tracked {
        Tracked::default()
    }
}
