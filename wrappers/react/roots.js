// React roots that render at once and report what their components throw.
const { Component, createElement } = require("react");
const { flushSync } = require("react-dom");
const { createRoot } = require("react-dom/client");

/** @import { ReactNode } from "react" */

// React renders the updates made during a click in a microtask. Others wait for a later turn, in which the SDK's timers
// could fire in the middle of a step.
Object.defineProperty(window, "event", { value: new window.Event("click") });

/** @extends {Component<{ onError(error: unknown): void, children?: ReactNode }>} */
class Boundary extends Component {
  state = { failed: false };

  static getDerivedStateFromError() {
    return { failed: true };
  }

  /** @param {unknown} error */
  componentDidCatch(error) {
    this.props.onError(error);
  }

  render() {
    return this.state.failed ? null : this.props.children;
  }
}

/**
 * @param {ReactNode} children
 * @param {(error: unknown) => void} onError
 * @param {number} [key]
 */
const catching = (children, onError, key) => createElement(Boundary, { onError, key }, children);

/** @type {import("react-dom/client").Root[]} A new root listens for every DOM event, which costs more than a scenario. */
const idleRoots = [];

/**
 * Renders the element and runs its effects.
 * @param {ReactNode} element
 * @returns {() => void} Unmounts it.
 */
function mount(element) {
  const root = idleRoots.pop() ?? createRoot(document.body.appendChild(document.createElement("div")));
  const unmount = () => {
    flushSync(() => root.render(null));
    idleRoots.push(root);
  };
  /** @type {unknown[]} */
  const errors = [];
  flushSync(() => root.render(catching(element, (error) => errors.push(error))));
  if (errors.length === 0) return unmount;
  unmount();
  throw errors[0];
}

module.exports = { catching, mount };
