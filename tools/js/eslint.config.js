// Run from the repository's root. To check another folder, add it to `include` in tsconfig.json.
const path = require("node:path");
const js = require("@eslint/js");
const globals = require("globals");

const folders = require("./tsconfig.json").include.map((folder) => path.posix.join("tools/js", folder));

module.exports = [
  { ignores: ["**/*", ...folders.flatMap(reinclude), "**/node_modules/"] },
  js.configs.recommended,
  {
    languageOptions: { sourceType: "commonjs", globals: globals.node },
    rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" },
  },
  { files: ["wrappers/{react,vue2}/**"], languageOptions: { globals: globals.browser } },
  { files: ["orchestrator/src/**"], languageOptions: { sourceType: "module", globals: globals.browser } },
];

/** ESLint does not look inside an ignored folder, so each parent must be let back in too. */
function reinclude(folder) {
  const parts = folder.split("/");
  return [...parts.map((_, index) => `!${parts.slice(0, index + 1).join("/")}/`), `!${folder}/**`];
}
