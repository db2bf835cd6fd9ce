// Loads the package under test: the installed release, or the folder that SDK_SOURCE names.
const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");
const { entryOf, manifestOf } = require("./entry");

/** @import { Sdk } from "./types" */

/**
 * @param {string} wrapperFolder
 * @param {string} name
 * @param {string[]} [peers] Packages of which the wrapper and the package must share one instance.
 * @returns {{ exports: Sdk, version: string | null, entry: string }}
 */
function loadPackage(wrapperFolder, name, peers = []) {
  // Stdout is for the URL, whatever the SDK prints.
  console.log = console.info = console.debug = console.error;

  const folder = path.resolve(process.env.SDK_SOURCE || path.join(wrapperFolder, "node_modules", name));
  const entry = entryOf(folder);
  const requireOurs = createRequire(wrapperFolder + path.sep);
  for (const peer of peers) {
    // A checkout may have its own copy, and hooks break across two copies of React.
    requireOurs(peer);
    require.cache[createRequire(entry).resolve(peer)] = require.cache[requireOurs.resolve(peer)];
  }
  return { exports: require(entry), version: manifestOf(folder).version ?? null, entry };
}

/**
 * The helpers are not exported from the package, but ship as modules beside its entry or beside one that this loads.
 * @param {string} sdkEntry
 * @returns {Sdk}
 */
function loadHelpers(sdkEntry) {
  const loaded = (require.cache[sdkEntry]?.children ?? []).map((child) => child.filename);
  const folders = [sdkEntry, ...loaded].map((file) => path.dirname(file));
  const own = folders.filter((folder) => !path.relative(folders[0], folder).includes("node_modules"));
  const helpers = ["utils", "murmur3_32"].map((name) => {
    const files = own.flatMap((folder) => [path.extname(sdkEntry), ".js"].map((ending) => path.join(folder, name + ending)));
    const file = files.find((candidate) => fs.existsSync(candidate));
    return file && require(file);
  });
  return Object.assign({}, ...helpers);
}

module.exports = { loadHelpers, loadPackage };
