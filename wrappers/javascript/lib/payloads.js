// Payloads stored on the wrapper, for runners that have no collector of their own.

/** @type {Map<string, string>} JSON text by id. */
const payloads = new Map();

/** Where this process reaches its own server. */
const home = { url: "" };

/**
 * The id of the stored payload that an endpoint names, if any.
 * @param {unknown} endpoint
 */
function storedPayloadId(endpoint) {
  const id = /\/context_payload\/([^/?]+)$/.exec(String(endpoint))?.[1];
  return id !== undefined && payloads.has(id) ? id : undefined;
}

module.exports = { home, payloads, storedPayloadId };
