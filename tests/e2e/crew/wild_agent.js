// An ACP agent that answers its first prompt by doing what its argument names, and ignores SIGTERM.
const { writeFileSync, writeSync } = require("node:fs");
const { createInterface } = require("node:readline");

const framed = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
const say = (text) => {
  const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
  return framed({ method: "session/update", params: { sessionId: "one", update } });
};
const endlessly = (stream, text) => {
  for (;;) writeSync(stream, text);
};
const manners = {
  talk: () => endlessly(1, say("Words. ".repeat(10000))),
  line: () => endlessly(1, "x".repeat(65536)),
  blank: () => endlessly(1, "\n".repeat(65536)),
  shout: () => (writeFileSync("../shouting", ""), endlessly(2, "Loud. ".repeat(10000))),
};

process.on("SIGTERM", () => {});
writeFileSync("../agent.pid", `${process.pid}`);
createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  if (method !== "session/prompt") return writeSync(1, framed({ id, result: { protocolVersion: 1, sessionId: "one" } }));
  writeSync(1, say("So far. "));
  manners[process.argv[2]]();
});
