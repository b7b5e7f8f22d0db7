//! Likely secrets. These are always files: a folder called `.env` is a virtualenv.

use std::path::{Path, is_separator};

/// Where a home folder keeps credentials. A sandbox looks here rather than through all of it.
pub const IN_HOME: &str = ".ssh .gnupg .aws .azure .kube/config .docker/config.json .netrc .pgpass
    .npmrc .pypirc .git-credentials .vault-token .my.cnf .env .cargo/credentials
    .cargo/credentials.toml .gem/credentials .config/gh/hosts.yml .config/git/credentials
    .config/gcloud .terraform.d/credentials.tfrc.json .claude/.credentials.json .claude.json
    .codex/auth.json";

pub fn is_secret(path: &Path) -> bool {
    let path = path.as_os_str().as_encoded_bytes();
    // Only the end of a path matters, and this runs for every file of a search.
    let mut buffer = [0; 160];
    let end = &path[path.len().saturating_sub(buffer.len())..];
    let buffer = &mut buffer[..end.len()];
    for (lower, byte) in buffer.iter_mut().zip(end) {
        *lower = if byte.is_ascii() { byte.to_ascii_lowercase() } else { b'_' };
    }
    let mut names = str::from_utf8(buffer).unwrap_or_default().rsplit(is_separator);
    let [name, folder, above] = [(); 3].map(|()| names.next().unwrap_or_default());
    by_name(name)
        || by_place(above, folder, name)
        || (name == "environ" && path.starts_with(b"/proc/"))
}

fn by_name(name: &str) -> bool {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_data = matches!(
        extension,
        "" | "json" | "yaml" | "yml" | "toml" | "ini" | "xml" | "csv" | "txt" | "properties"
    );
    let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let likely = match extension {
        "env" | "p12" | "pfx" | "jks" | "keystore" | "ppk" | "kdbx" | "tfstate" => true,
        "key" => !is_public(stem),
        "pem" => !is_public(stem) && (stem.contains("key") || !is_certificate(stem)),
        "netrc" | "pgpass" | "npmrc" | "pypirc" | "git-credentials" | "htpasswd"
        | "vault-token" => true,
        "pub" | "md" | "js" | "mjs" | "cjs" | "ts" | "py" | "rs" | "go" | "rb" => false,
        _ if starts(&[".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"]) => {
            true
        }
        "json"
            if starts(&[
                "client_secret",
                "service-account",
                "service_account",
                "serviceaccountkey",
            ]) =>
        {
            true
        }
        _ => {
            matches!(
                name,
                "_netrc"
                    | ".my.cnf"
                    | ".dev.vars"
                    | ".secrets"
                    | ".claude.json"
                    | "credentials.tfrc.json"
                    | "terraform.tfstate.backup"
            ) || (is_data && matches!(stem, "credentials" | ".credentials"))
                || (is_data
                    && !extension.is_empty()
                    && matches!(stem, "secret" | "secrets" | ".secrets"))
        }
    };
    likely
        && !words(name).any(|word| {
            matches!(
                word,
                "example" | "sample" | "template" | "tmpl" | "dist" | "defaults" | "schema"
            ) && !matches!(extension, "key" | "pem")
        })
}

fn by_place(above: &str, folder: &str, name: &str) -> bool {
    match (above, folder, name) {
        (_, ".ssh", _) | (".ssh", ..) => {
            !(name.ends_with(".pub")
                || name.starts_with("known_hosts")
                || matches!(name, "config" | "authorized_keys"))
        }
        (_, ".gnupg" | ".azure", _) | (".gnupg" | ".aws", ..) | (".config", "gcloud", _) => true,
        (_, ".kube", "config") | (_, ".docker", "config.json") | (_, ".codex", "auth.json") => true,
        (_, "gh", "hosts.yml") | ("", "etc", "shadow") => true,
        _ => false,
    }
}

fn is_public(stem: &str) -> bool {
    words(stem).any(|word| matches!(word, "pub" | "public" | "pubkey" | "publickey"))
}

fn is_certificate(stem: &str) -> bool {
    !stem.contains("priv")
        && (stem.contains("cert")
            || words(stem).any(|word| {
                matches!(
                    word,
                    "ca" | "crt"
                        | "csr"
                        | "chain"
                        | "fullchain"
                        | "bundle"
                        | "cabundle"
                        | "roots"
                        | "rootca"
                )
            }))
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(['.', '-', '_'])
}
