// The SDK-by-SDK heat map. It compares values, so two SDKs that fail in different ways do not agree.
import { crowded, matrix } from "./data.js";
import { byId, el, fill, percent, reveal } from "./dom.js";
import { setFilters } from "./filters.js";

export function showAgreement() {
  const pairs = countPairs();
  const worst = Math.max(...pairs.flat().map(({ ran, differed }) => differed / (ran || 1)));
  const titles = matrix.sdks.map(({ name }) => el("th", { scope: "col" }, el("span", { class: "upright" }, name)));
  const rows = matrix.sdks.map(({ name }, a) => {
    const cells = pairs[a].map(({ ran, differed }, b) => {
      if (a === b || ran === 0) return el("td", { class: "quiet" }, "–");
      const title = `${name} and ${matrix.sdks[b].name} agree in ${ran - differed} of ${ran} scenarios`;
      const button = el("button", { type: "button", title, "aria-label": title }, percent(ran - differed, ran));
      button.style.setProperty("--strength", `${differed ? (100 * differed) / ran / worst : 0}%`);
      // The filters do the same by keyboard, without hundreds of tab stops on the way to them.
      if (crowded || b < a) button.tabIndex = -1;
      button.onclick = () => {
        setFilters({ sdk: a, other: b });
        byId("matrix").focus();
      };
      return el("td", {}, button);
    });
    return el("tr", {}, el("th", { scope: "row", title: name }, name), ...cells);
  });
  const head = el("thead", {}, el("tr", {}, el("td"), ...titles));
  reveal("agreement", [el("table", { class: crowded ? "heat crowded" : "heat" }, head, fill(el("tbody"), rows))]);
}

function countPairs() {
  const pairs = matrix.sdks.map(() => matrix.sdks.map(() => ({ ran: 0, differed: 0, lastScenario: -1 })));
  matrix.scenarios.forEach(({ cells, splits }, scenario) => {
    const answered = [...cells.keys()].filter((sdk) => matrix.states[cells[sdk]].answered);
    for (const a of answered) for (const b of answered) pairs[a][b].ran++;
    for (const groups of splits) {
      for (const group of groups) {
        const others = groups.filter((other) => other !== group).flat();
        for (const pair of group.flatMap((a) => others.map((b) => pairs[a][b]))) {
          if (pair.lastScenario !== scenario) pair.differed++;
          pair.lastScenario = scenario;
        }
      }
    }
  });
  return pairs;
}
