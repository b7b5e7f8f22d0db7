// A language server that finds an error in each line that starts with "bad", 800 ms after a change.
// Other words in a text make it misbehave. Its argument may be "unversioned", "pull", or "mixed"
// for no version on empty reports.
const fs = require("fs");
const has = (word) => process.argv.includes(word);
const log = (entry) => fs.appendFileSync("server.log", JSON.stringify(entry) + "\n");
const frame = (message) => {
  const body = JSON.stringify({ jsonrpc: "2.0", ...message });
  return `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;
};
const send = (message) => process.stdout.write(frame(message));
const texts = new Map();
let hasRefused = false;

function errors(text) {
  return text.split("\n").flatMap((message, line) => {
    const at = { line, character: 0 };
    return message.startsWith("bad") ? [{ range: { start: at, end: at }, message }] : [];
  });
}

function changed({ uri, version }, text) {
  texts.set(uri, text);
  if (text === "silence") return;
  if (text === "crash") fs.writeSync(2, "Error: out of cheese\n  at main\n"), process.exit(1);
  if (text === "hang") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  if (text === "garble") return process.stdout.write("Content-Length: 3\r\n\r\n{{{");
  if (text === "huge") return process.stdout.write("Content-Length: 99999999999\r\n\r\n");
  if (text === "flood") return process.stdout.write(frame({ method: "noise" }).repeat(200000));
  while (text === "line") fs.writeSync(1, "x".repeat(65536));
  if (text === "deaf") process.stdin.pause(), setInterval(send, 100, { method: "noise" });
  for (let at = 0; text === "bad shout" && at < 1000; at++) process.stderr.write("x".repeat(65536));
  if (has("unversioned") || (has("mixed") && !errors(text).length)) version = undefined;
  const publish = (diagnostics) =>
    send({ method: "textDocument/publishDiagnostics", params: { uri, version, diagnostics } });
  if (text.includes("stages")) setTimeout(publish, 750, []);
  setTimeout(publish, 800, errors(text));
}

function receive(message) {
  const { id, method, params } = message;
  log(message);
  if (method === "initialize") {
    send({ id, result: { capabilities: has("pull") ? { diagnosticProvider: {} } : {} } });
  } else if (method === "initialized") {
    const items = [{ section: "a.b" }, { section: "absent" }];
    send({ id: "settings", method: "workspace/configuration", params: { items } });
    send({ id: "edit", method: "workspace/applyEdit", params: { edit: {} } });
    send({ id: "progress", method: "window/workDoneProgress/create", params: { token: 1 } });
    send({ id: "odd", method: "odd/request" });
  } else if (method === "textDocument/didOpen") {
    changed(params.textDocument, params.textDocument.text);
  } else if (method === "textDocument/didChange") {
    changed(params.textDocument, params.contentChanges[0].text);
  } else if (method === "textDocument/diagnostic" && !hasRefused) {
    hasRefused = true;
    send({ id, error: { code: -32802, message: "Not yet" } });
  } else if (method === "textDocument/diagnostic") {
    const items = errors(texts.get(params.textDocument.uri));
    setTimeout(send, 800, { id, result: { kind: "full", items } });
  } else if (method && id !== undefined) {
    send({ id, error: { code: -32601, message: "Method not found" } });
  }
}

const helper = require("child_process").spawn(process.execPath, ["-e", "setTimeout(() => {}, 6e4)"]);
log({ started: [process.pid, helper.pid], environment: process.env });
let input = Buffer.alloc(0);
process.stdin.on("data", (chunk) => {
  input = Buffer.concat([input, chunk]);
  for (let header; (header = /^Content-Length: (\d+)\r\n\r\n/.exec(input.toString("latin1", 0, 40))); ) {
    const end = header[0].length + Number(header[1]);
    if (input.length < end) break;
    const body = input.subarray(header[0].length, end);
    input = input.subarray(end);
    receive(JSON.parse(body));
  }
});
