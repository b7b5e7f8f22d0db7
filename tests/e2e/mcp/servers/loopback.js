// Preloaded into a server, it moves that to a free loopback port and writes the port to $PORT_FILE.
const { Server } = require("node:net");
const { renameSync, writeFileSync } = require("node:fs");

const { listen } = Server.prototype;
const { PORT_FILE, AGAIN_ON } = process.env;
Server.prototype.listen = function () {
  return listen.call(this, Number(AGAIN_ON ?? 0), "127.0.0.1", () => {
    writeFileSync(`${PORT_FILE}.new`, String(this.address().port));
    renameSync(`${PORT_FILE}.new`, PORT_FILE);
  });
};
