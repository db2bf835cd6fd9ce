// A row for each SDK.
import { matrix, overview } from "./data.js";
import { el, listing, pill, quiet, reveal } from "./dom.js";

export function showScores() {
  const ofRun = overview.matrix ? ["must", "should", "known", "new", "not run"] : [];
  const rows = overview.rows.map(({ name, version, stats, sides, standing }) => [
    el("span", {}, `${name} `, name === matrix.reference && quiet("reference")),
    quiet(version ?? "–"),
    ...(stats
      ? [scoreBar(stats.must), scoreBar(stats.should), ...[stats.known, stats.new, stats.not_run].map(String)]
      : ofRun.map(() => "–")),
    ...sides.map((side) => (side ? el("span", {}, pill(side.outcome), quiet(side.summary)) : "–")),
    pill(standing),
  ]);
  reveal("scores", [listing(["SDK", "version", ...ofRun, ...overview.sides, "result"], rows)]);
}

/** @param {Score} score */
function scoreBar({ passed, total }) {
  if (total === 0) return "–";
  const filled = el("span");
  filled.style.width = `${(100 * passed) / total}%`;
  return el("span", { class: "score" }, el("span", { class: "bar", "aria-hidden": "true" }, filled), `${passed}/${total}`);
}
