import { showAgreement } from "./agreement.js";
import { matrix, overview } from "./data.js";
import { byId, code, el, facts, fill, listing, moment, pill, quiet, reveal } from "./dom.js";
import { setUpFilters } from "./filters.js";
import { showFindings } from "./findings.js";
import { setUpMatrix } from "./matrix.js";
import { showScores } from "./scores.js";
import { showTrend } from "./trend.js";

function showHeader() {
  fill(byId("endings"), overview.endings.map(([command, ending]) => pill(ending, `${command}: ${ending}`)));
  byId("extent").textContent = `${overview.extent} · ${moment(overview.runs[0].started)}`;
  byId("theme").onclick = () => {
    const { style } = document.documentElement;
    const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = isDark ? "light" : "dark";
  };
}

function showJumps() {
  const sections = Object.entries({ scenarios: "Scenarios", findings: "Findings", trend: "Trend" });
  fill(byId("jumps"), sections.map(([id, title]) => !byId(id).hidden && el("a", { href: `#${id}` }, title)));
}

/** @param {string} id @param {string[]} messages */
function showAlarm(id, messages) {
  if (messages.length > 0) reveal(id, [el("pre", {}, messages.join("\n"))]);
}

function showProvenance() {
  const runs = overview.runs.map(({ started, version, commit, command }) =>
    el("p", {}, code(command), quiet(` · ${moment(started)} · conformance ${version} ${commit ?? ""}`)),
  );
  const sdks = matrix.sdks.map(({ name, version, source, commit }) => [name, version ?? "–", code(source), code(commit ?? "–")]);
  reveal("provenance", [
    ...runs,
    facts([["suite digest", matrix.suite && code(matrix.suite)]]),
    sdks.length > 0 && listing(["SDK", "version", "source", "commit"], sdks),
  ]);
}

showHeader();
showAlarm("incomplete", overview.incomplete);
showAlarm("left-out", overview.left_out);
showAlarm("stale", matrix.stale);
showScores();
if (matrix.sdks.length > 1) showAgreement();
if (overview.matrix) {
  reveal("scenarios", []);
  setUpMatrix();
  setUpFilters();
}
if (overview.diff) showFindings(overview.diff);
if (overview.trend.length > 0) showTrend(overview.trend);
showProvenance();
showJumps();
