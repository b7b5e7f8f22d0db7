//! Output styles: the built-in ones, those in `output-styles` folders, and `/output-style`.

use tandem_text::{first_line, printable, shorten};

use super::instructions::{Reach, markdown_files};
use super::warn;
use crate::conversation::Record;
use crate::services::Services;
use crate::session::Session;
use crate::skills::folders::HOLDERS;
use crate::{Completion, front_matter, lock};

const DEFAULT: &str = "default";
const FOLDER: &str = "output-styles";
const LONGEST: usize = 16_000;

pub struct Style {
    name: String,
    description: String,
    pub text: String,
    pub is_for_coding: bool,
}

impl Style {
    fn new(file_name: &str, file: &str) -> Self {
        let (fields, body) = front_matter::split(file);
        Self {
            name: first_line(&fields.text("name").unwrap_or(file_name.to_owned()), 80),
            description: first_line(&fields.text("description").unwrap_or_default(), 200),
            text: shorten(body.trim(), LONGEST),
            is_for_coding: fields.flag("keep-coding-instructions").unwrap_or(false),
        }
    }

    fn is_called(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.to_lowercase()
    }
}

/// The conversation's own choice, or else the setting. `None` is the default style.
pub(super) fn chosen(services: &Services, session: Option<&Session>) -> Option<String> {
    let own = session.and_then(|session| lock(&session.conversation).style.clone());
    let name = own.or_else(|| services.settings().prompt.style.clone())?.trim().to_lowercase();
    (!name.is_empty() && name != DEFAULT).then_some(name)
}

pub(super) async fn find(services: &Services, name: &str) -> Result<Style, String> {
    let mut all = all(services).await;
    let Some(at) = all.iter().position(|style| style.is_called(name)) else {
        let names: Vec<_> = all.into_iter().map(|style| style.name).collect();
        return Err(format!("There is no output style {name}. There are: {}.", names.join(", ")));
    };
    Ok(all.swap_remove(at))
}

/// `/output-style`.
pub async fn command(services: &Services, name: &str) -> Result<String, String> {
    if name.is_empty() {
        let now = chosen(services, services.session().as_deref()).unwrap_or(DEFAULT.to_owned());
        let line = |style: Style| {
            let mark = if style.is_called(&now) { '*' } else { ' ' };
            format!("\n{mark} {:<14} {}", style.name, style.description).trim_end().to_owned()
        };
        let lines: String = all(services).await.into_iter().map(line).collect();
        return Ok(printable(&format!("Choose one with /output-style NAME:{lines}")));
    }
    let name = find(services, name).await.map_err(|cause| printable(&cause))?.name;
    let record = Record::Style { name: name.clone() };
    let stored = services.session_or_new().and_then(|session| session.record(record));
    stored.map_err(|error| format!("Cannot store the style: {error}"))?;
    services.send_status();
    Ok(printable(&format!("Output style for this conversation: {name}")))
}

pub async fn names(services: &Services) -> Vec<Completion> {
    let all = all(services).await.into_iter();
    all.map(|style| Completion::new(style.name, style.description)).collect()
}

/// Of two with one name, the project's beats the user's, and that the built-in one.
async fn all(services: &Services) -> Vec<Style> {
    let (settings, texts) = (services.settings(), services.texts());
    let mut styles = vec![
        Style::new(DEFAULT, texts.style_default),
        Style::new("concise", texts.style_concise),
        Style::new("explanatory", texts.style_explanatory),
        Style::new("learning", texts.style_learning),
        Style::new("proactive", texts.style_proactive),
    ];
    let own = settings.prompt.own_folders.iter().map(|(_, own)| (own.clone(), Reach::Anywhere));
    let projects = HOLDERS.map(|name| (services.workspace.root().join(name), Reach::Project(None)));
    for (folder, reach) in own.chain(projects.into_iter().rev()) {
        for path in markdown_files(services, folder.join(FOLDER), &reach).await {
            let read = reach.read(services, &path).await.map_err(|cause| {
                let label = services.workspace.label(&path);
                warn(services, format!("{label} is not used: {cause}."))
            });
            let Ok(Some((_, file))) = read else { continue };
            let mut style =
                Style::new(&path.file_stem().unwrap_or_default().to_string_lossy(), &file);
            // A folder that is not trusted can add to the system prompt, but take nothing away.
            style.is_for_coding |= reach != Reach::Anywhere && !settings.trust.is_granted;
            if !style.is_called(DEFAULT) {
                styles.retain(|other| !other.is_called(&style.name));
                styles.push(style);
            }
        }
    }
    styles
}
