// Makes the pages under test with the real binary.
const assert = require("node:assert/strict");
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

function conformance(folder, status, line) {
  const own = Object.entries(process.env).filter(([name]) => !/^(GITHUB_|SDK_|CONFORMANCE_(?!CACHE_DIR))/.test(name));
  const ran = spawnSync(process.env.CONFORMANCE, line.split(" "), { cwd: folder, env: Object.fromEntries(own), encoding: "utf8" });
  assert.equal(ran.status, status, ran.stdout + ran.stderr);
}

/** Two real SDKs, with a known failure, a finding, a unit result and a history. */
function smallPage(folder) {
  const run = "run --sdk javascript,python --scenarios suite.json";
  fs.copyFileSync(path.join(__dirname, "suite.json"), path.join(folder, "suite.json"));
  conformance(folder, 1, run);
  conformance(folder, 0, "report history");
  conformance(folder, 0, "accept --filter split/expected --kind version-drift --reason <b>Drift</b>");
  conformance(folder, 1, run);

  const { run: info, targets } = readReport(folder);
  const hostile = "<img src=x onerror=alert(4)>";
  const groups = [{ value: hostile, sdks: ["javascript"] }, { value: 1, sdks: ["python"] }];
  const finding = { id: "f", summary: hostile, impact: "variant", malformed: false, step: 1, path: "result", groups, differing: ["python"],
    reference_alone: false, varying: [], occurrences: 1, known: false, unlisted: ["python"], file: "findings/f.json" };
  const common = { schema_version: 1, complete: true, run: info };
  const files = {
    "diff.json": { ...common, gaps: [], seed: 1, cases: 5, targets, assignments: {}, rebucketing: [], findings: [finding], unmet: {}, notes: [] },
    "unit.json": { ...common, kind: "unit", sdks: { python: { outcome: "pass", summary: "41 passed", details: {} } } },
  };
  for (const [name, content] of Object.entries(files)) fs.writeFileSync(path.join(folder, "test-results", name), JSON.stringify(content));
  conformance(folder, 1, "report merge test-results");
  conformance(folder, 0, "report render test-results/diff.json --out findings.html");
  return path.join(folder, "test-results/report.html");
}

/** The small page's report, with its SDKs and scenarios repeated. */
function largePage(folder, sdkCount, scenarioCount) {
  const report = readReport(folder);
  const spread = (bySdk) => Object.fromEntries(Array.from({ length: sdkCount }, (_, i) => [`sdk-${i}`, bySdk[i % 3 === 2 ? "python" : "javascript"]]));
  const results = Array.from({ length: scenarioCount }, (_, i) => {
    const result = report.results[i % report.results.length];
    return { ...result, name: `${result.name}/${i}`, sdks: spread(result.sdks) };
  });
  const large = { ...report, targets: spread(report.targets), reference: "sdk-0", known_failures: {}, results, total_scenarios: scenarioCount };
  fs.writeFileSync(path.join(folder, "large.json"), JSON.stringify(large));
  conformance(folder, 0, "report render large.json --out large.html");
  return path.join(folder, "large.html");
}

function readReport(folder) {
  return JSON.parse(fs.readFileSync(path.join(folder, "test-results/report.json"), "utf8"));
}

module.exports = { smallPage, largePage };
