// POST /batch
const { interruptAfter, isPending } = require("./deadline");
const { crashesReported } = require("./events");
const { faulted, requireList } = require("./replies");
const { act, create, diagnose } = require("./steps");

/** @import { Params, Reply, Scope } from "./types" */

/**
 * @param {Scope} scope
 * @param {Params} body
 * @returns {Promise<Reply>}
 */
async function runBatch(scope, { scenarios, echo }) {
  const lists = requireList(scenarios, "scenarios").map((steps) => requireList(steps, "A scenario"));
  const results = await Promise.all(lists.map((steps) => runScenario({ ...scope, echo: echo !== false }, steps)));
  return { status: 200, members: `"result":[${results}]` };
}

/**
 * @param {Scope} scope
 * @param {Params[]} steps
 * @returns {Promise<string>} The replies, as JSON.
 */
async function runScenario(scope, steps) {
  /** @type {import("./session").Session[]} */
  const sessions = [];
  /** @type {Reply[]} */
  const replies = [];
  let done = steps.length === 0;

  /** @param {Reply} reply */
  function record(reply) {
    const { status } = reply;
    const goesOn = status === 200 || (status === 400 && steps[replies.length].action !== "create");
    replies.push(reply);
    done = !goesOn || replies.length === steps.length;
  }

  /** @param {Params} step */
  function run({ action, params }) {
    if (action === "create") return create(scope, params ?? {}, (session) => sessions.push(session));
    return action === "diagnostic" ? diagnose(scope, params ?? {}) : act(scope, sessions.at(-1), action, params ?? {});
  }

  function runUntilPending() {
    while (!done) {
      const reply = run(steps[replies.length]);
      if (isPending(reply)) return reply.then(record);
      record(reply);
    }
    return undefined;
  }

  try {
    while (!done) await interruptAfter(scope.timeout, runUntilPending);
  } catch (error) {
    record(faulted(error));
  }
  for (const session of sessions) session.close();
  await crashesReported();
  return `[${replies.map(({ status, members }) => `{"status":${status},${members}}`)}]`;
}

module.exports = { runBatch };
