// Builds elements. Text only ever becomes a text node, so nothing in a report is read as markup.

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return fill(element, children);
}

/** @param {HTMLElement} element @param {Child[]} children */
export function fill(element, children) {
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** Shows a section of the template, with this content added. @param {string} id @param {Child[]} children */
export function reveal(id, children) {
  fill(byId(id), children).hidden = false;
}

/** @type {Record<string, string>} */
const TONES = {
  "nothing new": "good",
  conformant: "good",
  passed: "good",
  pass: "good",
  "known failures": "warn",
  known: "warn",
  unsupported: "warn",
};

/** A word for how something ended. @param {string} ending @param {string} text */
export function pill(ending, text = ending) {
  return el("span", { class: `pill ${TONES[ending] ?? "bad"}` }, text);
}

/** @param {string} text */
export function tag(text) {
  return el("span", { class: "pill plain" }, text);
}

/** @param {string} text */
export function quiet(text) {
  return el("span", { class: "quiet" }, text);
}

/** @param {string} text */
export function code(text) {
  return el("code", {}, text);
}

/** Labels and their values; a pair without a value is left out. @param {[string, Child][]} pairs */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value);
  return fill(el("dl", { class: "facts" }), given.flatMap(([label, value]) => [el("dt", {}, label), el("dd", {}, value)]));
}

/** A table whose first column names each row. @param {string[]} heading @param {Child[][]} rows */
export function listing(heading, rows) {
  const head = el("tr", {}, ...heading.map((title) => el("th", { scope: "col" }, title)));
  const lines = rows.map(([name, ...rest]) => el("tr", {}, el("th", { scope: "row" }, name), ...rest.map((cell) => el("td", {}, cell))));
  return el("table", { class: "listing" }, el("thead", {}, head), fill(el("tbody"), lines));
}

/** Never rounds up to 100 or down to 0. @param {number} part @param {number} whole */
export function percent(part, whole) {
  if (part === 0 || part === whole) return part ? "100" : "0";
  return Math.min(99.9, Math.max(0.1, (100 * part) / whole)).toFixed(1);
}

/** @param {string} time RFC 3339, in UTC */
export function moment(time) {
  return `${time.slice(0, 16).replace("T", " ")} UTC`;
}
