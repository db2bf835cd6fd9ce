// Reads the data that is embedded in the page, and says what it means.
import { byId } from "./dom.js";

/** @type {Overview} */
export const overview = JSON.parse(byId("overview-data").textContent);
/** @type {Matrix} */
export const matrix = overview.matrix ?? { suite: "", reference: null, sdks: [], stale: [], states: [], scenarios: [] };
/** With more SDKs than fit side by side, their names stand upright. */
export const crowded = matrix.sdks.length > 7;

/** @type {string[] | undefined} */
let detailLines;

/** Where the browser can, numbers keep their spelling: `1.0` and `9007199254740993` matter here.
 * @param {number} scenario @returns {Detail} */
export function detailOf(scenario) {
  detailLines ??= byId("detail-data").textContent.split("\n");
  return JSON.parse(detailLines[scenario], (_key, value, context) =>
    typeof value === "number" && JSON.rawJSON && context?.source && context.source !== String(value)
      ? JSON.rawJSON(context.source)
      : value,
  );
}

/** Whether two SDKs gave different values. @param {Line} line @param {number} a @param {number} b */
export function disagree(line, a, b) {
  return line.splits.some((groups) => {
    const [ofA, ofB] = [a, b].map((sdk) => groups.find((group) => group.includes(sdk)));
    return ofA && ofB && ofA !== ofB;
  });
}

/** @type {Record<Outcome, [symbol: string, label: string]>} */
const MARKS = {
  pass: ["≠", "differs from the reference"],
  fail: ["✕", "fail"],
  unsupported: ["∅", "unsupported"],
  error: ["!", "error"],
  not_run: ["…", "not run"],
};

/** The symbol alone tells the state; the colour repeats it. @param {State} state */
export function markOf({ outcome, verdict }) {
  if (verdict === "ok") return { symbol: "✓", label: "pass", tone: "good" };
  const [symbol, label] = MARKS[outcome];
  if (verdict === "known") return { symbol: `(${symbol})`, label: `${label}, known`, tone: "warn" };
  return outcome === "not_run" ? { symbol, label, tone: "plain" } : { symbol, label: `${label}, new`, tone: "bad" };
}
