use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use tandem_policy::Effect;

use super::{Action, Context, Outcome, Tool};
use crate::count;

const MOST_FILES: usize = 200;

#[derive(Deserialize, JsonSchema)]
pub struct Glob {
    pattern: String,
    path: Option<String>,
}

impl Tool for Glob {
    const NAME: &str = "Glob";

    fn is_read_only(&self) -> bool {
        true
    }

    async fn plan(self, cx: Context) -> Result<Action, String> {
        let (folder, pattern) = split_folder(&self.pattern);
        let joined = Path::new(self.path.as_deref().unwrap_or_default()).join(folder);
        let roots = cx.places(joined.to_str().filter(|path| !path.is_empty()))?;
        let effects: Vec<_> = roots.iter().cloned().map(Effect::Read).collect();
        Ok(Action::run(effects, async move {
            let mut files = Vec::new();
            for root in roots {
                let scope =
                    cx.turn.services.scope(cx.turn.screen(), root.real, Some(pattern.clone()));
                let found = cx.turn.services.ports.search.files(scope).await;
                files.extend(found.map_err(|cause| format!("Cannot list files: {cause}."))?);
            }
            let mut lines: Vec<_> =
                files.iter().take(MOST_FILES).map(|f| cx.workspace().label(f)).collect();
            match files.len() {
                0 => lines.push("No files match.".to_owned()),
                1..=MOST_FILES => {}
                all => lines.push(format!("({} more. Narrow the pattern.)", all - MOST_FILES)),
            }
            Ok(Outcome::success(lines.join("\n"), count(files.len(), "file")))
        }))
    }
}

/// Parts a pattern's leading folders from the rest, so that permission is asked for the folder
/// that is really listed, and no other is walked.
fn split_folder(pattern: &str) -> (&str, String) {
    let literal = &pattern[..pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len())];
    match literal.rfind('/') {
        Some(slash) if slash + 1 == pattern.len() => (pattern, "**".to_owned()),
        Some(slash) => (&pattern[..=slash], pattern[slash..].to_owned()),
        None => ("", pattern.to_owned()),
    }
}
