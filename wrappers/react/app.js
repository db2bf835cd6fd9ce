// A React application that gets its context from SDKProvider and its variants from useTreatment.
const { createElement, useEffect, useState } = require("react");
const { flushSync } = require("react-dom");
const { catching, mount } = require("./roots");

/** @import { ReactNode } from "react" */
/** @import { Sdk, Setup, View } from "../javascript/lib/types" */

/** @typedef {{ context: Sdk, show(content: ReactNode): void }} Page */

let readCount = 0;

/**
 * @param {Sdk} sdk
 * @param {Setup} setup
 * @returns {View}
 */
function openApp(sdk, setup) {
  const page = /** @type {Page} */ ({});
  const element = createElement(sdk.default, providerProps(sdk, setup), createElement(Outlet, { sdk, page }));
  const close = withoutPublishTimer(() => mount(element));
  return {
    context: page.context,
    treatment: (name) => read(sdk, page, [name], false).then(([variant]) => variant),
    peek: (names) => read(sdk, page, names, true),
    close,
  };
}

/**
 * The provider creates the context, unless it needs data, timers or a logger: those it only takes inside a finished context.
 * @param {Sdk} sdk
 * @param {Setup} setup
 * @returns {object}
 */
function providerProps(sdk, { sdkOptions, units, options, data }) {
  if (data !== undefined) return { context: new sdk.SDK(sdkOptions).createContextWith({ units }, data, options) };
  const hasTimers = options.publishDelay >= 0 || options.refreshPeriod > 0;
  if (hasTimers || options.eventLogger)
    return { context: new sdk.SDK(sdkOptions).createContext({ units }, options) };
  return { sdkOptions, contextOptions: { units } };
}

/**
 * The provider cannot pass on `publishDelay: -1`. That is the SDK's default where it sees no `window.document`.
 * @template T
 * @param {() => T} createContext
 */
function withoutPublishTimer(createContext) {
  Object.assign(window, { document: undefined });
  try {
    return createContext();
  } finally {
    Object.assign(window, { document });
  }
}

/**
 * Changes the page without rendering the provider again, which would make it load another context.
 * @param {{ sdk: Sdk, page: Page }} props
 */
function Outlet({ sdk, page }) {
  const { context } = sdk.useABSmartly();
  const [content, show] = useState(/** @type {ReactNode} */ (null));
  useEffect(() => void Object.assign(page, { context, show }), [page, context]);
  return content;
}

/**
 * Mounts a component for each experiment, and gives the variants that their hooks settle on.
 * @param {Sdk} sdk
 * @param {Page} page
 * @param {string[]} names
 * @param {boolean} peek
 * @returns {Promise<unknown[]>}
 */
function read(sdk, page, names, peek) {
  // Until the context is ready, the hook's loading state is its answer.
  const waits = page.context.isReady();
  return new Promise((resolve, reject) => {
    /** @type {unknown[]} */
    const variants = [];
    let missing = names.length;
    /** @type {(index: number, variant: unknown) => void} */
    const report = (index, variant) => {
      variants[index] = variant;
      if (--missing === 0) resolve(variants);
    };
    const children = names.map((name, index) =>
      createElement(Variant, { key: index, sdk, name, peek, waits, index, report, reject }),
    );
    flushSync(() => page.show(catching(children, reject, ++readCount)));
    if (names.length === 0) resolve(variants);
  });
}

/**
 * @param {object} props
 * @param {Sdk} props.sdk
 * @param {string} props.name
 * @param {boolean} props.peek
 * @param {boolean} props.waits
 * @param {number} props.index
 * @param {(index: number, variant: unknown) => void} props.report
 * @param {(error: unknown) => void} props.reject
 */
function Variant({ sdk, name, peek, waits, index, report, reject }) {
  const { variant, loading, error } = sdk.useTreatment(name, peek);
  useEffect(() => {
    if (error) reject(error);
    else if (!loading || !waits) report(index, variant);
  });
  return null;
}

module.exports = { openApp };
