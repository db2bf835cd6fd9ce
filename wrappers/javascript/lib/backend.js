// Where a context's data comes from and where its batches go.
const { home, payloads, storedPayloadId } = require("./payloads");
const { unsupported } = require("./replies");

/** @import { Params, Sdk } from "./types" */

/** The SDK insists on client settings even when its client is never used. */
const UNUSED_CLIENT = { endpoint: "unused:", apiKey: "unused", application: "conformance", environment: "test" };

/** @returns {Params} */
function e2eClient() {
  const { ABSMARTLY_E2E_ENDPOINT: endpoint, ABSMARTLY_E2E_API_KEY: apiKey } = process.env;
  if (!endpoint || !apiKey) throw unsupported("ABSMARTLY_E2E_ENDPOINT and ABSMARTLY_E2E_API_KEY are not set");
  const application = process.env.ABSMARTLY_E2E_APPLICATION || "e2e-tests";
  return { endpoint, apiKey, application, environment: process.env.ABSMARTLY_E2E_ENVIRONMENT || "production" };
}

/** @param {Params} client */
function clientSettings({ applicationVersion: version, ...settings }) {
  const name = settings.application;
  return version === undefined || name === undefined ? settings : { ...settings, application: { name, version } };
}

/** Serves as the SDK's provider and publisher, and hands over to the SDK's own wherever the request asks for them. */
class Backend {
  #closed = false;
  #failNextPublish = false;
  /** @type {NodeJS.Timeout | undefined} */
  #holdingBack;

  /**
   * @param {Sdk} sdk
   * @param {Params} body The request to create a context.
   */
  constructor(sdk, body) {
    const client = body.mode === "e2e" ? e2eClient() : body.client;
    this.sdk = sdk;
    this.data = body.data;
    this.failLoad = Boolean(body.failLoad);
    this.throttle = body.options?.payloadThrottle ?? 0;
    this.publishesToCollector = Boolean(client);
    this.fetches = Boolean(client) || body.data === undefined;
    this.payloadId = storedPayloadId(body.endpoint);
    // The runner's address for this wrapper may be a published port, which is out of reach inside a container.
    const endpoint = this.payloadId ? `${home.url}/context_payload/${this.payloadId}` : body.endpoint;
    this.settings = client ? clientSettings(client) : { ...UNUSED_CLIENT, ...(endpoint && { endpoint }) };
  }

  /** The data for `createContextWith`, or undefined when the SDK is to load it. */
  initialData() {
    if (this.data === undefined || this.failLoad) return undefined;
    return this.throttle > 0 ? this.#load(() => Promise.resolve(this.data)) : this.data;
  }

  /**
   * @param {Sdk} sdk
   * @param {Params} [options]
   */
  getContextData(sdk, options) {
    return this.#load(() => {
      if (this.failLoad) return Promise.reject(new Error("Context load failed"));
      if (!this.fetches) return Promise.resolve(this.data);
      return new this.sdk.ContextDataProvider().getContextData(sdk, options);
    });
  }

  /**
   * @param {unknown} batch
   * @param {Sdk} sdk
   * @param {Sdk} context
   * @param {Params} [options]
   */
  publish(batch, sdk, context, options) {
    if (this.publishesToCollector) {
      return this.#whileOpen(() => new this.sdk.ContextPublisher().publish(batch, sdk, context, options));
    }
    const fails = this.#failNextPublish;
    this.#failNextPublish = false;
    return fails ? Promise.reject(new Error("Publish failed")) : Promise.resolve();
  }

  failNextPublish() {
    if (this.publishesToCollector) throw unsupported("This context uses the SDK's own publisher");
    this.#failNextPublish = true;
  }

  /** @param {unknown} data What later refreshes get, unless the SDK fetches. */
  replaceData(data) {
    if (data !== undefined) this.data = data;
  }

  close() {
    this.#closed = true;
    clearTimeout(this.#holdingBack);
    if (this.payloadId) payloads.delete(this.payloadId);
  }

  /** @param {() => Promise<unknown>} send */
  #load(send) {
    const delay = this.throttle;
    this.throttle = 0;
    return this.#whileOpen(() => {
      const loading = send();
      if (delay <= 0) return loading;
      const held = new Promise((resolve) => (this.#holdingBack = setTimeout(resolve, delay)));
      return Promise.allSettled([loading, held]).then(() => loading);
    });
  }

  /**
   * Once closed, nothing starts and no outcome reaches the SDK, which would set its timers again.
   * Requests under way are left to end: an abort signal on each would hide how the SDK behaves without one.
   * @param {() => Promise<unknown>} send
   */
  #whileOpen(send) {
    if (this.#closed) return new Promise(() => {});
    return send().finally(() => (this.#closed ? new Promise(() => {}) : undefined));
  }
}

module.exports = { Backend, UNUSED_CLIENT };
