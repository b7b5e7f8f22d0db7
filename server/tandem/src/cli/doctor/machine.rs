//! What Tandem needs of the machine: a folder to write to, git and a sandbox.

use std::io::{self, Write};
use std::path::Path;

use tandem_agent::ports::ExitStatus;
use tandem_policy::Confinement;

use super::{Finding, Patient};

/// Earlier ones ignore the variables by which an untrusted repository's filters are switched off.
const OLDEST_GIT: [u32; 2] = [2, 31];
/// Passes only inside a sandbox, where the project is read-only.
const PROBE: &str = "if [ -w . ]; then echo 'the project stays writable in it'; exit 1; fi";

pub async fn data_folder(Patient { places, root, ports, .. }: &Patient) -> Finding {
    // As near as it gets to the project's conversations, without making a folder for them.
    let inside = places.view_path(root, "");
    let folder = inside.ancestors().find(|it| it.exists() || *it == places.data).unwrap_or(&inside);
    let probe = folder.join(format!("doctor-{:08x}", fastrand::u32(..)));
    let written = ports.disk.create(&probe).and_then(|mut file| file.write_all(b"probe"));
    match written.and(ports.disk.remove(&probe).await) {
        Ok(()) => Finding::fine(places.data.to_string_lossy()),
        Err(error) => Finding::problem(
            format!("Cannot write in {}: {error}", folder.display()),
            "Make it a folder that you can write to, on a disk with room, or set XDG_DATA_HOME.",
        ),
    }
}

pub async fn git(Patient { root, ports, .. }: &Patient) -> Finding {
    // Outside the project, whose configuration may be what is wrong.
    let outside = root.ancestors().last().unwrap_or(root);
    let version = match ports.machine.git(outside, &["--version"]).await {
        Ok(said) => String::from_utf8_lossy(&said).trim().to_owned(),
        Err(cause) => {
            let text = format!("It does not run ({cause}).");
            return Finding::warning(
                text,
                "Install git, for a project's status, worktrees and plugins.",
            );
        }
    };
    let numbers = version.split([' ', '.']).filter_map(|word| word.parse::<u32>().ok());
    if numbers.lt(OLDEST_GIT) {
        let [major, minor] = OLDEST_GIT;
        let fix = format!("Install git {major}.{minor} or later.");
        return Finding::problem(format!("{version} is too old."), fix);
    }
    if !root.ancestors().any(is_repository) {
        return Finding::fine(format!("{version}. This folder is not in a repository."));
    }
    match ports.machine.git(root, &["rev-parse", "--git-dir"]).await {
        Ok(_) => Finding::fine(format!("{version} reads this repository.")),
        Err(cause) => Finding::problem(cause, "Mend that, until `git status` works here."),
    }
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").is_file() || folder.join(".git/HEAD").exists()
}

pub async fn sandbox(patient: &Patient) -> Finding {
    let is_enabled = patient.settings.sandbox.is_enabled;
    let cause = match confine(patient).await {
        Ok(()) if is_enabled => return Finding::fine("It works, and confines every command."),
        Ok(()) => return Finding::fine("It works, and confines commands that run unasked."),
        Err(cause) => format!("There is no sandbox: {}.", cause.to_string().trim()),
    };
    let fix = match cfg!(target_os = "linux") {
        true => {
            "Install bubblewrap with your package manager. It needs user namespaces, which\n\
                 containers and AppArmor can forbid."
        }
        false => "Run Tandem on Linux, with bubblewrap.",
    };
    match is_enabled {
        true => Finding::problem(format!("{cause}\nsandbox.enabled is set, so commands ask."), fix),
        false => Finding::warning(format!("{cause}\nCommands that only read run unconfined."), fix),
    }
}

async fn confine(Patient { places, root, ports, .. }: &Patient) -> io::Result<()> {
    let surroundings = ports.surroundings.clone();
    let found = tokio::task::spawn_blocking(move || surroundings.can_confine());
    found.await?.map_err(io::Error::other)?;
    let confinement = Confinement { readable: vec![root.clone()], ..Confinement::default() };
    let job = ports.shell.start(PROBE, root, Some(&confinement), places.data.join("doctor"))?;
    match (job.wait().await.status, job.take_output()) {
        (ExitStatus::Code(0), _) => Ok(()),
        (status, said) if said.trim().is_empty() => Err(io::Error::other(status.to_string())),
        (_, said) => Err(io::Error::other(said)),
    }
}
