//! Real llama-server and Ollama from `.tools/models`, with a model of 135M parameters. It calls a
//! tool only by copying examples, so this proves the wiring and says nothing about quality.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde_json::{Value, json};
use tandem_host::Processes;
use tandem_host::models::Models;
use tandem_model::*;
use tempfile::TempDir;
use tokio::process::Command;

/// Notes the server's id, and hides this machine's environment from it.
const WRAPPER: &str = r#"echo $$ > "$0/pid";
    exec env -i HOME="$0" LLAMA_API_KEY="$LLAMA_API_KEY" "$@""#;

fn repository(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path);
    assert!(path.exists(), "{path:?} is missing. Run these tests with tests/run.");
    path
}

struct Scene {
    home: TempDir,
    processes: Arc<Processes>,
    models: Models,
}

impl Scene {
    fn new() -> Self {
        let (home, processes) = (TempDir::new().unwrap(), Arc::new(Processes::default()));
        let models =
            Models::new(Default::default(), &repository(".tools/models"), processes.clone());
        Self { home, processes, models }
    }

    fn connect(&self, name: &str, settings: Value) -> Arc<dyn Model> {
        self.models.connect(&serde_json::from_value(settings).unwrap(), name).unwrap()
    }

    fn local(&self, name: &str, arguments: &[Value]) -> Arc<dyn Model> {
        let server = repository(".tools/models/llama-server");
        let command =
            json!(["sh", "-c", WRAPPER, self.home.path(), server, "-t", "1", "--temp", "0"]);
        let command = [command.as_array().unwrap(), arguments].concat();
        self.connect(
            name,
            json!({"llamaServer": command, "models": {name: {"contextWindow": 2048}}}),
        )
    }

    /// Starts a server on a free port, and waits until `path` answers.
    async fn serve(&self, mut command: Command, path: &str) -> (String, impl Sized + use<>) {
        let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        command
            .env("OLLAMA_HOST", address.to_string())
            .env("LLAMA_ARG_PORT", address.port().to_string());
        let (_, mut output, mut errors, guard) = self.processes.start_service(command).unwrap();
        tokio::spawn(async move { tokio::io::copy(&mut output, &mut tokio::io::sink()).await });
        tokio::spawn(async move { tokio::io::copy(&mut errors, &mut tokio::io::sink()).await });
        let mut server = Server::new(format!("http://{address}").parse().unwrap());
        server.is_own = true;
        until(async || server.call(path, None).await.is_ok()).await;
        (format!("http://{address}"), guard)
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(repository(".tools/models").join(program));
        command.env_clear().env("HOME", self.home.path()).env("OLLAMA_NO_CLOUD", "1");
        command
    }

    fn pid(&self) -> Pid {
        let text = std::fs::read_to_string(self.home.path().join("pid")).unwrap();
        Pid::from_raw(text.trim().parse().unwrap()).unwrap()
    }
}

async fn until(holds: impl AsyncFn() -> bool) {
    let poll = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(90), poll).await.expect("it never happened");
}

fn says(role: Role, text: &str) -> Message {
    Message { role, blocks: vec![Block::Text { text: text.into() }] }
}

async fn ask(
    model: &dyn Model,
    messages: &[Message],
    max_tokens: u32,
) -> Result<Reply, ModelError> {
    let schema =
        json!({"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]});
    let tools = [ToolSpec { name: "read_file".into(), description: "Read a file".into(), schema }];
    let system = ["You read files.".to_owned()];
    let request =
        Request { system: &system, tools: &tools, messages, max_tokens, ..Request::default() };
    model.reply(request, &mut drop).await
}

async fn assert_calls_tools_and_knows_its_limits(model: &dyn Model) {
    let mut messages = Vec::new();
    for file in ["main", "util", "lib"] {
        let arguments = json!({"path": format!("{file}.py")}).to_string();
        let call =
            ToolCall { id: file.into(), name: "read_file".into(), arguments, ..Default::default() };
        let result = ToolResult { id: file.into(), content: "x = 1".into(), ok: true };
        messages.extend([
            says(Role::User, &format!("Read the file {file}.py.")),
            Message { role: Role::Assistant, blocks: vec![Block::Call(call)] },
            Message { role: Role::User, blocks: vec![Block::Result(result)] },
            says(Role::Assistant, "Done."),
        ]);
    }
    messages.push(says(Role::User, "Read the file add.py."));
    let reply = ask(model, &messages, 80).await.unwrap();
    let call = reply.blocks.iter().find_map(Block::call).unwrap_or_else(|| panic!("{reply:?}"));
    assert_eq!(serde_json::from_str::<Value>(&call.arguments).unwrap(), json!({"path": "add.py"}));
    assert!(reply.stop == Stop::Finished && reply.usage.prompt() > 200, "{reply:?}");

    assert_eq!(ask(model, &messages, 16).await.unwrap().stop, Stop::Cut, "{}", model.name());
    let error = ask(model, &[says(Role::User, &"a b ".repeat(2000))], 16).await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::TooLong, "{error}");
}

#[tokio::test]
async fn a_local_model_starts_calls_tools_comes_back_after_a_crash_and_ends_when_unused() {
    let scene = Scene::new();
    let template =
        ["--chat-template-file".into(), json!(repository("tests/local-model/tools.jinja"))];
    let (model, mut progress) = (scene.local("local/smol.gguf", &template), Vec::new());
    model.prepare(&mut |line| progress.push(line)).await.unwrap();
    assert_eq!(progress, ["Loading smol.gguf"]);
    let Profile { context_window, calls_tools, sees_images, .. } = *model.profile();
    assert_eq!((context_window, calls_tools, sees_images), (2048, true, false));
    assert_calls_tools_and_knows_its_limits(&*model).await;

    let first = scene.pid();
    scene.local("local/smol.gguf", &template).prepare(&mut drop).await.unwrap();
    assert_eq!(scene.pid(), first);
    kill_process(first, Signal::KILL).unwrap();
    until(async || model.prepare(&mut drop).await.is_ok() && scene.pid() != first).await;

    drop(model);
    until(async || test_kill_process(scene.pid()).is_err()).await;
}

#[tokio::test]
async fn a_server_that_does_not_start_is_reported_in_its_own_words() {
    let scene = Scene::new();
    let model = scene.local("local/smol.gguf", &["--no-such-option".into()]);
    let error = model.prepare(&mut drop).await.unwrap_err().message;
    assert!(
        error.contains("ended before it was ready") && error.contains("--no-such-option"),
        "{error}"
    );
}

#[tokio::test]
async fn llama_server_understands_responses_and_messages_too() {
    let scene = Scene::new();
    let mut command = scene.command("llama-server");
    command
        .args(["-t", "1", "--temp", "0", "-c", "2048", "-np", "1", "-m"])
        .arg(repository(".tools/models/smol.gguf"));
    command.arg("--chat-template-file").arg(repository("tests/local-model/tools.jinja"));
    let (url, _server) = scene.serve(command, "/health").await;
    for protocol in ["responses", "anthropic"] {
        let settings = json!({"providers": {protocol: {"protocol": protocol, "baseUrl": url, "keyCommand": "echo none"}}});
        assert_calls_tools_and_knows_its_limits(
            &*scene.connect(&format!("{protocol}/smol"), settings),
        )
        .await;
    }
    scene.processes.end_all().await;
}

#[tokio::test]
async fn ollama_is_found_calls_tools_and_refuses_what_it_would_cut() {
    let scene = Scene::new();
    let mut serve = scene.command("ollama");
    serve.arg("serve");
    let (url, _server) = scene.serve(serve, "/api/tags").await;
    let mut create = scene.command("ollama");
    create
        .env("OLLAMA_HOST", &url)
        .args(["create", "smol", "-f"])
        .arg(repository("tests/local-model/Modelfile"));
    let created = create.output().await.unwrap();
    assert!(created.status.success(), "{}", String::from_utf8_lossy(&created.stderr));

    let settings = json!({"providers": {"ollama": {"baseUrl": url, "keyCommand": "echo none"}}});
    let offered = scene.models.offers(&serde_json::from_value(settings.clone()).unwrap()).await;
    assert_eq!(offered[0].0, "ollama/smol:latest");
    let model = scene.connect(&offered[0].0, settings);
    model.prepare(&mut drop).await.unwrap();
    assert_eq!((model.profile().context_window, model.profile().sees_images), (2048, false));
    assert_calls_tools_and_knows_its_limits(&*model).await;
    scene.processes.end_all().await;
}
