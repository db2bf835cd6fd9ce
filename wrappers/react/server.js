// The wrapper for @absmartly/react-sdk.
const { createRequire } = require("node:module");
const { becomeBrowser } = require("../javascript/lib/browser");
const { loadHelpers, loadPackage } = require("../javascript/lib/load");
const { serve } = require("../javascript/lib/serve");

import("happy-dom").then(({ Window }) => {
  becomeBrowser(new Window());
  const { exports: sdk, version, entry } = loadPackage(__dirname, "@absmartly/react-sdk", ["react", "react-dom"]);
  const helpers = loadHelpers(createRequire(entry).resolve("@absmartly/javascript-sdk"));
  const { openApp } = require("./app");
  serve({ name: "react", version, sdk, helpers, open: (setup) => openApp(sdk, setup) });
});
