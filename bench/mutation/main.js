// Scores the bundled suite on a seeded sample of mutants of the reference SDK.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import { listMutants } from "./mutants.js";
import { runSuite } from "./trial.js";

/** @import { Mutant } from "./mutants.js" */
/** @import { Outcome } from "./trial.js" */

/** @typedef {{ mutant: Mutant, outcome: Outcome }} Trial */

const USAGE = `Usage: npm ci --ignore-scripts && node main.js [OPTIONS]

  --binary PATH  The orchestrator (conformance, from PATH)
  --seed TEXT    Chooses the sample (1)
  --sample N     How many mutants to try (200)
  --jobs N       How many to try at a time (1)
  --logs DIR     Keep the output of each run here
  --list         Print the sample and run nothing`;

function readOptions() {
  const { values } = parseArgs({
    options: {
      binary: { type: "string", default: "conformance" },
      seed: { type: "string", default: "1" },
      sample: { type: "string", default: "200" },
      jobs: { type: "string", default: "1" },
      logs: { type: "string" },
      list: { type: "boolean" },
      help: { type: "boolean" },
    },
  });
  // The runs have another working folder.
  const binary = values.binary.includes(path.sep) ? path.resolve(values.binary) : values.binary;
  return { ...values, binary, size: readCount(values.sample), jobs: readCount(values.jobs) };
}

/** @param {string} text */
function readCount(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`Expected a positive whole number, not ${text}`);
  return Number(text);
}

/**
 * Shuffles by a hash of the seed, so that a larger sample extends a smaller one.
 * @param {Mutant[]} mutants
 * @param {string} seed
 * @param {number} size
 */
function drawSample(mutants, seed, size) {
  return mutants
    .map((mutant, index) => ({ mutant, rank: createHash("sha256").update(`${seed}/${index}`).digest("hex") }))
    .sort((a, b) => (a.rank < b.rank ? -1 : 1))
    .slice(0, size)
    .map(({ mutant }) => mutant);
}

/** @param {Mutant} mutant */
function describe({ place, original, replacement }) {
  /** @param {string} code */
  const brief = (code) => code.replace(/\s+/g, " ").replace(/(?<=^.{70}).+/, "…");
  return `${place}  ${brief(original)}  ->  ${brief(replacement)}`;
}

/** @param {Trial[]} trials */
function printScore(trials) {
  /** @param {Outcome} outcome */
  const having = (outcome) => trials.filter((trial) => trial.outcome === outcome);
  const survivors = having("passed").map(({ mutant }) => describe(mutant));
  const killed = trials.length - survivors.length;
  const ways = /** @type {const} */ (["failed", "incomplete", "timed out"]).map((way) => `${having(way).length} ${way}`);
  console.log(`Killed ${killed} of ${trials.length}, ${((100 * killed) / trials.length).toFixed(1)}% (${ways.join(", ")}).`);
  for (const survivor of survivors.sort()) console.log(`Survived: ${survivor}`);
}

async function main() {
  const { binary, seed, size, jobs, logs, list, help } = readOptions();
  if (help) return console.log(USAGE);

  const mutants = await listMutants();
  const sample = drawSample(mutants, seed, size);
  console.log(`${sample.length} of ${mutants.length} mutants, seed ${seed}.`);
  if (list) return console.log(sample.map(describe).join("\n"));

  const baseline = await runSuite(binary);
  if (baseline.outcome !== "passed") throw new Error(`The suite must pass on the unmutated SDK:\n${baseline.output}`);

  if (logs) fs.mkdirSync(logs, { recursive: true });
  /** @type {Trial[]} */
  const trials = [];
  const queue = sample.values();
  const work = async () => {
    for (const mutant of queue) {
      const { outcome, output } = await runSuite(binary, mutant);
      const number = trials.push({ mutant, outcome });
      console.error(`${number}/${sample.length} ${outcome}: ${describe(mutant)}`);
      if (logs) fs.writeFileSync(path.join(logs, `${number}.log`), `${describe(mutant)}\n\n${output}`);
    }
  };
  await Promise.all(Array.from({ length: jobs }, work));
  printScore(trials);
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 2;
});
