// Sorts what the SDK logs into the events of a call and the queue of background events.
const { AsyncLocalStorage } = require("node:async_hooks");
const { setImmediate: nextTurn } = require("node:timers/promises");
const { messageOf } = require("./replies");

/** @typedef {{ events: string[], open: boolean, log: EventLog }} Call */

/** @type {AsyncLocalStorage<Call>} The call that caused the running code. */
const cause = new AsyncLocalStorage();

class EventLog {
  /** @type {string[]} */
  #background = [];
  /** @type {Set<() => void>} */
  #watchers = new Set();

  /**
   * @param {boolean} echo
   * @param {boolean} takesConsole Whether what the SDK writes to the console becomes `log` events.
   */
  constructor(echo, takesConsole) {
    this.echo = echo;
    this.takesConsole = takesConsole;
  }

  /**
   * @param {string} type
   * @param {unknown} data
   */
  add(type, data) {
    const omitted = !this.echo && (type === "ready" || type === "refresh");
    const event = JSON.stringify({
      type,
      data: ["error", "log", "crash"].includes(type) ? { message: messageOf(data) } : omitted ? undefined : data,
    });
    const call = cause.getStore();
    // Node reports an unhandled rejection only after the call has returned.
    const isOwned = call && (type === "crash" ? !Object.isFrozen(call.events) : call.open);
    (isOwned ? call.events : this.#background).push(event);
    for (const watcher of this.#watchers) watcher();
  }

  /** These must not wait for an `events` step, which may never come. */
  takeCrashes() {
    const crashes = this.#background.filter((event) => event.startsWith('{"type":"crash"'));
    this.#background = this.#background.filter((event) => !crashes.includes(event));
    return crashes;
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

/** Gives each context what its SDK prints, and what it throws where no caller can catch it. */
function watchProcess() {
  const print = console.error;
  for (const level of /** @type {const} */ (["error", "warn", "info", "log", "debug"])) {
    console[level] = (...parts) => {
      const log = cause.getStore()?.log;
      // The words alone: a stack would name this machine's folders.
      if (log?.takesConsole) log.add("log", parts.map(messageOf).join(" "));
      else print(...parts);
    };
  }
  // It would end the user's process, but must not end the other contexts.
  process.on("uncaughtException", (error) => {
    print(error);
    cause.getStore()?.log.add("crash", error);
  });
}

/** Ends once Node has reported the rejections that the calls so far left unhandled. */
const crashesReported = () => nextTurn();

module.exports = { EventLog, cause, crashesReported, watchProcess };
