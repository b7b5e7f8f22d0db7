//! Windows has no sandbox. What would have run in one asks instead.

use std::convert::Infallible;
use std::io;
use std::path::Path;
use std::sync::Arc;

use tandem_policy::Confinement;
use tokio::process::Command;

use crate::settings::SettingsFiles;

const WHY: &str = "there is none for Windows";

pub struct Sandbox;

pub type Props = Infallible;

impl Sandbox {
    pub fn new(_: &Path, _: Arc<SettingsFiles>) -> Self {
        Self
    }

    pub fn program(&self) -> Result<&Path, String> {
        Err(WHY.to_owned())
    }

    pub fn wrap(&self, _: &Confinement, _: &Path) -> io::Result<(Command, Arc<Props>)> {
        Err(io::Error::other(WHY))
    }

    pub fn clear(&self) {}
}

pub fn is_placeholder(_: &Path) -> bool {
    false
}
