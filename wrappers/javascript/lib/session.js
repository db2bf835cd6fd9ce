// One SDK context and all that the wrapper keeps for it.
const { setImmediate: nextTurn } = require("node:timers/promises");
const { Backend } = require("./backend");
const { abandonAfter, isPending } = require("./deadline");
const { EventLog, cause } = require("./events");
const { raised, returned, unsupported, wrapperFault } = require("./replies");

/** @import { Eventually, Params, Reply, Scope, Sdk, View } from "./types" */

const Timer = setTimeout(() => {}).constructor;

/** Keeps an id from before a restart from naming another context. */
const RUN = Date.now().toString(36);
let sessionCount = 0;

class Session {
  id = `${RUN}-${++sessionCount}`;
  hasHung = false;
  /** @type {View | undefined} */
  #view;
  /** @type {Map<string, { outcome: Promise<unknown>, controller: AbortController }>} */
  #handles = new Map();

  /**
   * @param {Scope} scope
   * @param {Params} body The request to create a context.
   */
  constructor({ binding, echo }, body) {
    this.binding = binding;
    this.backend = new Backend(binding.sdk, body);
    this.log = new EventLog(echo, body.options?.logs === true);
  }

  get view() {
    if (!this.#view) throw wrapperFault("The context was not created");
    return this.#view;
  }

  /** @returns {Sdk} */
  get context() {
    return this.view.context;
  }

  /**
   * Creates the context, and gives its state.
   * @param {Params} body
   */
  open({ units, options, preset, mode, attributes, wait }) {
    if (preset && !this.binding.takesPresets) throw unsupported("A context takes no settings at its creation");
    const { backend, log } = this;
    /** @type {(context: Sdk, type: string, data: unknown) => void} */
    const eventLogger = (_context, type, data) => log.add(type, data);
    /** @param {string} place */
    const loggerAt = (place) => ((options?.logger ?? "sdk") === place ? { eventLogger } : {});
    const { context } = (this.#view = this.binding.open({
      sdkOptions: { ...backend.settings, provider: backend, publisher: backend, ...loggerAt("sdk") },
      units,
      options: {
        publishDelay: options?.publishDelay ?? -1,
        refreshPeriod: options?.refreshPeriod ?? 0,
        ...loggerAt("context"),
      },
      preset,
      data: backend.initialData(),
    }));
    if (mode === "e2e" && attributes) context.attributes(attributes);

    const state = () => ({
      contextId: this.id,
      ready: context.isReady(),
      failed: context.isFailed(),
      finalized: context.isFinalized(),
    });
    if (wait === false || options?.payloadThrottle > 0) return leaveRunning(state());
    return context.isReady() ? state() : context.ready().then(state, state);
  }

  /**
   * Calls the SDK and reports the outcome, without leaving the current turn unless the SDK does.
   * @param {number} timeout
   * @param {() => unknown} work
   * @returns {Eventually<Reply>}
   */
  call(timeout, work) {
    const call = { events: this.log.takeCrashes(), open: true, log: this.log };
    /** @param {Reply} reply */
    const finish = (reply) => {
      call.open = false;
      this.hasHung ||= reply.status === 504;
      return reply;
    };
    /** @param {unknown} result */
    const succeed = (result) => finish(returned(result, call.events));
    /** @param {unknown} error */
    const fail = (error) => finish(raised(error, call.events));

    let result;
    // An interrupted loop runs no handler, so the mark is set beforehand.
    this.hasHung = true;
    try {
      result = cause.run(call, work);
    } catch (error) {
      this.hasHung = false;
      return fail(error);
    }
    this.hasHung = false;
    return isPending(result) ? abandonAfter(timeout, result).then(succeed, fail) : succeed(result);
  }

  /**
   * @param {string} handle
   * @param {(requestOptions: Params) => Promise<unknown>} start
   */
  begin(handle, start) {
    const controller = new (this.binding.sdk.AbortController ?? AbortController)();
    const outcome = Promise.resolve(start({ signal: controller.signal }));
    outcome.catch(() => {});
    this.#handles.set(handle, { outcome, controller });
    return leaveRunning(null);
  }

  /** @param {string} handle */
  begun(handle) {
    const begun = this.#handles.get(handle);
    if (!begun) throw wrapperFault(`No call was begun with the handle ${handle}`);
    return begun;
  }

  /** @param {string} handle */
  abort(handle) {
    this.begun(handle).controller.abort();
    return leaveRunning(null);
  }

  close() {
    this.backend.close();
    for (const { controller } of this.#handles.values()) controller.abort();
    if (!this.#view) return;
    // `finalize` would publish, and misses a timer that a late refresh set after it.
    for (const field of Object.values(this.context)) {
      if (field instanceof Timer) clearTimeout(/** @type {NodeJS.Timeout} */ (field));
    }
    this.#view.close?.();
  }
}

/**
 * Ends the current call, so that what follows is background work. The reply waits a turn, which lets that work get as
 * far in a batch as it does between two requests.
 * @param {unknown} result
 */
function leaveRunning(result) {
  const call = cause.getStore();
  if (call) call.open = false;
  return nextTurn(result);
}

module.exports = { Session };
