// A DOM for the bindings that render.

/**
 * Call this before loading a framework or the SDK: they look for a browser as they load.
 * @param {any} window
 */
function becomeBrowser(window) {
  // The emulator's own fetch would hold the collector to cross-origin rules.
  Object.assign(window, { fetch, AbortController });
  Object.assign(globalThis, { window, self: window, document: window.document });
  // The frameworks' development builds are much slower.
  process.env.NODE_ENV = "production";
}

module.exports = { becomeBrowser };
