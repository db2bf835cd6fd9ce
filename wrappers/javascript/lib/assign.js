// POST /assign
const { UNUSED_CLIENT } = require("./backend");
const { SLICE_MS, abandonAfter, interruptAfter, isPending } = require("./deadline");
const { raised, requireList, returned, wrapperFault } = require("./replies");

/** @import { Eventually, Params, Reply, Scope, View } from "./types" */

/** How many units may be waiting for a binding to render. */
const MOST_PENDING = 64;

/**
 * @param {Scope} scope
 * @param {Params} body
 * @returns {Promise<Reply>}
 */
async function assign({ binding, timeout }, { data, unitType, units, experiments }) {
  requireList(units, "units");
  requireList(experiments, "experiments");
  if (data === undefined) throw wrapperFault("data is missing");
  const sdkOptions = { ...UNUSED_CLIENT, provider: { getContextData: () => data }, eventLogger() {} };
  const options = { publishDelay: -1, refreshPeriod: 0 };
  /** @param {Params} units */
  const open = (units) => binding.open({ sdkOptions, units, options, data });

  try {
    // A context without units tells bad data from a bad unit.
    await interruptAfter(timeout, () => open({}).close?.());
  } catch (error) {
    return raised(error);
  }

  /** @type {(unknown[] | null)[]} */
  const rows = [];
  // Slices keep the time limit for a stuck call rather than for a long list.
  function runSlice() {
    const end = performance.now() + SLICE_MS;
    const pending = [];
    do {
      const index = rows.push(null) - 1;
      const row = peekAll(() => open({ [unitType]: units[index] }), experiments);
      if (isPending(row)) pending.push(row.then((variants) => (rows[index] = variants)));
      else rows[index] = row;
    } while (rows.length < units.length && pending.length < MOST_PENDING && performance.now() < end);
    return abandonAfter(timeout, Promise.all(pending));
  }
  while (rows.length < units.length) await interruptAfter(timeout + SLICE_MS, runSlice);
  return returned(rows);
}

/**
 * @param {() => View} open
 * @param {string[]} experiments
 * @returns {Eventually<unknown[] | null>} Null when the SDK raised.
 */
function peekAll(open, experiments) {
  /** @type {View | undefined} */
  let view;
  /** @param {unknown[] | null} row */
  const finish = (row) => (view?.close?.(), row);
  try {
    view = open();
    const row = view.peek(experiments);
    return isPending(row) ? row.then(finish, () => finish(null)) : finish(row);
  } catch {
    return finish(null);
  }
}

module.exports = { assign };
