//! The settings files, and what in them waits for trust.

use std::collections::BTreeMap;

use tandem_agent::{Level, Trust, count};

use super::{Finding, Patient};

pub const HOW_TO_TRUST: &str =
    "If you trust the folder: `tandem run /trust`, or --trust for this check alone.";

pub fn check(patient: &Patient, problems: &[(Level, String)]) -> Vec<Finding> {
    let mistake = |(level, text): &(Level, String)| match level {
        Level::Error => Finding::problem(text, "Correct the file. No turn runs until then."),
        _ => Finding::problem(text, "Correct it or remove it. The rest of the settings count."),
    };
    let mut findings: Vec<_> = problems.iter().map(mistake).collect();
    if findings.is_empty() {
        findings = files(patient);
    }
    findings.push(trust(&patient.settings.trust));
    findings
}

fn files(Patient { settings, places, .. }: &Patient) -> Vec<Finding> {
    let files = settings.own_files.iter().filter(|path| path.is_file() && !places.holds(path));
    let mut findings: Vec<_> = files.map(|path| Finding::fine(path.to_string_lossy())).collect();
    if findings.is_empty() {
        let own = places.config.join("settings.json");
        findings.push(Finding::fine(format!("No files. Yours would be {}", own.display())));
    }
    findings
}

/// The entries are counted and not shown, since a command or an address may hold a key.
fn trust(trust: &Trust) -> Finding {
    let mut files = BTreeMap::<_, usize>::new();
    for line in &trust.waiting {
        *files.entry(line.split(": ").next().unwrap_or_default()).or_default() += 1;
    }
    let files =
        Vec::from_iter(files.iter().map(|(file, n)| format!("{} in {file}", count(*n, "item"))));
    match files.is_empty() {
        true if trust.is_granted => Finding::fine("This folder is trusted."),
        true => Finding::fine("This folder is not trusted, and no setting waits for that."),
        false => Finding::warning(
            format!("Not in force until you trust this folder: {}.", files.join(", ")),
            format!("`tandem run /permissions` lists them.\n{HOW_TO_TRUST}"),
        ),
    }
}
