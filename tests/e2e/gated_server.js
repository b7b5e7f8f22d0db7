// A language server that finds an error in each line that starts with "bad". Its reports on changes
// wait, in order, for as long as the file `../hold` exists.
const fs = require("fs");
const reports = [];

function send(message) {
  const body = JSON.stringify({ jsonrpc: "2.0", ...message });
  process.stdout.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
}

function report({ uri, version }, text) {
  const diagnostics = text.split("\n").flatMap((message, line) => {
    const at = { line, character: 0 };
    return message.startsWith("bad") ? [{ range: { start: at, end: at }, severity: 1, message }] : [];
  });
  return { method: "textDocument/publishDiagnostics", params: { uri, version, diagnostics } };
}

function receive({ id, method, params }) {
  if (method === "initialize") send({ id, result: { capabilities: { textDocumentSync: 1 } } });
  else if (method === "textDocument/didOpen") send(report(params.textDocument, params.textDocument.text));
  else if (method === "textDocument/didChange") reports.push(report(params.textDocument, params.contentChanges[0].text));
  else if (method && id !== undefined) send({ id, result: null });
}

setInterval(() => fs.existsSync("../hold") || reports.splice(0).forEach(send), 10);

let input = Buffer.alloc(0);
process.stdin.on("end", () => process.exit());
process.stdin.on("data", (chunk) => {
  input = Buffer.concat([input, chunk]);
  for (let header; (header = /^Content-Length: (\d+)\r\n\r\n/.exec(input.toString("latin1", 0, 40))); ) {
    const end = header[0].length + Number(header[1]);
    if (input.length < end) break;
    receive(JSON.parse(input.subarray(header[0].length, end)));
    input = input.subarray(end);
  }
});
