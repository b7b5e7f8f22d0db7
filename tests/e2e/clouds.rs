//! Bedrock, Vertex and Azure, with made-up credentials and every address on loopback.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use tandem_harness::{Project, Protocol, Reply, Request};

use crate::languages::installed;
use crate::scenario::*;

/// In seconds since 1970.
const FAR_OFF: u64 = 40_000_000_000;

fn at(cloud: &str) -> Project {
    let project = project();
    project.settings(json!({"providers": {cloud: {"baseUrl": project.model.url()}}}));
    project
}

fn ask(project: &Project, model: &str) -> Request {
    project.model.script([done().fresh_prefix()]);
    succeeds(project.run(&["Go.", "--model", model]));
    project.model.last_request()
}

#[test]
fn bedrock_signs_with_the_profile_or_sends_its_token() {
    let (mut project, key) = (at("bedrock"), Protocol::Messages.key());
    assert_has(&project.run(&["Go.", "--model", "bedrock/opus"]).stderr, &["AWS_REGION"]);
    project.set_env("AWS_REGION", "eu-west-1");
    assert_has(&project.run(&["Go.", "--model", "bedrock/opus"]).stderr, &["your AWS credentials"]);

    let profile = format!(
        "[default]\naws_access_key_id={key}\naws_secret_access_key=s\naws_session_token=t\n"
    );
    project.write("../home/.aws/credentials", profile);
    let request = ask(&project, "bedrock/opus");
    assert_eq!(
        (&*request.target, request.model()),
        ("POST /anthropic/v1/messages", "anthropic.claude-opus-5-6")
    );
    assert_has(&request.headers["authorization"], &["/eu-west-1/bedrock-mantle/aws4_request"]);
    assert_eq!(request.headers["x-amz-security-token"], "t");
    assert!(request.body["thinking"].is_object() && !request.headers.contains_key("x-api-key"));

    project.set_env("AWS_BEARER_TOKEN_BEDROCK", Protocol::Responses.key());
    assert_eq!(ask(&project, "bedrock/openai.gpt-6-sol").target, "POST /openai/v1/responses");
}

#[test]
fn vertex_trades_the_default_credentials_for_a_token() {
    let mut project = at("vertex");
    project.set_env("GOOGLE_CLOUD_PROJECT", "shop");
    let account = json!({
        "type": "authorized_user",
        "client_id": "id",
        "client_secret": "secret",
        "refresh_token": "refresh",
        "token_uri": project.model.url() + "/token",
    });
    project
        .write("../home/.config/gcloud/application_default_credentials.json", account.to_string());
    let cases = [
        (Protocol::Messages, "sonnet", "anthropic/models/claude-sonnet-5-6:streamRawPredict"),
        (
            Protocol::Gemini,
            "gemini-4-neon",
            "google/models/gemini-4-neon:streamGenerateContent?alt=sse",
        ),
    ];
    for (protocol, id, path) in cases {
        let token =
            json!({"access_token": protocol.key(), "token_type": "Bearer", "expires_in": 3600});
        project.model.serve("POST /token", move |_| (200, token.to_string()));
        let request = ask(&project, &format!("vertex/{id}"));
        assert_eq!(
            request.target,
            format!("POST /v1/projects/shop/locations/global/publishers/{path}")
        );
        assert_eq!(request.body.get("model"), None);
        assert_eq!(request.body["anthropic_version"].is_string(), protocol == Protocol::Messages);
    }
}

/// No test may set `AZURE_TOKEN_CREDENTIALS`: a virtual machine's metadata address cannot be moved.
fn at_azure() -> Project {
    let mut project = project();
    project.set_env("AZURE_OPENAI_ENDPOINT", project.model.url() + "/openai/v1/");
    project.set_env("AZURE_AUTHORITY_HOST", project.model.url());
    project
}

/// An `az` that notes how it was called, and whose tokens end at this time.
fn install_az(project: &mut Project, expires_on: u64) {
    let key = Protocol::Responses.key();
    let token = json!({"accessToken": key, "tokenType": "Bearer", "expires_on": expires_on});
    let script =
        format!("#!/bin/sh\necho \"$* $OPENAI_API_KEY.\" >> \"$HOME/az\"\necho '{token}'\n");
    project.write("../bin/az", script);
    fs::set_permissions(project.path("../bin/az"), fs::Permissions::from_mode(0o755)).unwrap();
    project.set_env("PATH", project.path("../bin"));
}

#[test]
fn azure_takes_each_makers_key() {
    let mut project = at_azure();
    project.set_env("AZURE_OPENAI_API_KEY", Protocol::Responses.key());
    project.set_env("ANTHROPIC_FOUNDRY_API_KEY", Protocol::Messages.key());
    let request = ask(&project, "azure/my-deployment");
    assert_eq!(request.target, "POST /openai/v1/responses");
    assert!(request.headers.contains_key("api-key"));
    assert_eq!(ask(&project, "azure/sonnet").target, "POST /anthropic/v1/messages");
}

#[test]
fn azure_asks_az_again_only_when_its_token_ends() {
    for (expires_on, times) in [(FAR_OFF, 1), (1, 2)] {
        let mut project = at_azure();
        project.set_env("PATH", project.path("../bin"));
        let arguments = ["Go.", "--model", "azure/my-deployment"];
        assert_has(&project.run(&arguments).stderr, &["az login", "az not found", "azd not found"]);

        install_az(&mut project, expires_on);
        project.model.script([Reply::read("none"), done()]);
        succeeds(project.run(&arguments));
        assert!(project.model.last_request().headers["authorization"].starts_with("Bearer "));
        let call = "account get-access-token -o json --scope https://ai.azure.com/.default .\n";
        assert_eq!(project.read("../home/az"), call.repeat(times));
    }
}

#[test]
fn azure_takes_the_managed_identity_that_its_host_announces() {
    let mut project = at_azure();
    project.set_env("IDENTITY_ENDPOINT", project.model.url() + "/identity");
    project.set_env("IDENTITY_HEADER", "made-up");
    let token = json!({
        "access_token": Protocol::Responses.key(),
        "expires_on": FAR_OFF.to_string(),
        "token_type": "Bearer",
        "resource": "https://ai.azure.com",
    });
    project.model.serve("GET /identity", move |_| (200, token.to_string()));
    assert!(ask(&project, "azure/my-deployment").headers["authorization"].starts_with("Bearer "));
}

/// The library signs in only over TLS, so this also shows that the system's certificates count.
#[test]
fn azure_signs_in_a_workload_or_a_service_principal() {
    let mut project = at_azure();
    let certificate = "req -x509 -nodes -newkey rsa:2048 -keyout ../key.pem -out ../cert.pem \
        -subj /CN=entra -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    succeeds(project.start(project.command("openssl").args(certificate.split(' ')), "").finish());
    let mut node = project.command(installed("node"));
    node.args(["-e", include_str!("entra_server.js"), Protocol::Responses.key()]);
    let entra = project.start(&mut node, "");
    entra.wait_for_stdout("listening");
    project.set_env("AZURE_AUTHORITY_HOST", project.read("../address"));
    project.set_env("SSL_CERT_FILE", project.path("../cert.pem"));
    project.set_env("AZURE_TENANT_ID", "shop");
    project.set_env("AZURE_CLIENT_ID", "coder");

    project.write("../federated", "from-the-cluster");
    project.set_env("AZURE_FEDERATED_TOKEN_FILE", project.path("../federated"));
    ask(&project, "azure/my-deployment");
    entra.wait_for_stdout("/shop/oauth2/v2.0/token coder from-the-cluster");

    project.set_env("AZURE_CLIENT_SECRET", "right");
    ask(&project, "azure/my-deployment");
    entra.wait_for_stdout("/shop/oauth2/v2.0/token coder right");

    project.set_env("AZURE_CLIENT_SECRET", "mistyped");
    let refusal = project.run(&["Go.", "--model", "azure/my-deployment"]).stderr;
    assert_eq!(refusal.matches("The secret is not valid").count(), 1, "{refusal}");
    assert_lacks(&refusal, &["mistyped"]);
    project.unset_env("AZURE_TENANT_ID");
    assert_has(&project.run(&["Go.", "--model", "azure/x"]).stderr, &["needs AZURE_TENANT_ID"]);
}

#[test]
fn an_alias_stays_with_the_cloud_of_the_main_model() {
    let mut project = at("bedrock");
    project.set_env("AWS_REGION", "eu-west-1");
    project.set_env("AWS_BEARER_TOKEN_BEDROCK", Protocol::Messages.key());
    project.set_env("TANDEM_MODEL", "bedrock/opus");
    let switched = succeeds(project.run(&["/model haiku"])).stdout;
    assert_has(&switched, &["bedrock/anthropic.claude-haiku-5-5"]);
}

#[test]
fn commands_keep_the_clouds_own_credentials_but_no_key_for_models() {
    let mut project = project();
    let (providers, env) =
        (json!({"own": {"keyVariable": "OWN_KEY"}}), json!({"DEEPSEEK_API_KEY": "withheld"}));
    project.settings(json!({"providers": providers, "env": env}));
    for name in ["OWN_KEY", "AWS_BEARER_TOKEN_BEDROCK", "GEMINI_API_KEY", "AZURE_OPENAI_API_KEY"] {
        project.set_env(name, "withheld");
    }
    project.set_env("AWS_SECRET_ACCESS_KEY", "inherited");
    let [environment] = calls(&project, [Reply::bash("env")]);
    assert_has(environment.ok(), &["AWS_SECRET_ACCESS_KEY=inherited"]);
    assert_lacks(environment.ok(), &["withheld"]);
}
