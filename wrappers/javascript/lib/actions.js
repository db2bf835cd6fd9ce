// The action table: the protocol's names for the SDK's calls.
const { messageOf, requireList } = require("./replies");

/** @import { Binding, Params } from "./types" */
/** @import { Session } from "./session" */

/**
 * @typedef {object} Action
 * @property {(binding: Binding) => boolean} exists Whether the loaded release has the call.
 * @property {(session: Session, params: Params) => unknown} run
 */

/** @type {(method: string, run: Action["run"]) => Action} */
const using = (method, run) => ({ exists: ({ sdk }) => typeof sdk.Context?.prototype[method] === "function", run });

/** @type {(name: string, run: Action["run"]) => Action} */
const usingExport = (name, run) => ({ exists: ({ sdk }) => typeof sdk[name] === "function", run });

/** @type {(method: string, ...keys: string[]) => Action} A context method, and the parameters that are its arguments. */
const direct = (method, ...keys) => using(method, (s, p) => s.context[method](...keys.map((key) => p[key])));

/** @type {(method: string) => Action} */
const begin = (method) => using(method, (s, p) => s.begin(p.handle, (options) => s.context[method](options)));

/** @type {(action: Action) => Action} */
const withNewData = ({ exists, run }) => ({ exists, run: (s, p) => (s.backend.replaceData(p.newData), run(s, p)) });

/** @type {Record<string, Action>} */
const actions = {
  setUnit: direct("unit", "unitType", "uid"),
  getUnit: direct("getUnit", "unitType"),
  getUnits: direct("getUnits"),
  attribute: direct("attribute", "name", "value"),
  getAttribute: direct("getAttribute", "name"),
  getAttributes: direct("getAttributes"),
  override: direct("override", "experimentName", "variant"),
  customAssignment: direct("customAssignment", "experimentName", "variant"),
  setUnits: direct("units", "values"),
  setAttributes: direct("attributes", "values"),
  setOverrides: direct("overrides", "values"),
  setCustomAssignments: direct("customAssignments", "values"),
  treatment: using("treatment", (s, p) => s.view.treatment(p.experimentName)),
  peek: using("peek", (s, p) => first(s.view.peek([p.experimentName]))),
  variableValue: direct("variableValue", "key", "defaultValue"),
  peekVariableValue: direct("peekVariableValue", "key", "defaultValue"),
  variableKeys: using("variableKeys", (s) => keysOf(s.context.variableKeys())),
  variableKeysMap: using("variableKeys", (s) => withListValues(s.context.variableKeys())),
  mergeConfig: usingExport("mergeConfig", readMergedConfig),
  customFieldValue: direct("customFieldValue", "experimentName", "fieldName"),
  customFieldValueType: direct("customFieldValueType", "experimentName", "fieldName"),
  customFieldKeys: direct("customFieldKeys", "experimentName"),
  globalCustomFieldKeys: direct("customFieldKeys"),
  experiments: direct("experiments"),
  contextData: direct("data"),
  track: direct("track", "goalName", "properties"),
  pending: direct("pending"),
  isReady: direct("isReady"),
  isFailed: direct("isFailed"),
  isFinalized: direct("isFinalized"),
  isFinalizing: direct("isFinalizing"),
  ready: direct("ready"),
  readyError: using("readyError", (s) => describeError(s.context.readyError())),
  publish: direct("publish"),
  finalize: direct("finalize"),
  refresh: withNewData(direct("refresh")),
  publishFail: using("publish", (s) => s.backend.failNextPublish()),
  publishAsync: begin("publish"),
  finalizeAsync: begin("finalize"),
  refreshAsync: withNewData(begin("refresh")),
  await: { exists: () => true, run: (s, p) => s.begun(p.handle).outcome },
  abort: usingExport("AbortController", (s, p) => s.abort(p.handle)),
};
actions.setOverride = actions.override;
actions.setCustomAssignment = actions.customAssignment;

/** @param {unknown[] | Promise<unknown[]>} list */
const first = (list) => (Array.isArray(list) ? list[0] : list.then(([item]) => item));

/** @param {object} keys */
const keysOf = (keys) => (Array.isArray(keys) ? keys : Object.keys(keys));

/** @param {object} map */
const withListValues = (map) => Object.fromEntries(Object.entries(map).map(([key, names]) => [key, [names].flat()]));

/** @param {unknown} error */
const describeError = (error) => (error == null ? null : { isError: true, message: messageOf(error) });

/** @type {Action["run"]} */
function readMergedConfig({ binding, context }, { config, read }) {
  const paths = requireList(read, "read").map((path) => String(path).split("."));
  const merged = binding.sdk.mergeConfig(context, config);
  return paths.map((keys) => keys.reduce((value, key) => value?.[key], merged));
}

/** @param {string} text */
const utf8 = (text) => new TextEncoder().encode(text);

/** @type {Record<string, { helper: string, run: (helper: Function, params: Params) => unknown }>} */
const diagnostics = {
  hashUnit: { helper: "hashUnit", run: (hash, p) => hash(p.value) },
  base64UrlNoPadding: { helper: "base64UrlNoPadding", run: (encode, p) => encode(utf8(p.value)) },
  utf8Bytes: { helper: "stringToUint8Array", run: (encode, p) => [...encode(p.value)] },
  isObject: { helper: "isObject", run: (test, p) => test(p.value) },
  isNumeric: { helper: "isNumeric", run: (test, p) => test(p.value) },
  isPromise: { helper: "isPromise", run: (test, p) => test(p.value) },
  murmur3: { helper: "murmur3_32", run: (hash, p) => hash(utf8(p.value).buffer, p.seed) },
};

module.exports = { actions, diagnostics };
