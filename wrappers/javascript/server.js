// The wrapper for @absmartly/javascript-sdk.
const { loadHelpers, loadPackage } = require("./lib/load");
const { serve } = require("./lib/serve");

const { exports: sdk, version, entry } = loadPackage(__dirname, "@absmartly/javascript-sdk");

/**
 * The SDK takes its parts as options or through setters. Each way serves one kind of creation, so that both are tested.
 * @param {import("./lib/types").Params} sdkOptions
 */
function withSetters({ provider, publisher, eventLogger, ...settings }) {
  const client = new sdk.SDK(settings);
  client.setContextDataProvider(provider);
  client.setContextPublisher(publisher);
  if (eventLogger) client.setEventLogger(eventLogger);
  return client;
}

serve({
  name: "javascript",
  version,
  sdk,
  helpers: loadHelpers(entry),
  open({ sdkOptions, units, options, data }) {
    const context =
      data === undefined
        ? withSetters(sdkOptions).createContext({ units }, options)
        : new sdk.SDK(sdkOptions).createContextWith({ units }, data, options);
    return {
      context,
      treatment: (name) => context.treatment(name),
      peek: (names) => names.map((name) => context.peek(name)),
    };
  },
});
