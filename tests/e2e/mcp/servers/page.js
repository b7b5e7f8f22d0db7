// A page with a form, for the browser. It notes what is sent in ../heard.
const { appendFileSync } = require("node:fs");
const { createServer } = require("node:http");

createServer((request, response) => {
  const item = new URL(request.url, "http://127.0.0.1").searchParams.get("item");
  if (item) appendFileSync("../heard", `ordered ${item}\n`);
  const form = "<form><label>Item <input name=item></label><button>Order</button></form>";
  response.writeHead(200, { "content-type": "text/html" });
  response.end(`<title>Shop</title>${item ? "<h1>Thank you</h1>" : form}`);
}).listen();
