// Loads the package under test: the installed release, or the folder that SDK_SOURCE names.
const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");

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
  const entry = require.resolve(folder + path.sep);
  const requireOurs = createRequire(wrapperFolder + path.sep);
  for (const peer of peers) {
    // A checkout may have its own copy, and hooks break across two copies of React.
    requireOurs(peer);
    require.cache[createRequire(entry).resolve(peer)] = require.cache[requireOurs.resolve(peer)];
  }
  const manifest = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
  return { exports: require(entry), version: manifest.version ?? null, entry };
}

/**
 * The helpers are not exported from the package, but ship as modules beside its entry.
 * @param {string} sdkEntry
 * @returns {Sdk}
 */
function loadHelpers(sdkEntry) {
  const files = ["utils.js", "murmur3_32.js"].map((file) => path.join(path.dirname(sdkEntry), file));
  return Object.assign({}, ...files.filter((file) => fs.existsSync(file)).map((file) => require(file)));
}

module.exports = { loadHelpers, loadPackage };
