// A Vue application that gets its contexts from the plugin and its treatments from the Treatment component.
const Vue = /** @type {typeof import("vue").default} */ (/** @type {unknown} */ (require("vue")));
const { unsupported } = require("../javascript/lib/replies");

/** @import { Binding, Sdk } from "../javascript/lib/types" */

/**
 * @param {Sdk} sdk
 * @returns {Binding["open"]}
 */
function startApp({ ABSmartlyVue: plugin }) {
  /** @type {Sdk} */
  const app = mount((h) => h("main"));

  // `Vue.use` installs a plugin only once, and each scenario needs a context of its own.
  return ({ sdkOptions, units, options, data, preset }) => {
    if (preset?.customAssignments) throw unsupported("The plugin takes no custom assignments");
    plugin.install(Vue, { sdkOptions, context: { units }, contextOptions: options, data, ...preset });
    const context = app.$absmartly;
    /** The plugin keeps one context for all of Vue, so scenarios that run side by side take turns. */
    const select = () => app.$absmartly === context || plugin.install(Vue, { context });
    return {
      context,
      treatment: (name) => (select(), renderTreatment(name)),
      // No component peeks: applications call the context that the plugin gives each instance.
      peek: (names) => (select(), names.map((name) => app.$absmartly.peek(name))),
    };
  };
}

/**
 * The variant that the component hands to its slot; null while it shows its loading state.
 * @param {string} name
 */
function renderTreatment(name) {
  /** @param {{ treatment?: unknown }} props */
  const slot = ({ treatment }) => JSON.stringify(treatment ?? null);
  const page = mount((h) => h("Treatment", { props: { name }, scopedSlots: { default: slot } }));
  const text = page.$el.textContent;
  page.$destroy();
  page.$el.remove();
  return JSON.parse(text ?? "");
}

/**
 * Mounts a root in the document, and throws what Vue would only log.
 * @param {(h: import("vue").CreateElement) => import("vue").VNode} render
 */
function mount(render) {
  /** @type {Error[]} */
  const errors = [];
  const root = new Vue({ render, errorCaptured: (error) => (errors.push(error), false) });
  root.$mount();
  if (errors.length > 0) {
    root.$destroy();
    throw errors[0];
  }
  document.body.append(root.$el);
  return root;
}

module.exports = { startApp };
