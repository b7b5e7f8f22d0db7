// An editor on the official SDK, which a test drives by lines of JSON: `client.js BINARY HABITS`.
// Like real editors it keeps buffers with no byte-order mark and no CR, and never reloads in time.
const { spawn } = require("node:child_process");
const fs = require("node:fs");
const { createInterface } = require("node:readline");
const { Readable, Writable } = require("node:stream");
const Ajv = require("ajv/dist/2020");
const acp = require("@agentclientprotocol/sdk");

const schema = JSON.parse(
  fs.readFileSync(`${process.env.NODE_PATH}/@agentclientprotocol/sdk/schema/v1/schema.json`),
);
const ajv = new Ajv({ strict: false, validateFormats: false, code: { optimize: false } });
ajv.addSchema({ $defs: schema.$defs }, "acp");

const habits = JSON.parse(process.argv[3]);
const tell = (line) => console.log(JSON.stringify(line));
const child = spawn(process.argv[2], ["acp"], { stdio: ["pipe", "pipe", "inherit"] });
child.on("exit", (code) => tell({ exit: code }));
tell({ pid: child.pid });

// The SDK forgives much, so each message is also held against the schema, and told in wire order.
const sent = new Map();
function check(method, ending, value) {
  const isIt = ([name, type]) => type["x-method"] === method && ending.test(name);
  const [name] = Object.entries(schema.$defs).find(isIt);
  if (!ajv.validate(`acp#/$defs/${name}`, value)) tell({ fault: `${name}: ${ajv.errorsText()}` });
}
const watched = (look) =>
  new TransformStream({
    transform(message, onward) {
      look(message);
      onward.enqueue(message);
    },
  });
const wire = acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout));
const outgoing = watched(({ id, method }) => method && sent.set(id, method));
outgoing.readable.pipeTo(wire.writable).catch(() => {});
const incoming = watched(({ id, method, params, result }) => {
  if (method) check(method, /(Request|Notification)$/, params);
  if (method) tell({ heard: method, params });
  if (result) check(sent.get(id), /Response$/, result);
});

const buffers = new Map();
const stored = (path) => (fs.existsSync(path) ? fs.readFileSync(path, "utf8") : undefined);
function read({ params: { path } }) {
  const content = buffers.get(path) ?? stored(path)?.replace(/^\ufeff|\r(?=\n)/g, "");
  if (content === undefined) throw acp.RequestError.resourceNotFound(path);
  buffers.set(path, content);
  return { content };
}
function write({ params: { path, content } }) {
  if (habits.refuses) throw new acp.RequestError(-32603, "the buffer is locked");
  buffers.set(path, content);
  const old = stored(path) ?? "";
  const lines = old.includes("\r\n") ? content.replaceAll("\n", "\r\n") : content;
  if (!habits.neverSaves) fs.writeFileSync(path, (old[0] === "\ufeff" ? old[0] : "") + lines);
  return {};
}

const questions = [];
const ask = ({ params, signal }) =>
  new Promise((resolve) => {
    const question = questions.push(resolve) - 1;
    signal.addEventListener("abort", () => tell({ withdrawn: question }));
    tell({ question, params });
  });

const { agent } = acp
  .client({ name: "test" })
  .onRequest("fs/read_text_file", read)
  .onRequest("fs/write_text_file", write)
  .onRequest("session/request_permission", ask)
  .onRequest("elicitation/create", ask)
  .onNotification("session/update", () => {})
  .connect({ writable: outgoing.writable, readable: wire.readable.pipeThrough(incoming) });

const own = {
  "session/cancel": (params) => agent.notify("session/cancel", params),
  answer: ({ question, response }) => questions[question](response),
  type: ({ path, text }) => void buffers.set(path, text),
  buffer: ({ path }) => buffers.get(path),
  quit: () => void child.stdin.destroy(),
};
createInterface({ input: process.stdin })
  .on("close", () => process.exit())
  .on("line", async (line) => {
    const { id, method, params } = JSON.parse(line);
    try {
      const result = await (own[method] ? own[method](params) : agent.request(method, params));
      tell({ id, result: result ?? null });
    } catch ({ code, message }) {
      tell({ id, error: { code, message } });
    }
  });
