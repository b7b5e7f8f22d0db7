//! `tandem plugin`: installs, lists, updates and removes plugins.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Subcommand};
use tandem_agent::safe_to_show;
use tandem_host::plugins::{Candidate, Installed, Plugins, Source};
use tandem_host::settings::SettingsFiles;
use tandem_text::revealed;

use crate::wiring::Parts;

#[derive(Subcommand)]
pub enum Command {
    /// Show what a plugin runs, and enable it if you agree
    Install {
        /// A folder or a git URL
        #[arg(value_hint = clap::ValueHint::DirPath)]
        source: String,
        /// Where the plugin lies inside the source
        #[arg(long, default_value = ".")]
        path: PathBuf,
        #[command(flatten)]
        options: Options,
    },
    /// Show the installed plugins, and what each runs
    List,
    /// Fetch a plugin again, or all of them. A change in what it runs is shown first
    Update {
        /// As `tandem plugin list` shows it
        name: Option<String>,
        #[command(flatten)]
        options: Options,
    },
    /// Remove a plugin and its data
    Remove {
        /// As `tandem plugin list` shows it
        name: String,
    },
}

#[derive(Args)]
pub struct Options {
    /// A branch, a tag or a commit
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    /// Agree without being asked
    #[arg(short, long)]
    yes: bool,
}

pub fn run(command: Command) -> anyhow::Result<ExitCode> {
    let Parts { places, roots, chosen, stance, .. } = super::parts(serde_json::json!({}), false)?;
    // They name the variables that git must not inherit.
    SettingsFiles::load(&places, &roots[0], chosen, stance);
    let plugins = Plugins::new(&places);
    let outcome = match command {
        Command::Install { source, path, options } => Source::new(&source, options.reference, path)
            .and_then(|source| install(&plugins, source, options.yes)),
        Command::List => list(&plugins),
        Command::Update { name, options } => update_all(&plugins, name.as_deref(), &options),
        Command::Remove { name } => {
            plugins.remove(&name).and_then(|()| say(&format!("Removed {name}.")))
        }
    };
    outcome.map(|()| ExitCode::SUCCESS).map_err(anyhow::Error::msg)
}

fn install(plugins: &Plugins, source: Source, agrees: bool) -> Result<(), String> {
    let candidate = plugins.fetch(source)?;
    let name = candidate.name.clone();
    if plugins.list()?.contains_key(&name) {
        return Err(format!("{name} is installed already. Update it, or remove it first."));
    }
    show(&candidate)?;
    confirm(&format!("Enable {name}?"), agrees)?;
    plugins.enable(candidate).and_then(|()| say(&format!("Installed {name}.")))
}

fn list(plugins: &Plugins) -> Result<(), String> {
    let all = Vec::from_iter(plugins.list()?.iter().map(|(name, one)| describe(name, one)));
    say(&if all.is_empty() { "No plugin is installed.".to_owned() } else { all.join("\n\n") })
}

/// One that fails does not hold up the others.
fn update_all(plugins: &Plugins, only: Option<&str>, options: &Options) -> Result<(), String> {
    let mut all = plugins.list()?;
    all.retain(|name, _| only.is_none_or(|only| only == name));
    match only {
        Some(name) if all.is_empty() => {
            return Err(format!("no plugin called {name} is installed."));
        }
        None if options.reference.is_some() => return Err("--ref needs a plugin's name.".into()),
        None if all.is_empty() => return list(plugins),
        _ => {}
    }
    let failure = |(name, old): (&String, &Installed)| {
        update(plugins, name, old, options).err().map(|cause| format!("{name}: {cause}"))
    };
    let failures = Vec::from_iter(all.iter().filter_map(failure));
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n")) }
}

fn update(plugins: &Plugins, name: &str, old: &Installed, options: &Options) -> Result<(), String> {
    let mut source = old.source.clone();
    source.reference = options.reference.clone().or(source.reference);
    let candidate = plugins.fetch(source)?;
    let new = &candidate.plugin;
    if candidate.name != name {
        return Err(format!(
            "it is now called {}. Remove it, and install it anew.",
            candidate.name
        ));
    }
    if new.revision == old.revision && new.source == old.source {
        return say(&format!("{name} is up to date."));
    }
    let changes = plugins.changes(old, &candidate)?;
    if changes.is_empty() {
        warn(&candidate)?;
    } else {
        show(&candidate)?;
        say(&format!("What it runs has changed:{}", indented(&changes)))?;
        confirm(&format!("Update {name}?"), options.yes)?;
    }
    let report =
        format!("Updated {name} from {} to {}.", old.short_revision(), new.short_revision());
    plugins.enable(candidate).and_then(|()| say(&report))
}

fn show(candidate: &Candidate) -> Result<(), String> {
    say(&describe(&candidate.name, &candidate.plugin))?;
    warn(candidate)
}

fn warn(candidate: &Candidate) -> Result<(), String> {
    candidate.warnings.iter().try_for_each(|warning| say(&format!("Warning: {warning}")))
}

fn describe(name: &str, plugin: &Installed) -> String {
    let contents = &plugin.contents;
    let title = format!("{name} {}", contents.version.as_deref().unwrap_or_default());
    let mut lines = Vec::from_iter(contents.description.clone());
    lines.push(format!("From {}, pinned to {}", plugin.source, plugin.short_revision()));
    let skills = Vec::from_iter(contents.skills.keys().map(|skill| format!("/{name}:{skill}")));
    let agents = Vec::from_iter(contents.agents.iter().map(|file| file.display().to_string()));
    for (heading, names) in [("Skills", skills), ("Agents", agents)] {
        lines.extend((!names.is_empty()).then(|| format!("{heading}: {}", names.join(", "))));
    }
    let runs = match contents.runs.is_empty() {
        true => "It runs nothing by itself.".to_owned(),
        false => format!("It runs, as you and in every project:{}", indented(&contents.runs)),
    };
    format!("{}{}\n{runs}", title.trim_end(), indented(&lines))
}

/// A line break in a plugin's words must not pass for a line of Tandem's.
fn indented(lines: &[String]) -> String {
    lines.iter().map(|line| format!("\n  {}", revealed(line).replace('\n', " ⏎ "))).collect()
}

fn confirm(question: &str, agrees: bool) -> Result<(), String> {
    if agrees {
        return Ok(());
    }
    if !std::io::stdin().is_terminal() {
        return Err("nothing was changed, as there is no terminal to ask. --yes agrees.".into());
    }
    anstream::eprint!("{question} [y/N] ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).map_err(|error| error.to_string())?;
    let is_yes = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
    is_yes.then_some(()).ok_or("nothing was changed.".to_owned())
}

fn say(text: &str) -> Result<(), String> {
    super::print_line(&safe_to_show(text)).map_err(|error| format!("{error:#}"))
}
