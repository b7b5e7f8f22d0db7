//! Skills as slash commands, and `/skills`.

use tandem_text::printable;

use super::definition::Skill;
use super::library;
use crate::services::Services;
use crate::{Completion, Prompt};

/// The prompt that uses the skill `name`. `None` if there is no such skill.
pub async fn prompt(
    services: &Services,
    name: &str,
    arguments: &str,
    typed: &Prompt,
) -> Option<Result<Prompt, String>> {
    let mut all = library::all(services).await;
    let has_exact = all.iter().any(|skill| skill.name() == name);
    // `/lint` is enough for `tools:lint`.
    let ending = format!(":{name}");
    all.retain(
        |skill| if has_exact { skill.name() == name } else { skill.name().ends_with(&ending) },
    );
    Some(match all.as_slice() {
        [] => return None,
        [skill] if !skill.is_for_person => Err(format!("Only the model can use the skill {name}.")),
        // In a turn of its own, since its powers last as long as the turn.
        [skill] => Ok(Prompt {
            skill: Some((skill.name().to_owned(), arguments.to_owned())),
            is_plain: true,
            queue: true,
            ..typed.clone()
        }),
        several => {
            let names = Vec::from_iter(several.iter().map(|skill| format!("/{}", skill.name())));
            Err(printable(&format!("/{name} could be {}.", names.join(" or "))))
        }
    })
}

pub async fn list(services: &Services) -> String {
    let line = |skill: &Skill| {
        let call = match skill.is_for_person {
            true => format!("/{} {}", skill.name(), skill.hint),
            false => skill.name().to_owned(),
        };
        let only = match (skill.is_for_model, skill.is_for_person) {
            (false, _) => ", not for the model",
            (_, false) => ", only for the model",
            _ => "",
        };
        format!("{}  ({}{only})\n  {}", call.trim_end(), skill.place.home, skill.description)
    };
    let all = library::all(services).await;
    printable(&Vec::from_iter(all.iter().map(|skill| line(skill))).join("\n"))
}

pub async fn names(services: &Services) -> Vec<Completion> {
    let all = library::all(services).await;
    let item = |skill: &Skill| {
        let detail = format!("{} {}", skill.hint, skill.description);
        Completion::new(printable(&format!("/{}", skill.name())), printable(detail.trim_start()))
    };
    all.iter().filter(|skill| skill.is_for_person).map(|skill| item(skill)).collect()
}
