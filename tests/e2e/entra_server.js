// Stands in for Microsoft Entra on loopback. Its argument is the token to give out.
const fs = require("node:fs");
const https = require("node:https");
const { text } = require("node:stream/consumers");

const tls = { key: fs.readFileSync("../key.pem"), cert: fs.readFileSync("../cert.pem") };
const server = https.createServer(tls, async (request, response) => {
  const form = new URLSearchParams(await text(request));
  const proof = form.get("client_secret") ?? form.get("client_assertion");
  console.log(request.url, form.get("client_id"), proof);
  const [status, answer] =
    proof === "mistyped"
      ? [401, { error_description: "The secret is not valid." }]
      : [200, { access_token: process.argv[1], token_type: "Bearer", expires_in: 3600 }];
  response.writeHead(status).end(JSON.stringify(answer));
});
server.listen(0, "127.0.0.1", () => {
  fs.writeFileSync("../address", `https://127.0.0.1:${server.address().port}`);
  console.log("listening");
});
