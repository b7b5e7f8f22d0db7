//! Bedrock, Vertex and Azure, with made-up credentials and every address on loopback.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use tandem_harness::{Project, Protocol, Reply, Request};

use crate::scenario::*;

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

#[test]
fn azure_takes_each_makers_key_or_asks_az() {
    let mut project = project();
    project.set_env("AZURE_OPENAI_ENDPOINT", project.model.url() + "/openai/v1/");
    project.write("../bin/az", format!("#!/bin/sh\necho {}-token", Protocol::Responses.key()));
    fs::set_permissions(project.path("../bin/az"), fs::Permissions::from_mode(0o755)).unwrap();
    project.set_env("PATH", project.path("../bin"));
    let request = ask(&project, "azure/my-deployment");
    assert_eq!(request.target, "POST /openai/v1/responses");
    assert!(request.headers["authorization"].ends_with("-token"));

    project.set_env("AZURE_OPENAI_API_KEY", Protocol::Responses.key());
    project.set_env("ANTHROPIC_FOUNDRY_API_KEY", Protocol::Messages.key());
    assert!(ask(&project, "azure/my-deployment").headers.contains_key("api-key"));
    assert_eq!(ask(&project, "azure/sonnet").target, "POST /anthropic/v1/messages");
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
    project.settings(json!({"providers": {"own": {"keyVariable": "OWN_KEY"}}}));
    for name in ["OWN_KEY", "AWS_BEARER_TOKEN_BEDROCK", "GEMINI_API_KEY", "AZURE_OPENAI_API_KEY"] {
        project.set_env(name, "withheld");
    }
    project.set_env("AWS_SECRET_ACCESS_KEY", "inherited");
    let [environment] = calls(&project, [Reply::bash("env")]);
    assert_has(environment.ok(), &["AWS_SECRET_ACCESS_KEY=inherited"]);
    assert_lacks(environment.ok(), &["withheld"]);
}
