// What the loaded release can do.
const { actions } = require("./actions");

/** Declared for every release, so that one which gets them wrong fails rather than skips. */
const ALWAYS = [
  "batch",
  "assign",
  "collector",
  "clientRetries",
  "clientTimeout",
  "clientAgent",
  "applicationVersion",
  "timers",
  "dataRefresh",
  "asyncCreation",
  "attrsSeq",
  "overlap",
  "backgroundEvents",
  "loggerChoice",
  "logs",
];

/** Flags that are named after their one action. */
const SINGLE_ACTIONS = [
  "getUnits",
  "getAttributes",
  "variableKeysMap",
  "mergeConfig",
  "globalCustomFieldKeys",
  "isFinalizing",
  "contextData",
  "ready",
  "readyError",
  "publishFail",
];

/** @param {import("./types").Binding} binding */
function capabilities(binding) {
  /** @param {string} name */
  const has = (name) => actions[name].exists(binding);
  const flags = {
    bulkSetters: ["setUnits", "setAttributes", "setOverrides", "setCustomAssignments"].every(has),
    preset: binding.takesPresets,
    cancel: has("abort"),
    diagnostics: "hashUnit" in binding.helpers,
    murmur3: "murmur3_32" in binding.helpers,
  };
  const detected = Object.entries(flags).flatMap(([flag, present]) => (present ? [flag] : []));
  const names = [...ALWAYS, ...SINGLE_ACTIONS.filter(has), ...detected];
  return { concurrency: 64, ...Object.fromEntries(names.map((name) => [name, true])) };
}

module.exports = { capabilities };
