// Lists Stryker's mutants of the published SDK's behaviour.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import vm from "node:vm";
import { Instrumenter } from "@stryker-mutator/instrumenter";

/** @import { Mutant as StrykerMutant, Position } from "@stryker-mutator/api/core" */
/** @import { Logger } from "@stryker-mutator/api/logging" */

/**
 * @typedef {object} Mutant
 * @property {string} file Relative to `SOURCE`.
 * @property {string} place File, line and column, from 1.
 * @property {string} original
 * @property {string} replacement
 * @property {string} content The whole file, mutated.
 */

export const MANIFEST = createRequire(import.meta.url).resolve("@absmartly/javascript-sdk/package.json");

/** The package's `es` build is CommonJS like `lib`, but without Babel's helpers and rewritten loops. */
export const SOURCE = path.join(path.dirname(MANIFEST), "es");

/** Entry points, and the choice of `fetch` and `AbortController` for each platform. */
const PLUMBING_FILES = /^(index|browser|fetch|fetch-shim|abort|abort-controller-shim)\.js$/;

/** TypeScript's module boilerplate, and the tests for a browser. */
const PLUMBING_CODE =
  /^(var __import|Object\.defineProperty\(exports,|function is(Browser|ReactNative|LongLivedApp|Worker)\()/;

/** The tests that TypeScript writes for `?.` and `??`. */
const LOWERED_NULL_TEST = /^(\(_a = .*\)|\w+) (=== null \|\| \w+ ===|!== null && \w+ !==) void 0$/;

/** @returns {Promise<Mutant[]>} In the same order on every machine. */
export async function listMutants() {
  const files = fs.readdirSync(SOURCE, { recursive: true, encoding: "utf8" });
  const behaviour = files.filter((file) => file.endsWith(".js") && !PLUMBING_FILES.test(file)).sort();
  return (await Promise.all(behaviour.map(mutantsOf))).flat();
}

/** @param {string} file */
async function mutantsOf(file) {
  const content = fs.readFileSync(path.join(SOURCE, file), "utf8");
  const silent = /** @type {Logger} */ (new Proxy({}, { get: () => () => false }));
  const { mutants } = await new Instrumenter(silent).instrument([{ name: file, content, mutate: true }], {
    plugins: null,
    excludedMutations: [],
    ignorers: [{ shouldIgnore: (node) => plumbingReason(content, node) }],
  });
  return mutants.filter(({ status }) => status !== "Ignored").map((mutant) => apply(mutant, content));
}

/**
 * @param {string} content
 * @param {any} path Babel's path to a node; Stryker leaves its type open.
 */
function plumbingReason(content, { node, parentPath }) {
  const pattern = parentPath?.isProgram() ? PLUMBING_CODE : LOWERED_NULL_TEST;
  return pattern.test(content.slice(node.start, node.end)) ? "plumbing" : undefined;
}

/**
 * @param {StrykerMutant} mutant
 * @param {string} source
 * @returns {Mutant}
 */
function apply({ fileName: file, location, mutatorName, replacement }, source) {
  const [start, end] = [offsetOf(location.start, source), offsetOf(location.end, source)];
  const isStatement = mutatorName === "BlockStatement" || /^(case |default:)/.test(replacement);
  // Stryker prints an expression on its own, so brackets must restore its precedence.
  const content = source.slice(0, start) + (isStatement ? replacement : `(${replacement})`) + source.slice(end);
  // A syntax error would pass for a kill.
  new vm.Script(content, { filename: file });
  const place = `${file}:${location.start.line + 1}:${location.start.column + 1}`;
  return { file, place, original: source.slice(start, end), replacement, content };
}

/**
 * @param {Position} position Counted from 0.
 * @param {string} source
 */
function offsetOf({ line, column }, source) {
  return source.split("\n", line).reduce((offset, text) => offset + text.length + 1, column);
}
