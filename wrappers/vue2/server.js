// The wrapper for @absmartly/vue2-sdk.
const { becomeBrowser } = require("../javascript/lib/browser");
const { loadPackage } = require("../javascript/lib/load");
const { serve } = require("../javascript/lib/serve");

import("happy-dom").then(({ Window }) => {
  becomeBrowser(new Window());
  const { exports: sdk, version } = loadPackage(__dirname, "@absmartly/vue2-sdk", ["vue"]);
  // The package bundles its own JavaScript SDK, whose helpers are out of reach.
  serve({ name: "vue2", version, sdk, helpers: {}, takesPresets: true, open: require("./app").startApp(sdk) });
});
