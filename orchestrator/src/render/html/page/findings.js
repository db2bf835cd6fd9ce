// What `diff` found.
import { code, el, facts, listing, percent, pill, quiet, reveal, tag } from "./dom.js";

/** @param {Diff} diff */
export function showFindings({ summary, totals, findings, rebucketing, notes }) {
  const shares = [...rebucketing]
    .sort((a, b) => b.share - a.share)
    .map((row) => [row.sdks.join(" and "), row.class, `${row.differing} of ${row.units}`, `${percent(row.differing, row.units)}%`]);
  const table = listing(["SDKs", "ids", "units", "share"], shares);
  reveal("findings", [
    ...[`${summary}.`, ...notes].map((text) => el("p", {}, quiet(text))),
    totals.rows.length > 0 && listing(totals.heading, totals.rows.map(({ name, inputs, counts }) => [name, inputs, ...counts.map(String)])),
    ...findings.map(findingView),
    shares.length > 0 && el("details", { class: "finding" }, el("summary", {}, "Units that get another variant, or an error"), table),
  ]);
}

/** @param {Finding} finding */
function findingView(finding) {
  const labels = [pill(finding.known ? "known" : "new"), tag(finding.impact), finding.malformed && tag("malformed input")];
  const about = facts([
    ["at", code(`step ${finding.step}, ${finding.path}`)],
    ...finding.groups.map(({ text, sdks }) => /** @type {[string, Child]} */ ([sdks.join(", "), code(text)])),
    ...finding.remarks.map((remark) => /** @type {[string, Child]} */ (["note", remark])),
    ["note", finding.reference_alone && "The reference stands alone."],
    ["varies on", finding.varying.join(", ")],
    ["occurrences", String(finding.occurrences)],
    ["id", code(finding.id)],
    ["replay", el("span", {}, code(finding.replay), quiet(" in the folder of diff.json"))],
  ]);
  return el("details", { class: "finding" }, el("summary", {}, ...labels, finding.summary), about);
}
