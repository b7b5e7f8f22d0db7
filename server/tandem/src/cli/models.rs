//! `tandem models`: lists models with their limits and prices, and refreshes the catalogue.

use std::collections::BTreeSet;
use std::process::ExitCode;

use anyhow::{Context, anyhow};
use clap::{Args, Subcommand};
use tandem_agent::safe_to_show;
use tandem_host::models::{self, Models};
use tandem_host::settings::SettingsFiles;
use tandem_model::catalog::{self, Catalog};
use tandem_model::{Config, Profile};

use crate::wiring::Parts;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Options {
    /// Search the whole catalogue for this. Without it, the models that are set up are listed
    search: Option<String>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Fetch the latest limits and prices
    Refresh {
        /// A URL or a file, in the format of LiteLLM's list
        #[arg(long, value_name = "URL|FILE", default_value = catalog::SOURCE)]
        from: String,
    },
}

pub async fn run(options: Options) -> anyhow::Result<ExitCode> {
    let Parts { places, roots, chosen, stance, .. } = super::parts(Default::default(), false)?;
    let text = match options.command {
        Some(Command::Refresh { from }) => {
            let count = models::refresh(&places, &from).await.map_err(|cause| anyhow!(cause));
            let count =
                count.with_context(|| format!("Cannot refresh the catalogue from {from}"))?;
            format!(
                "Stored {} in {}\n",
                tandem_agent::count(count, "model"),
                places.catalog().display()
            )
        }
        None => {
            let settings = SettingsFiles::load(&places, &roots[0], chosen, stance).1.settings;
            if let Some(cause) = settings.broken {
                anyhow::bail!(cause);
            }
            let (catalog, config) = (models::catalog(&places), &settings.models);
            match options.search {
                Some(search) => found(&catalog, config, &search)?,
                None => set_up(&catalog, config, settings.model.as_deref())?,
            }
        }
    };
    super::print_line(&safe_to_show(&text))?;
    Ok(ExitCode::SUCCESS)
}

fn found(catalog: &Catalog, config: &Config, search: &str) -> anyhow::Result<String> {
    let names = catalog.names().filter(|name| name.to_lowercase().contains(&search.to_lowercase()));
    let names: BTreeSet<_> = names.map(str::to_owned).collect();
    anyhow::ensure!(!names.is_empty(), "No name in the catalogue contains {search}.");
    Ok(table(catalog, config, &Vec::from_iter(names)))
}

fn set_up(catalog: &Catalog, config: &Config, main: Option<&str>) -> anyhow::Result<String> {
    let default = Models::resolve(config, main, main).map_err(|cause| anyhow!(cause))?;
    let mut names = Models::listed(config);
    if !names.contains(&default) {
        names.insert(0, default.clone());
    }
    let mut text = table(catalog, config, &names) + &format!("\nDefault: {default}\n");
    for (alias, name) in Models::aliases(config, main) {
        text += &format!("{alias} is {name}\n");
    }
    Ok(text)
}

fn table(catalog: &Catalog, config: &Config, names: &[String]) -> String {
    let width = names.iter().map(String::len).max().unwrap_or_default();
    let row = |name: &str, window: &str, output: &str, price: &str, efforts: &str| {
        let row = format!("{name:width$}  {window:>8}  {output:>7}  {price:21}  {efforts}");
        row.trim_end().to_owned() + "\n"
    };
    let mut text = row("Model", "Context", "Output", "$/M in, cached, out", "Effort");
    for name in names {
        let overrides = config.models.get(name);
        let known = catalog.profile(name).or(overrides.map(|_| Profile::CAUTIOUS));
        let Some(known) = known else {
            text += &row(name, "", "", "not in the catalogue", "");
            continue;
        };
        let profile = overrides.map_or(known, |overrides| overrides.apply(known));
        let price =
            profile.price.map(|it| format!("{}, {}, {}", it.input, it.cache_read, it.output));
        let efforts: Vec<_> = profile.efforts.iter().map(|effort| effort.name()).collect();
        let (window, output) = (profile.context_window, profile.raised_output_tokens);
        let price = price.as_deref().unwrap_or("unknown");
        text += &row(name, &window.to_string(), &output.to_string(), price, &efforts.join(" "));
    }
    text
}
