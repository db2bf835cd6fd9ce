// The HTTP server and the life of the process.
const http = require("node:http");
const v8 = require("node:v8");
const { crashesReported, watchProcess } = require("./events");
const { home } = require("./payloads");
const { faulted, wrapperFault } = require("./replies");
const { route } = require("./routes");

/** @import { Binding } from "./types" */

const DEFAULT_CALL_TIMEOUT = 5000;
const LONGEST_CALL_TIMEOUT = 2 ** 30;

/** @param {Binding} binding */
function serve(binding) {
  const server = http.createServer({ noDelay: true, keepAliveTimeout: 0 }, (request, response) => {
    /** @type {Buffer[]} */
    const chunks = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", async () => {
      const reply = await answer(binding, request, Buffer.concat(chunks).toString()).catch(faulted);
      await crashesReported();
      const [status, body] = typeof reply === "string" ? [200, reply] : [reply.status, `{${reply.members}}`];
      response.writeHead(status, { "content-type": "application/json", "content-length": Buffer.byteLength(body) });
      response.end(body);
    });
  });

  server.listen(Number(process.env.PORT || 0), process.env.HOST || "127.0.0.1", () => {
    const { address, family, port } = /** @type {import("node:net").AddressInfo} */ (server.address());
    const host = { "0.0.0.0": "127.0.0.1", "::": "::1" }[address] ?? address;
    home.url = `http://${family === "IPv6" ? `[${host}]` : host}:${port}`;
    watchProcess();
    process.stderr.on("error", () => {});
    process.stdout.write(`${home.url}\n`);
    warmUpFetch();
  });

  if (process.env.IGNORE_STDIN !== "1") process.stdin.on("end", () => process.exit()).resume();
}

/** Node loads its fetch on first use. This does it while the runner gets ready. */
function warmUpFetch() {
  // Its HTTP parser is WebAssembly, and optimising that costs more than a whole run gains from it.
  v8.setFlagsFromString("--no-wasm-tier-up --no-wasm-dynamic-tiering");
  fetch(`${home.url}/health`)
    .then((response) => response.json())
    .catch(() => {});
}

/**
 * @param {Binding} binding
 * @param {http.IncomingMessage} request
 * @param {string} text
 */
async function answer(binding, { method, url = "", headers }, text) {
  const body = text ? JSON.parse(text) : {};
  if (typeof body !== "object" || body === null || Array.isArray(body))
    throw wrapperFault("The body must be an object");
  const asked = Math.ceil(Number(headers["x-call-timeout"]));
  const timeout = asked > 0 ? Math.min(asked, LONGEST_CALL_TIMEOUT) : DEFAULT_CALL_TIMEOUT;
  return route({ binding, timeout, echo: true }, `${method} ${url.split("?")[0]}`, body);
}

module.exports = { serve };
