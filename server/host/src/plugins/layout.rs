//! What a plugin holds, in the layout that Claude Code documents.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tandem_agent::{front_matter, skills};

use super::{components, files};
use crate::settings::plugins::describe;

const MANIFEST: &str = ".claude-plugin/plugin.json";
const MARKETPLACE: &str = ".claude-plugin/marketplace.json";
/// Paths, and keys of the manifest. A plugin that has one may not work as its author meant.
const UNSUPPORTED: [&str; 4] = ["bin", "output-styles", "userConfig", ".gitmodules"];

/// Paths are relative to the plugin.
#[derive(Clone, Serialize, Deserialize)]
pub struct Contents {
    pub version: Option<String>,
    pub description: Option<String>,
    /// Commands too.
    pub skills: BTreeMap<String, PathBuf>,
    pub agents: Vec<PathBuf>,
    /// All that it runs or grants, a line for each.
    pub runs: Vec<String>,
    /// Its hooks and servers, as a settings file would have them.
    pub(crate) settings: Value,
}

impl Contents {
    /// How it runs other things than an `earlier` version did.
    pub(super) fn changes(&self, earlier: &Self) -> Vec<String> {
        let only_in = |a: &Self, b: &Self, sign| -> Vec<_> {
            let lines = a.runs.iter().filter(|line| !b.runs.contains(line));
            lines.map(|line| format!("{sign} {line}")).collect()
        };
        let mut changes = [only_in(self, earlier, '+'), only_in(earlier, self, '-')].concat();
        if changes.is_empty() && self.settings != earlier.settings {
            changes.push("~ the options of its hooks or servers".to_owned());
        }
        changes
    }
}

/// The hashes of all files but Markdown, since one script can start any other.
pub fn programs(folder: &Path) -> Result<BTreeMap<PathBuf, String>, String> {
    let mut programs = files::hashes(folder)?;
    programs.retain(|file, _| !is_markdown(file) && file != Path::new(MANIFEST));
    Ok(programs)
}

/// The plugin's name, its contents, and warnings about what is left out.
pub fn read(folder: &Path, default_name: &str) -> Result<(String, Contents, Vec<String>), String> {
    let manifest = components::json(folder, MANIFEST.as_ref())?.unwrap_or_default();
    let text = |key: &str| manifest[key].as_str().map(str::to_owned);
    let name = text("name").unwrap_or(default_name.to_owned());
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
        return Err(format!("\"{name}\" cannot name a plugin. Use letters, digits, - and _."));
    }
    let layout = Layout { folder, manifest: &manifest, files: files::all(folder, true)? };
    let (settings, mut warnings) = components::settings(folder, &manifest, &name)?;
    let (mut runs, more) = describe(&settings)?;
    warnings.extend(more);

    let mut skills = BTreeMap::new();
    for (skill, file) in layout.skills(&name)?.into_iter().chain(layout.named("commands")?) {
        if skills.contains_key(&skill) {
            warnings.push(format!("{}: {skill} is taken. The skill is left out.", file.display()));
            continue;
        }
        let text = files::text(folder, &file).map(Option::unwrap_or_default);
        match text.and_then(|text| skills::inspect(&file, &text)) {
            Ok(lines) => {
                runs.extend(lines.iter().map(|line| format!("/{name}:{skill}: {line}")));
                skills.insert(skill, file);
            }
            Err(cause) => warnings.push(format!("{cause}. The skill is left out.")),
        }
    }
    let agents = Vec::from_iter(layout.named("agents")?.into_values());
    if skills.is_empty() && agents.is_empty() && runs.is_empty() && warnings.is_empty() {
        return Err(match folder.join(MARKETPLACE).exists() {
            true => "this is a marketplace. Choose one of its plugins with --path.".to_owned(),
            false => "it has no skills, commands, agents, hooks or servers.".to_owned(),
        });
    }
    let has = |part: &&str| folder.join(part).exists() || !manifest[part].is_null();
    let unused = UNSUPPORTED.into_iter().filter(has);
    warnings.extend(unused.map(|part| format!("Tandem ignores its {part}.")));
    let (version, description) = (text("version"), text("description"));
    Ok((name, Contents { version, description, skills, agents, runs, settings }, warnings))
}

struct Layout<'a> {
    folder: &'a Path,
    manifest: &'a Value,
    files: Vec<PathBuf>,
}

impl Layout<'_> {
    /// The files and folders that the manifest names under `key`.
    fn paths(&self, key: &str) -> Result<Vec<PathBuf>, String> {
        let path = |value: &Value| {
            let text = value.as_str().ok_or(format!("{MANIFEST}: {key}: expected paths."))?;
            let path = files::inside(text.as_ref())?;
            let missing = format!("{MANIFEST}: {key}: {text} does not exist.");
            self.folder.join(&path).exists().then_some(path).ok_or(missing)
        };
        components::one_or_many(&self.manifest[key]).iter().map(path).collect()
    }

    /// Markdown files by name, from the manifest's paths or else from the folder called `key`.
    fn named(&self, key: &str) -> Result<BTreeMap<String, PathBuf>, String> {
        let paths = Some(self.paths(key)?).filter(|paths| !paths.is_empty());
        let mut named = BTreeMap::new();
        for top in paths.unwrap_or(vec![key.into()]) {
            for file in self.files.iter().filter(|file| is_markdown(file)) {
                let Ok(below) = file.strip_prefix(&top) else { continue };
                let name = if *file == top { last_name(file).into() } else { below.to_owned() };
                let name = name.with_extension("").to_string_lossy().replace('/', ":");
                named.insert(name.replace(char::is_whitespace, "-"), file.clone());
            }
        }
        Ok(named)
    }

    /// In `skills/` and the manifest's folders. A plugin with neither may itself be one.
    fn skills(&self, plugin: &str) -> Result<Vec<(String, PathBuf)>, String> {
        let mut tops = BTreeSet::from_iter(self.paths("skills")?);
        let is_lone = tops.is_empty() && !self.folder.join("skills").exists();
        tops.insert("skills".into());
        let mut skills = Vec::new();
        let is_skill = |file: &&PathBuf| file.ends_with("SKILL.md") || file.ends_with("skill.md");
        for file in self.files.iter().filter(is_skill) {
            let mut above = file.ancestors().take(3);
            let own_folder = file.parent().map(last_name).filter(|name| !name.is_empty());
            if above.any(|folder| tops.contains(folder)) || (is_lone && own_folder.is_none()) {
                let text = files::text(self.folder, file).ok().flatten().unwrap_or_default();
                let name = front_matter::split(&text).0.text("name").or(own_folder);
                let name = name.unwrap_or(plugin.to_owned()).replace(char::is_whitespace, "-");
                skills.push((name, file.clone()));
            }
        }
        Ok(skills)
    }
}

fn last_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

fn is_markdown(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}
