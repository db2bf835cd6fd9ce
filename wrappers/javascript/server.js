// The wrapper for @absmartly/javascript-sdk.
const { loadHelpers, loadPackage } = require("./lib/load");
const { serve } = require("./lib/serve");

const { exports: sdk, version, entry } = loadPackage(__dirname, "@absmartly/javascript-sdk");

serve({
  name: "javascript",
  version,
  sdk,
  helpers: loadHelpers(entry),
  open({ sdkOptions, units, options, data }) {
    const client = new sdk.SDK(sdkOptions);
    const context =
      data === undefined
        ? client.createContext({ units }, options)
        : client.createContextWith({ units }, data, options);
    return {
      context,
      treatment: (name) => context.treatment(name),
      peek: (names) => names.map((name) => context.peek(name)),
    };
  },
});
