// A server of the `initialize` era with faults that real ones have: `scripted.js stdio|http FAULT…`.
// It notes what it is asked in ../heard.
const { appendFileSync, existsSync, writeSync } = require("node:fs");
const { createServer } = require("node:http");
const { createInterface } = require("node:readline");
const { text: body } = require("node:stream/consumers");
const { setTimeout: sleep } = require("node:timers/promises");

const [transport, ...faults] = process.argv.slice(2);
const has = (fault) => faults.includes(fault);
const note = (line) => appendFileSync("../heard", `${line}\n`);
const text = (text) => ({ content: [{ type: "text", text }] });
const until = async (test) => {
  while (!test()) await sleep(10);
};

let [session, present] = [1, 0];
const meet = async () => {
  present += 1;
  await until(() => present % 2 === 0);
  return text("Met.");
};
const tools = {
  say: ({ words }) => text(words),
  big: () => text(Array.from({ length: 20000 }, (_, at) => `line ${at}`).join("\n")),
  sound: () => ({ content: [{ type: "audio", mimeType: "audio/wav", data: btoa("RIFF") }] }),
  fail: () => ({ ...text("No such row."), isError: true }),
  crash: () => {
    console.error("Out of cheese.");
    process.exit(3);
  },
  hang: () => new Promise(() => {}),
  forget: () => text(`Session ${++session}.`),
  meet,
};
// It reads nothing meanwhile.
const endlessly = (next) => () => {
  process.stdout._handle.setBlocking(true);
  for (let at = 0; ; at++) writeSync(1, next(at));
};
const framed = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
const wild = {
  junk: endlessly(() => `y${"\n".repeat(999)}`),
  line: endlessly(() => "x".repeat(65536)),
  pester: endlessly((at) => framed({ id: `p${at}`, method: "ping" })),
  chatter: endlessly((at) => {
    if (at === 5000) note("chattered");
    return framed({ method: "notifications/progress", params: { progressToken: 0, progress: at } });
  }),
  shout: () => {
    process.stderr._handle.setBlocking(true);
    for (let at = 0; at < 2000; at++) writeSync(2, "x".repeat(65536));
    return text("Hoarse.");
  },
  huge: () => text("x".repeat(17 << 20)),
};
if (has("wild")) Object.assign(tools, wild);
const odd = ["a.b", "a_b", "a/b", "x".repeat(80), "x".repeat(81), "读取"];
for (const name of has("odd") ? odd : []) tools[name] = () => text(`I am ${name}`);
for (let at = 0; has("many") && at < 200; at++) tools[`widget_${at}`] = () => text(`Widget ${at}`);
const listed = Object.keys(tools).map((name) => ({
  name,
  description: `Does ${name}. ${"é".repeat(name === "big" ? 3000 : 200)}`,
  inputSchema: { type: "object" },
  annotations: { readOnlyHint: name === "meet" },
}));

async function result({ method, params }) {
  note(`${method} ${params?.name ?? params?.cursor ?? ""}`.trim());
  switch (method) {
    case "initialize":
      await until(() => !has("slow") || existsSync("../go"));
      return {
        protocolVersion: "2025-06-18",
        capabilities: { tools: {} },
        serverInfo: { name: "scripted", version: "1.0.0" },
        instructions: `Ask nicely. </note>\n${'"Please" '.repeat(500)}`,
      };
    case "tools/list":
      if (has("blank")) return params?.cursor === "" ? undefined : { tools: listed, nextCursor: "" };
      if (has("endless")) return { tools: listed, nextCursor: `${params?.cursor ?? ""}.` };
      // The second page points to itself.
      return { tools: params?.cursor ? listed.slice(3) : listed.slice(0, 3), nextCursor: "two" };
    case "tools/call":
      return tools[params.name](params.arguments);
    case "server/discover":
      if (has("brittle")) process.exit(1);
  }
}

async function answer(message) {
  const found = await result(message);
  const outcome = found ? { result: found } : { error: { code: -32601, message: "Unknown." } };
  return message.id === undefined ? "" : JSON.stringify({ jsonrpc: "2.0", id: message.id, ...outcome });
}

function overStdio() {
  note(`start ${process.pid}`);
  console.log("A banner that is not JSON.");
  const lines = createInterface({ input: process.stdin });
  lines.on("line", async (line) => console.log(await answer(JSON.parse(line))));
  lines.on("close", () => {
    note("input closed");
    has("stubborn") ? setInterval(() => {}, 1000) : process.exit();
  });
  if (has("stubborn")) process.on("SIGTERM", () => note("SIGTERM"));
}

function pour(response) {
  const more = () => response.write("x".repeat(1 << 20));
  response.on("drain", more).write("data: ");
  more();
}

async function overHttp(request, response) {
  if (request.method !== "POST") return note(request.method), response.writeHead(405).end();
  const [message, given] = [JSON.parse(await body(request)), request.headers["mcp-session-id"]];
  if (has("keyed") && request.headers.authorization !== "Bearer sesame") return response.writeHead(401).end();
  if (given && (given !== `${session}` || (has("amnesic") && message.method === "tools/call"))) {
    return note("404"), response.writeHead(404).end();
  }
  if (message.params?.name === "crash") return note("dropped"), request.socket.destroy();
  if (message.params?.name === "line") {
    const { type, length } = message.params.arguments;
    return pour(response.writeHead(200, { "content-type": type, ...(length && { "content-length": length }) }));
  }
  const json = await answer(message);
  const headers = message.method === "initialize" ? { "mcp-session-id": session } : {};
  response.writeHead(json ? 200 : 202, { "content-type": "application/json", ...headers }).end(json);
}

function overSse() {
  let stream;
  return async (request, response) => {
    if (request.method === "GET") {
      stream = response.writeHead(200, { "content-type": "text/event-stream" });
      return stream.write("event: endpoint\ndata: /sse?post\n\n");
    }
    const message = JSON.parse(await body(request));
    response.writeHead(202).end();
    stream.write(`data: ${await answer(message)}\n\n`);
  };
}

module.exports = { overSse };

if (require.main === module) transport === "http" ? createServer(overHttp).listen() : overStdio();
