// One scenario on one SDK: its steps, what differed, and what the collector received.
import { detailOf, markOf, matrix } from "./data.js";
import { byId, code, el, facts, fill, pill, quiet, tag } from "./dom.js";

const dialog = /** @type {HTMLDialogElement} */ (byId("detail"));
byId("close").onclick = () => dialog.close();
// The backdrop lies to the left of the panel.
dialog.addEventListener("click", (event) => event.target === dialog && event.offsetX < 0 && dialog.close());

/** @param {number} scenario @param {number} sdk */
export function openDetail(scenario, sdk) {
  const line = matrix.scenarios[scenario];
  const detail = detailOf(scenario);
  const cell = detail.cells[sdk];
  const { label, tone } = markOf(matrix.states[line.cells[sdk]]);
  const known = (cell?.known ?? []).map((entry) => matrix.sdks[sdk].known[entry]);
  const rerun = detail.reruns[sdk];
  const tabs = matrix.sdks.map((_, other) => sdkTab(scenario, other, other === sdk));

  byId("detail-title").textContent = `${line.name} on ${matrix.sdks[sdk].name}`;
  byId("detail-body").replaceChildren();
  fill(byId("detail-body"), [
    el("p", {}, line.description),
    el("p", {}, tag(line.level), quiet(detail.place)),
    el("div", { class: "tabs", role: "group", "aria-label": "SDK" }, ...tabs),
    el("p", {}, el("span", { class: `pill ${tone}` }, label), cell?.reason ?? cell?.error),
    ...known.map(({ kind, reason }) => el("p", {}, tag(kind), reason)),
    rerun && el("pre", {}, rerun),
    el("h3", {}, "Steps"),
    ...detail.steps.map((_, step) => stepView(detail, sdk, step)),
    cell?.wire && el("h3", {}, "Wire trace"),
    ...(cell?.wire ?? []).map(exchangeView),
    el("details", {}, el("summary", {}, "Payload"), el("pre", {}, JSON.stringify(detail.payload, null, 2))),
  ]);
  if (dialog.open) {
    tabs[sdk].focus();
  } else {
    dialog.showModal();
    dialog.scrollTop = 0;
  }
}

/** @param {number} scenario @param {number} sdk @param {boolean} current */
function sdkTab(scenario, sdk, current) {
  const { symbol, label, tone } = markOf(matrix.states[matrix.scenarios[scenario].cells[sdk]]);
  const attributes = { type: "button", class: tone, title: label, "aria-pressed": String(current) };
  const tab = el("button", attributes, `${symbol} ${matrix.sdks[sdk].name}`);
  tab.onclick = () => openDetail(scenario, sdk);
  return tab;
}

/** @param {unknown} value */
function json(value) {
  return code(JSON.stringify(value));
}

/** @param {Detail} detail @param {number} sdk @param {number} step */
function stepView(detail, sdk, step) {
  const { action, params, expect } = detail.steps[step];
  const answer = detail.transcripts[detail.answers[sdk] ?? -1]?.[step];
  const failures = detail.cells[sdk]?.failures.filter((failure) => failure.step === step) ?? [];
  const divergences = detail.divergences.filter((divergence) => divergence.step === step);
  return fill(el("div", { class: failures.length ? "step wrong" : "step" }), [
    el("p", {}, quiet(`${step} `), el("b", {}, `${action} `), params && json(params)),
    facts([
      ["expects", Object.keys(expect).length ? json(expect) : quiet("no error")],
      ["answer", answer ? json(Object.keys(answer).length ? answer : { result: null }) : quiet("none")],
    ]),
    ...failures.map(failureView),
    ...divergences.flatMap(({ path, known, groups }) => [
      el("p", {}, pill(known ? "known" : "new", known ? "known disagreement" : "new disagreement"), code(path)),
      facts(groups.map(({ value, sdks }) => [sdks.join(", "), json(value)])),
    ]),
  ]);
}

/** @param {Failure} failure */
function failureView({ field, expected, actual, error, known }) {
  const label = known === undefined ? pill("new", "new failure") : pill("known", "known failure");
  const hasValues = field !== "" && field !== "unsupported";
  return el("div", {}, el("p", {}, label, code(field), error && ` ${error}`), hasValues && changeView(expected, actual));
}

/** The lines between those that both values start and end with. @param {unknown} expected @param {unknown} actual */
function changeView(expected, actual) {
  const [before, after] = [expected, actual].map((value) => JSON.stringify(value, null, 2).split("\n"));
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  /** @param {string[]} lines @param {string} sign @param {string} tone */
  const signed = (lines, sign, tone) => lines.map((line) => el("span", { class: tone }, `${sign} ${line}`));
  return fill(el("pre", { class: "change" }), [
    quiet("- expected  + actual"),
    ...signed(before.slice(0, head), " ", ""),
    ...signed(before.slice(head, before.length - tail), "-", "good"),
    ...signed(after.slice(head, after.length - tail), "+", "bad"),
    ...signed(before.slice(before.length - tail), " ", ""),
  ]);
}

/** @param {Exchange} exchange */
function exchangeView({ at, method, path, query, headers, body, reply }) {
  const parts = facts([["query", json(query)], ["headers", json(headers)], ["body", body && code(body)]]);
  return el("details", { class: "exchange" }, el("summary", {}, code(`${at} ms  ${method} ${path} → ${reply}`)), parts);
}
