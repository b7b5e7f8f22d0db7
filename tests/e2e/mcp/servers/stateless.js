// A server of the stateless revision, on the official SDK: `stateless.js stdio|http|ws`.
const { createServer } = require("node:http");
const { toNodeHandler } = require("@modelcontextprotocol/node");
const sdk = require("@modelcontextprotocol/server");
const { serveStdio } = require("@modelcontextprotocol/server/stdio");
const { WebSocketServer } = require("ws");
const { z } = require("zod");

const text = (text) => ({ content: [{ type: "text", text }] });
let hasGrown = false;
let handler;

function make() {
  const server = new sdk.McpServer({ name: "stateless", version: "1.0.0" });
  const addLate = () => server.registerTool("late", {}, () => text("Better late."));
  server.registerTool("echo", { inputSchema: z.object({ message: z.string() }) }, ({ message }) =>
    text(`Echo: ${message}`),
  );
  server.registerTool("grow", {}, () => {
    hasGrown = true;
    handler ? handler.notify.toolsChanged() : addLate();
    return text("Grown.");
  });
  server.registerTool("deploy", {}, ({ mcpReq }) => {
    const answer = mcpReq.inputResponses?.where;
    if (answer) return text(JSON.stringify(answer));
    const requestedSchema = z.object({ stage: z.enum(["test", "live"]) });
    const where = sdk.inputRequired.elicit({ message: "Where to?", requestedSchema });
    return sdk.inputRequired({ inputRequests: { where } });
  });
  server.registerTool("pay", {}, ({ mcpReq }) => {
    const answer = mcpReq.inputResponses?.page;
    if (answer) return text(answer.action);
    const page = sdk.inputRequired.elicitUrl({ message: "Pay first.", url: "http://127.0.0.1/pay" });
    return sdk.inputRequired({ inputRequests: { page } });
  });
  if (hasGrown) addLate();
  return server;
}

function overSocket(socket) {
  const transport = {
    start: async () => socket.on("message", (data) => transport.onmessage(JSON.parse(data))),
    send: async (message) => socket.send(JSON.stringify(message)),
    close: async () => socket.close(),
  };
  serveStdio(make, { transport });
}

function overHttp() {
  handler = sdk.createMcpHandler(make, { legacy: "reject" });
  return toNodeHandler(handler);
}

module.exports = { overHttp };

if (require.main === module) {
  const start = {
    stdio: () => serveStdio(make),
    http: () => createServer(overHttp()).listen(),
    ws: () => new WebSocketServer({ server: createServer().listen() }).on("connection", overSocket),
  };
  start[process.argv[2]]();
}
