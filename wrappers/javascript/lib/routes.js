// Maps a request to its work.
const { assign } = require("./assign");
const { runBatch } = require("./batch");
const { capabilities } = require("./capabilities");
const { interruptAfter } = require("./deadline");
const { payloads } = require("./payloads");
const { notFound, plain, returned } = require("./replies");
const { act, create, diagnose } = require("./steps");

/** @import { Eventually, Params, Reply, Scope } from "./types" */
/** @typedef {(scope: Scope, body: Params, ...pathParts: string[]) => Eventually<Reply | string>} Route Text is a 200's JSON. */

/** @type {Map<string, import("./session").Session>} */
const sessions = new Map();

/** @type {[RegExp, Route][]} */
const routes = [
  [/^GET \/health$/, ({ binding }) => plain({ status: "healthy", sdk: binding.name, sdkVersion: binding.version })],
  [/^GET \/capabilities$/, ({ binding }) => plain(capabilities(binding))],
  [/^PUT \/context_payload\/([^/]+)$/, storePayload],
  [
    /^GET \/context_payload\/([^/]+)(?:\/context)?$/,
    (_scope, _body, id) => payloads.get(id) ?? notFound("payload").reply,
  ],
  [/^POST \/context$/, createContext],
  [/^POST \/context\/([^/]+)\/([^/]+)$/, runAction],
  [/^GET \/context\/([^/]+)\/(pending|isReady|isFailed|isFinalized|experiments)$/, runAction],
  [/^DELETE \/context\/([^/]+)$/, (_scope, _body, id) => (forget(id) ? returned(null) : notFound("context").reply)],
  [/^POST \/diagnostic$/, (scope, body) => interruptAfter(scope.timeout, () => diagnose(scope, body))],
  [/^POST \/batch$/, runBatch],
  [/^POST \/assign$/, assign],
];

/**
 * @param {Scope} scope
 * @param {string} request The method, a space and the path.
 * @param {Params} body
 */
function route(scope, request, body) {
  for (const [pattern, handle] of routes) {
    const match = pattern.exec(request);
    if (match) return handle(scope, body, ...match.slice(1));
  }
  throw notFound(`route: ${request}`);
}

/** @type {Route} */
function storePayload(_scope, { data }, id) {
  payloads.set(id, JSON.stringify(data ?? null));
  return returned(null);
}

/**
 * @param {Scope} scope
 * @param {Params} body
 */
async function createContext(scope, body) {
  let id = "";
  let reply;
  try {
    reply = await interruptAfter(scope.timeout, () =>
      create(scope, body, (session) => sessions.set((id = session.id), session)),
    );
    return reply;
  } finally {
    if (reply?.status !== 200) forget(id);
  }
}

/** @type {Route} */
function runAction(scope, body, id, name) {
  return interruptAfter(scope.timeout, () => act(scope, sessions.get(id), name, body));
}

/** @param {string} id */
function forget(id) {
  sessions.get(id)?.close();
  return sessions.delete(id);
}

module.exports = { route };
