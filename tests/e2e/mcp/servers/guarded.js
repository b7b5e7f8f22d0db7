// An authorisation server, and behind it the stateless server at /mcp and an old one at /sse.
// It notes each grant in ../grants. Files beside that take back tokens: expired, revoked, refusing.
// Its arguments may be the client's secret and the refresh token of an earlier sign-in.
const { createHash, randomUUID } = require("node:crypto");
const { appendFileSync, existsSync, rmSync } = require("node:fs");
const { createServer } = require("node:http");
const { text } = require("node:stream/consumers");
const { overHttp } = require("./stateless.js");
const { overSse } = require("./scripted.js");

const [mcp, sse] = [overHttp(), overSse()];
const [secret = randomUUID(), ...earlier] = process.argv.slice(2);
const [codes, access, refresh] = [new Map(), new Set(), new Set(earlier)];
const client = { client_id: "registered", client_secret: secret };
const issue = (tokens) => [...tokens.add(randomUUID())].at(-1);
const take = (file) => existsSync(`../${file}`) && !rmSync(`../${file}`);

function token(form, authorization) {
  const isClient = authorization === `Basic ${btoa(`${client.client_id}:${client.client_secret}`)}`;
  const proof = createHash("sha256").update(form.get("code_verifier") ?? "").digest("base64url");
  const isGranted =
    form.get("grant_type") === "refresh_token"
      ? refresh.delete(form.get("refresh_token"))
      : codes.get(form.get("code")) === proof && codes.delete(form.get("code"));
  if (!isClient || !isGranted || !form.get("resource")) return [400, { error: "invalid_grant" }];
  appendFileSync("../grants", `${form.get("grant_type")}\n`);
  const tokens = { access_token: issue(access), refresh_token: issue(refresh) };
  return [200, { ...tokens, token_type: "Bearer", expires_in: 3600 }];
}

createServer(async (request, response) => {
  const base = `http://${request.headers.host}`;
  const { pathname, searchParams: query } = new URL(request.url, base);
  const answer = (status, body, headers) =>
    response
      .writeHead(status, { "content-type": "application/json", ...headers })
      .end(JSON.stringify(body));
  const metadata = "/.well-known/oauth-protected-resource";
  if (pathname.startsWith(`${metadata}/`)) {
    const resource = base + pathname.slice(metadata.length);
    return answer(200, { resource, authorization_servers: [base] });
  }
  switch (pathname) {
    case "/.well-known/oauth-authorization-server":
      return answer(200, {
        issuer: base,
        authorization_endpoint: `${base}/authorize`,
        token_endpoint: `${base}/token`,
        registration_endpoint: `${base}/register`,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
      });
    case "/register":
      return answer(201, { ...JSON.parse(await text(request)), ...client });
    case "/authorize": {
      const [back, code] = [new URL(query.get("redirect_uri")), randomUUID()];
      codes.set(code, query.get("code_challenge"));
      const isRefused = take("refusing") || query.get("scope") !== "tools";
      const outcome = isRefused ? { error: "access_denied" } : { code };
      back.search = new URLSearchParams({ ...outcome, state: query.get("state") });
      return answer(302, {}, { location: back.href });
    }
    case "/token":
      return answer(...token(new URLSearchParams(await text(request)), request.headers.authorization));
    case "/mcp":
    case "/sse":
      if (take("revoked")) [access, refresh].forEach((tokens) => tokens.clear());
      if (take("expired")) access.clear();
      if (access.has(request.headers.authorization?.replace("Bearer ", ""))) {
        return (pathname === "/mcp" ? mcp : sse)(request, response);
      }
      return answer(401, {}, {
        "www-authenticate": `Bearer resource_metadata="${base}${metadata}${pathname}", scope="tools"`,
      });
    default:
      return answer(404, {});
  }
}).listen();
