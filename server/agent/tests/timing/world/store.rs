//! A store that keeps nothing.

use super::*;

impl Store for World {
    fn create(&self) -> io::Result<Arc<dyn Log>> {
        Ok(self.me.upgrade().unwrap())
    }

    fn open(&self, _: &str) -> io::Result<Arc<dyn Log>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn fork(&self, _: &str) -> io::Result<String> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn list(&self) -> io::Result<Vec<Listed>> {
        Ok(Vec::new())
    }

    fn prompts(&self, _: &str) -> String {
        String::new()
    }

    fn expire(&self, _: std::time::Duration) -> Vec<io::Result<()>> {
        Vec::new()
    }

    fn reviews(&self, _: Option<&Path>) -> Vec<io::Result<StoredReview>> {
        Vec::new()
    }

    fn has_review(&self, _: &Path) -> bool {
        true
    }

    fn store_review(&self, _: &Path, _: Option<&StoredReview>) -> io::Result<()> {
        Ok(())
    }

    fn skill_usage_file(&self) -> PathBuf {
        "/skills.json".into()
    }

    fn plans_folder(&self) -> PathBuf {
        "/plans".into()
    }

    fn memory_folder(&self, _: Option<&Path>) -> io::Result<PathBuf> {
        Ok("/memory".into())
    }

    fn memory_files(&self, _: &Path) -> Vec<tandem_agent::ports::MemoryFile> {
        Vec::new()
    }

    fn memory_text(&self, _: &Path) -> io::Result<String> {
        Err(io::ErrorKind::NotFound.into())
    }

    fn holds(&self, _: &Path) -> bool {
        false
    }
}

impl Log for World {
    fn id(&self) -> &str {
        "test"
    }

    fn path(&self) -> PathBuf {
        "/log".into()
    }

    fn branch(&self, _: &str, _: bool) -> io::Result<Arc<dyn Log>> {
        Ok(self.me.upgrade().unwrap())
    }

    fn branch_path(&self, id: &str) -> PathBuf {
        id.into()
    }

    fn output_folder(&self) -> PathBuf {
        "/output".into()
    }

    fn replay(&self, _: &mut dyn FnMut(Record)) -> io::Result<usize> {
        Ok(0)
    }

    fn append(&self, record: &Record) -> io::Result<()> {
        if self.is_log_full.load(Ordering::Relaxed) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        if let Record::Todos { .. } = record {
            self.enter("append todos");
        }
        Ok(())
    }

    fn keep(&self, _: &[u8]) -> io::Result<String> {
        Ok(String::new())
    }

    fn kept(&self, _: &str) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
