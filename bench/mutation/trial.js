// Runs the suite on a temporary copy of the SDK.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { MANIFEST, SOURCE } from "./mutants.js";

/** @import { Mutant } from "./mutants.js" */

/** @typedef {"passed" | "failed" | "incomplete" | "timed out"} Outcome */

/** A mutant that loops costs a call time-out in every scenario. Like Stryker, stop it and count it as killed. */
const RUN_LIMIT_MS = 30_000;

/** @type {Record<number, Outcome>} */
const OUTCOME_OF_EXIT = { 0: "passed", 1: "failed", 3: "incomplete" };

/**
 * @param {string} binary
 * @param {Mutant} [mutant] Without one, the copy is the SDK as published.
 * @returns {Promise<{ outcome: Outcome, output: string }>}
 */
export async function runSuite(binary, mutant) {
  const folder = await fs.mkdtemp(path.join(os.tmpdir(), "conformance-mutant-"));
  try {
    await fs.cp(SOURCE, path.join(folder, "sdk/lib"), { recursive: true });
    await fs.cp(MANIFEST, path.join(folder, "sdk/package.json"));
    if (mutant) await fs.writeFile(path.join(folder, "sdk/lib", mutant.file), mutant.content);
    const first = await runIn(folder, binary, ["--timeout", "2s"]);
    if (first.outcome === "passed" || first.outcome === "timed out") return first;
    // On a busy machine a sound call can miss so short a time-out, which would pass for a kill.
    return await runIn(folder, binary, ["--timeout", "6s", "--failed"]);
  } finally {
    await fs.rm(folder, { recursive: true, force: true });
  }
}

/**
 * @param {string} cwd
 * @param {string} binary
 * @param {string[]} flags
 * @returns {ReturnType<typeof runSuite>}
 */
async function runIn(cwd, binary, flags) {
  const run = spawn(binary, ["run", "--sdk", "javascript@./sdk", ...flags], { cwd, timeout: RUN_LIMIT_MS });
  let output = "";
  for (const stream of [run.stdout, run.stderr]) stream.setEncoding("utf8").on("data", (text) => (output += text));
  const [code, signal] = await once(run, "close");
  const outcome = run.killed ? "timed out" : OUTCOME_OF_EXIT[code];
  if (!outcome) throw new Error(`${binary} ended with ${signal ?? `exit code ${code}`}:\n${output}`);
  return { outcome, output };
}
