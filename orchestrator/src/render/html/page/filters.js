// Narrows the matrix. With an SDK chosen, the outcome and the kind are looked for in its column alone.
import { disagree, matrix } from "./data.js";
import { byId, el, fill } from "./dom.js";
import { showInMatrix } from "./matrix.js";

const form = /** @type {HTMLFormElement} */ (byId("filters"));
const searchable = matrix.scenarios.map(({ name, description }) => `${name}\n${description}`.toLowerCase());

/** @type {Record<string, (state: State) => boolean>} */
const OUTCOMES = {
  "anything new": ({ verdict }) => verdict === "new",
  "known failure": ({ verdict }) => verdict === "known",
  pass: ({ outcome }) => outcome === "pass",
  fail: ({ outcome }) => outcome === "fail",
  unsupported: ({ outcome }) => outcome === "unsupported",
  error: ({ outcome }) => outcome === "error",
  "not run": ({ outcome }) => outcome === "not_run",
};

/** @param {string} id */
function control(id) {
  return /** @type {HTMLInputElement | HTMLSelectElement} */ (byId(id));
}

export function setUpFilters() {
  /** @param {string} id @param {string[]} values */
  const offer = (id, values) => fill(byId(id), [...new Set(values)].map((value) => el("option", { value }, value)));
  offer("topic", matrix.scenarios.map(({ topic }) => topic));
  offer("outcome", Object.keys(OUTCOMES));
  offer("kind", matrix.states.flatMap(({ kinds }) => kinds).sort());
  fill(byId("sdk"), matrix.sdks.map(({ name }, value) => el("option", { value }, name)));
  fill(byId("other"), matrix.sdks.map(({ name }, value) => el("option", { value }, `Disagrees with ${name}`)));
  byId("other").hidden = byId("sdk").hidden = matrix.sdks.length < 2;

  form.oninput = applyFilters;
  form.onsubmit = (event) => event.preventDefault();
  byId("clear").onclick = () => setFilters({});
  document.onkeydown = (event) => {
    if (event.key !== "/" || event.target === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  };
  applyFilters();
}

/** Sets these controls and clears the others. @param {Record<string, number>} values */
export function setFilters(values) {
  form.reset();
  for (const [id, value] of Object.entries(values)) control(id).value = String(value);
  applyFilters();
}

function applyFilters() {
  const ids = ["search", "topic", "level", "sdk", "outcome", "kind", "other"];
  const [search, topic, level, sdk, outcome, kind, other] = ids.map((id) => control(id).value);
  const words = search.toLowerCase().split(/\s+/);
  const everySdk = [...matrix.sdks.keys()];
  const columns = sdk ? [Number(sdk)] : everySdk;
  const rivals = other === "any" ? everySdk : [Number(other)];
  const wanted = matrix.states.map((state) => (!outcome || OUTCOMES[outcome](state)) && (!kind || state.kinds.includes(kind)));
  /** @param {Line} line @param {number} column */
  const disagrees = (line, column) => line.splits.length > 0 && rivals.some((rival) => disagree(line, column, rival));

  const passing = [...matrix.scenarios.keys()].filter((index) => {
    const line = matrix.scenarios[index];
    return (
      (!topic || line.topic === topic) &&
      (!level || line.level === level) &&
      words.every((word) => searchable[index].includes(word)) &&
      columns.some((column) => wanted[line.cells[column]] && (!other || disagrees(line, column)))
    );
  });
  showInMatrix(passing);
}
