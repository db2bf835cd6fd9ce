// Sorts what the SDK logs into the events of a call and the queue of background events.
const { AsyncLocalStorage } = require("node:async_hooks");
const { messageOf } = require("./replies");

/** @typedef {{ events: string[], open: boolean }} Call */

/** @type {AsyncLocalStorage<Call>} The call that caused the running code. */
const cause = new AsyncLocalStorage();

class EventLog {
  /** @type {string[]} */
  #background = [];
  /** @type {Set<() => void>} */
  #watchers = new Set();

  /** @param {boolean} echo */
  constructor(echo) {
    this.echo = echo;
  }

  /**
   * @param {string} type
   * @param {unknown} data
   */
  add(type, data) {
    const omitted = !this.echo && (type === "ready" || type === "refresh");
    const event = JSON.stringify({
      type,
      data: type === "error" ? { message: messageOf(data) } : omitted ? undefined : data,
    });
    const call = cause.getStore();
    (call?.open ? call.events : this.#background).push(event);
    for (const watcher of this.#watchers) watcher();
  }

  /**
   * @param {number} count
   * @param {number} within
   * @returns {Promise<string[]>}
   */
  take(count, within) {
    return new Promise((resolve) => {
      const finish = () => {
        clearTimeout(timer);
        this.#watchers.delete(check);
        resolve(this.#background.splice(0, count || Infinity));
      };
      const check = () => this.#background.length >= count && finish();
      const timer = setTimeout(finish, within);
      this.#watchers.add(check);
      check();
    });
  }
}

module.exports = { EventLog, cause };
