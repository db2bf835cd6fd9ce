// Finds the file that Node loads for a package. Run on a folder, it fails unless that file is there.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

/**
 * @param {string} folder
 * @returns {{ name?: string, version?: string, exports?: unknown }}
 */
function manifestOf(folder) {
  return require(path.join(folder, "package.json"));
}

/** @param {string} folder */
function entryOf(folder) {
  const { name, exports } = manifestOf(folder);
  // Node reads `exports` only for a package that is asked for by name, which it may do itself.
  if (!name || !exports) return require.resolve(folder + path.sep);
  try {
    return createRequire(folder + path.sep).resolve(name);
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== "ERR_PACKAGE_PATH_NOT_EXPORTED") throw error;
    // It offers itself only to `import`.
    const script = ["--input-type=module", "--eval", "console.log(import.meta.resolve(process.argv[1]))", name];
    const url = execFileSync(process.execPath, script, { cwd: folder, encoding: "utf8", stdio: "pipe" });
    return fs.realpathSync(fileURLToPath(url.trim()));
  }
}

if (require.main === module) {
  try {
    entryOf(process.argv[2]);
  } catch (error) {
    console.error(String(/** @type {Error} */ (error).message).split(/\n|\. Please/)[0]);
    process.exitCode = 1;
  }
}

module.exports = { entryOf, manifestOf };
