//! A parser that knows `fn NAME`, and a checker for one file.

use super::*;

#[async_trait]
impl Syntax for World {
    async fn errors(&self, _: &Source) -> Option<Vec<Problem>> {
        None
    }

    async fn outline(&self, source: &Source) -> Option<Vec<Symbol>> {
        let name = source.text.strip_prefix("fn ")?.to_owned();
        Some(vec![Symbol { name, depth: 0, line: 0, lines: 0..1 }])
    }
}

#[async_trait]
impl LanguageServers for World {
    fn may_check(&self, path: &Path) -> bool {
        path.ends_with("a.checked")
    }

    fn following(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn sync(&self, _: Vec<Source>, _: Vec<PathBuf>) {}

    async fn check(&self, paths: &[PathBuf]) -> Checked {
        if !paths.is_empty() {
            self.enter("check");
        }
        Checked::default()
    }

    async fn ask(&self, _: &Source, _: Query) -> Result<Found, String> {
        Err("There is no language server.".to_owned())
    }
}
