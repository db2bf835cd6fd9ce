// Time limits for the two ways in which an SDK call can hang.
const vm = require("node:vm");
const { hung } = require("./replies");

/** How long work may keep the event loop before other requests get a turn. */
const SLICE_MS = 20;
/** A loop blocks every context, so it is cut short before the SDK's 3 s limit fails their requests. */
const LONGEST_LOOP_MS = 2000;

/** @type {{ timeout: number, run(): void, fail(error: unknown): void }[]} */
const jobs = [];
let insideJob = false;
let interruptions = 0;
const sandbox = vm.createContext({ runSlice });
const callRunSlice = new vm.Script("runSlice()");

/**
 * Runs synchronous work later in this turn of the event loop, and interrupts it if it loops without end.
 * @template T
 * @param {number} timeout
 * @param {() => T | PromiseLike<T>} work
 * @returns {Promise<T>}
 */
function interruptAfter(timeout, work) {
  return new Promise((resolve, fail) => {
    if (jobs.push({ timeout, run: () => resolve(work()), fail }) === 1) setImmediate(runJobs);
  });
}

/** A vm time limit starts and joins a thread, which takes milliseconds on a busy machine. So jobs share one. */
function runJobs() {
  const timeout = Math.min(jobs[0].timeout, LONGEST_LOOP_MS) + SLICE_MS;
  try {
    callRunSlice.runInContext(sandbox, { timeout, displayErrors: false });
  } catch {
    interruptions++;
    // On a starved machine the limit can also run out between jobs.
    if (insideJob) jobs.shift()?.fail(hung());
    insideJob = false;
  }
  if (jobs.length > 0) setImmediate(runJobs);
}

function runSlice() {
  const { timeout } = jobs[0];
  const end = performance.now() + SLICE_MS;
  do {
    insideJob = true;
    try {
      jobs[0].run();
    } catch (error) {
      jobs[0].fail(error);
    }
    jobs.shift();
    insideJob = false;
  } while (jobs[0]?.timeout === timeout && performance.now() < end);
}

/**
 * Gives up on a promise that never settles.
 * @template T
 * @param {number} timeout
 * @param {PromiseLike<T>} promise
 * @returns {Promise<T>}
 */
function abandonAfter(timeout, promise) {
  return new Promise((resolve, reject) => {
    let seen = interruptions;
    const timer = setTimeout(() => {
      // Time lost to another call's loop does not count against this one.
      if (seen === interruptions) return reject(hung());
      seen = interruptions;
      timer.refresh();
    }, timeout);
    const stop = () => clearTimeout(timer);
    promise.then(resolve, reject).then(stop);
  });
}

/**
 * @template T
 * @param {T | PromiseLike<T>} value
 * @returns {value is PromiseLike<T>}
 */
const isPending = (value) => typeof (/** @type {any} */ (value)?.then) === "function";

module.exports = { SLICE_MS, abandonAfter, interruptAfter, isPending };
