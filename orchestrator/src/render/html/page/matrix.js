// The scenario-by-SDK grid. Only the rows in view exist, so the suite's size does not matter.
import { crowded, markOf, matrix } from "./data.js";
import { openDetail } from "./detail.js";
import { byId, el, fill, quiet } from "./dom.js";

const ROW_HEIGHT = 28;
const SPARE_ROWS = 10;
const grid = byId("matrix");
const gridHead = byId("matrix-head");
const gridBody = byId("matrix-body");
const marks = matrix.states.map(markOf);

/** The scenarios that pass the filters. @type {number[]} */
let shown = [];
/** The rows that exist, by their place in `shown`. @type {Map<number, HTMLElement>} */
const drawn = new Map();
const cursor = { row: 0, sdk: 0 };

export function setUpMatrix() {
  grid.classList.toggle("crowded", crowded);
  grid.style.setProperty("--sdks", String(matrix.sdks.length));
  grid.style.setProperty("--row", `${ROW_HEIGHT}px`);
  const titles = matrix.sdks.map(({ name }) => el("div", { role: "columnheader", title: name }, el("span", { class: "upright" }, name)));
  fill(gridHead, [el("div", { role: "columnheader", class: "name" }, "Scenario"), ...titles]);
  const legend = [...new Map(marks.map((mark) => [mark.label, mark])).values()].sort((a, b) => Number(b.tone === "good") - Number(a.tone === "good") || a.label.localeCompare(b.label));
  fill(byId("legend"), legend.map(({ symbol, label, tone }) => el("span", {}, el("span", { class: `pill ${tone}` }, symbol), label)));
  grid.onscroll = window.onresize = draw;
  grid.onkeydown = onKey;
}

/** @param {number[]} scenarios */
export function showInMatrix(scenarios) {
  shown = scenarios;
  drawn.clear();
  gridBody.replaceChildren();
  gridBody.style.height = `${shown.length * ROW_HEIGHT}px`;
  grid.ariaRowCount = String(shown.length + 1);
  grid.scrollTop = cursor.row = 0;
  byId("count").textContent = `${shown.length} of ${matrix.scenarios.length}`;
  byId("no-match").hidden = shown.length > 0;
  draw();
}

function draw() {
  const first = Math.max(0, Math.floor(grid.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
  const end = Math.min(shown.length, first + Math.ceil(window.innerHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
  for (const [row, element] of drawn) {
    if (row >= first && row < end) continue;
    element.remove();
    drawn.delete(row);
  }
  // Rows stay in order, for screen readers.
  for (let row = end - 1; row >= first; row--) {
    if (!drawn.has(row)) drawn.set(row, gridBody.insertBefore(rowView(row), drawn.get(row + 1) ?? null));
  }
  gridBody.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  const current = drawn.get(cursor.row)?.children[cursor.sdk + 1];
  current?.setAttribute("aria-selected", "true");
  grid.setAttribute("aria-activedescendant", current?.id ?? "");
}

/** @param {number} row */
function rowView(row) {
  const { name, description, level, cells } = matrix.scenarios[shown[row]];
  const title = el("div", { role: "rowheader", class: "name", title: `${name}\n${description}` }, name, level === "should" && quiet(" · should"));
  const views = cells.map((state, sdk) => {
    const { symbol, label, tone } = marks[state];
    const text = `${matrix.sdks[sdk].name}: ${label}`;
    const attributes = { id: `cell-${row}-${sdk}`, role: "gridcell", class: `mark ${tone}`, title: text, "aria-label": text };
    const view = el("div", attributes, symbol);
    view.onclick = () => {
      Object.assign(cursor, { row, sdk });
      draw();
      openDetail(shown[row], sdk);
    };
    return view;
  });
  const line = el("div", { role: "row", class: "line", "aria-rowindex": row + 2 }, title, ...views);
  line.style.top = `${row * ROW_HEIGHT}px`;
  return line;
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const room = grid.clientHeight - gridHead.offsetHeight;
  const page = Math.floor(room / ROW_HEIGHT);
  /** @type {Record<string, [rows: number, sdks: number]>} */
  const moves = {
    ArrowUp: [-1, 0],
    ArrowDown: [1, 0],
    ArrowLeft: [0, -1],
    ArrowRight: [0, 1],
    PageUp: [-page, 0],
    PageDown: [page, 0],
    Home: [-Infinity, 0],
    End: [Infinity, 0],
  };
  const opens = event.key === "Enter" || event.key === " ";
  if (shown.length === 0 || event.altKey || !(opens || event.key in moves)) return;
  event.preventDefault();
  if (opens) return openDetail(shown[cursor.row], cursor.sdk);

  const [rows, sdks] = moves[event.key];
  cursor.row = Math.max(0, Math.min(shown.length - 1, cursor.row + rows));
  cursor.sdk = Math.max(0, Math.min(matrix.sdks.length - 1, cursor.sdk + sdks));
  const top = cursor.row * ROW_HEIGHT;
  grid.scrollTop = Math.min(top, Math.max(grid.scrollTop, top + ROW_HEIGHT - room));
  const [names, column] = [0, cursor.sdk + 1].map((index) => /** @type {HTMLElement} */ (gridHead.children[index]));
  const right = column.offsetLeft + column.offsetWidth;
  grid.scrollLeft = Math.min(column.offsetLeft - names.offsetWidth, Math.max(grid.scrollLeft, right - grid.clientWidth));
  draw();
}
