//! The skills that there are just now. A file is read again only when it has changed.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::definition::Skill;
use super::folders::{self, Home, Place};
use super::{Variables, variable};
use crate::lock;
use crate::prompt::warn;
use crate::services::Services;

/// By real path, with the stamp from before it was read.
#[derive(Default)]
pub struct Library(Mutex<HashMap<PathBuf, Cached>>);

type Cached = (Option<u64>, Arc<Skill>);

/// A file counts once, however many links lead to it.
pub async fn all(services: &Services) -> Vec<Arc<Skill>> {
    let touched = services.session().map(|session| session.skills.touched()).unwrap_or_default();
    let (mut skills, mut names, mut files) = (Vec::new(), HashSet::new(), HashSet::new());
    for place in folders::all(services, &touched).await {
        let real = match place.home {
            Home::BuiltIn(_) => None,
            _ => services.workspace.resolve(&place.file).ok(),
        };
        if names.contains(&place.name) || real.as_ref().is_some_and(|real| files.contains(real)) {
            continue;
        }
        files.extend(real.clone());
        // A broken skill keeps its name, so that another does not run in its place.
        names.insert(place.name.clone());
        match cached(services, place, real).await {
            Ok(skill) => skills.push(skill),
            Err(cause) => warn(services, cause),
        }
    }
    skills
}

/// The text of a skill or an agent, and the variables that it can use.
pub async fn read(services: &Services, place: &Place) -> Result<(String, Variables), String> {
    let mut variables = variable("PROJECT_DIR", services.workspace.root());
    let text = match &place.home {
        Home::BuiltIn(text) => (*text).to_owned(),
        Home::CommandLine(text) => text.clone(),
        home => {
            let read = home.reach().read(services, &place.file).await;
            let read = read.and_then(|found| found.ok_or("it is gone".to_owned()));
            let label = services.workspace.label(&place.file);
            let (real, text) = read.map_err(|cause| format!("{label} is not used: {cause}."))?;
            variables.extend(variable("SKILL_DIR", real.parent().unwrap_or(&real)));
            text
        }
    };
    if let Home::Plugin(plugin) = &place.home {
        variables.extend(plugin.variables());
    }
    Ok((text, variables))
}

/// As its file and the rules stand now.
pub async fn load(services: &Services, place: Place) -> Result<Skill, String> {
    let (root, label) = (services.workspace.root(), services.workspace.label(&place.file));
    let (text, variables) = read(services, &place).await?;
    let skill = Skill::parse(place, &text, variables, &root)
        .map_err(|fault| format!("{label}:{fault}. The skill is not used."))?;
    if let Some(fault) = &skill.warning {
        warn(services, format!("{label}:{fault}. It is ignored."));
    }
    Ok(skill)
}

async fn cached(
    services: &Services,
    place: Place,
    real: Option<PathBuf>,
) -> Result<Arc<Skill>, String> {
    let Some(real) = real.filter(|real| services.workspace.buffers.at(real).is_none()) else {
        return load(services, place).await.map(Arc::new);
    };
    let stamp = services.ports.disk.stamp(&real);
    let is_current = |(then, skill): &Cached| {
        *then == stamp && skill.place.name == place.name && skill.place.home == place.home
    };
    let known = lock(&services.skills.0).get(&real).cloned().filter(is_current);
    if let Some((_, skill)) = known {
        return Ok(skill);
    }
    let skill = Arc::new(load(services, place).await?);
    lock(&services.skills.0).insert(real, (stamp, skill.clone()));
    Ok(skill)
}
