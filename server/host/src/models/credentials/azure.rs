//! A token from Microsoft Entra. The library has no chain of credentials and leaves the choice to
//! its caller, so the environment makes it.

use std::ffi::OsStr;
use std::process::Output;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use async_trait::async_trait;
pub use azure_core::credentials::AccessToken as Token;
use azure_core::credentials::TokenCredential;
use azure_core::http::{ClientOptions, Transport};
use azure_identity::{
    ClientAssertionCredentialOptions, ClientSecretCredential, ClientSecretCredentialOptions,
    DeveloperToolsCredential, DeveloperToolsCredentialOptions, Executor, ManagedIdentityCredential,
    ManagedIdentityCredentialOptions, UserAssignedId, WorkloadIdentityCredential,
    WorkloadIdentityCredentialOptions,
};
use reqwest::{Client, ClientBuilder, redirect};

use super::{Failure, command, lasts};
use crate::Processes;
use crate::models::variable;

const SCOPE: &str = "https://ai.azure.com/.default";
const PATIENCE: Duration = Duration::from_secs(20);

pub async fn token<'a>(
    held: &'a mut Option<Token>,
    processes: &Arc<Processes>,
) -> Result<&'a str, Failure> {
    let token = match held.take().filter(|token| lasts(token.expires_on.into())) {
        Some(token) => token,
        None => {
            let credential = credential(processes)?;
            credential.get_token(&[SCOPE], None).await?
        }
    };
    Ok(held.insert(token).token.secret())
}

fn credential(processes: &Arc<Processes>) -> Result<Arc<dyn TokenCredential>, Failure> {
    Ok(if let Some(secret) = variable("AZURE_CLIENT_SECRET") {
        let needed = |name| variable(name).ok_or(format!("AZURE_CLIENT_SECRET needs {name} too"));
        let (tenant, client) = (needed("AZURE_TENANT_ID")?, needed("AZURE_CLIENT_ID")?);
        let options = ClientSecretCredentialOptions { client_options: through(Client::builder())? };
        ClientSecretCredential::new(&tenant, client, secret.into(), Some(options))?
    } else if variable("AZURE_FEDERATED_TOKEN_FILE").is_some() {
        let client_options = through(Client::builder())?;
        WorkloadIdentityCredential::new(Some(WorkloadIdentityCredentialOptions {
            credential_options: ClientAssertionCredentialOptions { client_options },
            ..Default::default()
        }))?
    } else if is_managed() {
        ManagedIdentityCredential::new(Some(ManagedIdentityCredentialOptions {
            user_assigned_id: variable("AZURE_CLIENT_ID").map(UserAssignedId::ClientId),
            // Its address is the machine's own, and has no TLS.
            client_options: through(Client::builder().no_proxy())?,
        }))?
    } else {
        let executor = Arc::new(Tools(processes.clone()));
        DeveloperToolsCredential::new(Some(DeveloperToolsCredentialOptions {
            executor: Some(executor),
        }))?
    })
}

/// A virtual machine gives no sign of its identity, and its metadata address is never tried unasked.
fn is_managed() -> bool {
    variable("IDENTITY_ENDPOINT").and(variable("IDENTITY_HEADER")).is_some()
        || variable("AZURE_TOKEN_CREDENTIALS")
            .is_some_and(|kind| kind.eq_ignore_ascii_case("ManagedIdentityCredential"))
}

/// The library's own client panics on a system with no certificates.
fn through(client: ClientBuilder) -> reqwest::Result<ClientOptions> {
    let client = client.timeout(PATIENCE).redirect(redirect::Policy::none()).build()?;
    Ok(ClientOptions { transport: Some(Transport::new(Arc::new(client))), ..Default::default() })
}

/// Runs `az` and `azd` for the library, so that they end with Tandem and get no provider's key.
struct Tools(Arc<Processes>);

#[async_trait]
impl Executor for Tools {
    async fn run(&self, program: &OsStr, arguments: &[&OsStr]) -> io::Result<Output> {
        command::output(program, arguments, &self.0).await
    }
}

impl fmt::Debug for Tools {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Tools")
    }
}
