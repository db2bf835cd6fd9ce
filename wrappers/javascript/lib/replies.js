// The protocol's replies.

/** @import { Reply } from "./types" */

/** An outcome that is not the SDK's own answer. */
class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   * @param {object} [flags]
   */
  constructor(status, message, flags) {
    super(message);
    /** @type {Reply} */
    this.reply = plain({ error: message, ...flags }, status);
  }
}

/** @param {string} what */
const notFound = (what) => new Refusal(404, `No such ${what}`);
/** @param {string} message */
const wrapperFault = (message) => new Refusal(500, message, { wrapperFault: true });
/** @param {string} message */
const unsupported = (message) => new Refusal(501, message);
const hung = () => new Refusal(504, "The SDK call did not finish in time", { hung: true });

/**
 * @param {object} body
 * @returns {Reply}
 */
const plain = (body, status = 200) => ({ status, members: JSON.stringify(body).slice(1, -1) });

/**
 * @param {unknown} result
 * @param {string[]} [events]
 * @returns {Reply}
 */
const returned = (result, events = []) => withEvents(200, `"result":${JSON.stringify(result) ?? "null"}`, events);

/**
 * The list can grow until the reply is written, and is frozen then.
 * @param {number} status
 * @param {string} outcome
 * @param {string[]} events
 * @returns {Reply}
 */
const withEvents = (status, outcome, events) => ({
  status,
  get members() {
    return `${outcome},"events":[${Object.freeze(events)}]`;
  },
});

/**
 * The reply for something thrown while the SDK was being called.
 * @param {unknown} error
 * @param {string[]} [events]
 * @returns {Reply}
 */
const raised = (error, events = []) =>
  error instanceof Refusal ? error.reply : withEvents(400, `"error":${JSON.stringify(messageOf(error))}`, events);

/**
 * The reply for something thrown anywhere else.
 * @param {unknown} error
 */
const faulted = (error) => (error instanceof Refusal ? error : wrapperFault(messageOf(error))).reply;

/**
 * Callers tell errors apart by `name`, so it is shown unless it is the plain one.
 * @param {unknown} error
 */
function messageOf(error) {
  const { name, message = error } = Object(error);
  return name && name !== "Error" ? `${name}: ${message}` : String(message);
}

/**
 * @param {unknown} value
 * @param {string} name
 * @returns {any[]}
 */
function requireList(value, name) {
  if (!Array.isArray(value)) throw wrapperFault(`${name} must be a list`);
  return value;
}

module.exports = {
  faulted,
  hung,
  messageOf,
  notFound,
  plain,
  raised,
  requireList,
  returned,
  unsupported,
  wrapperFault,
};
