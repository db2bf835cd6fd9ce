// A small chart for each SDK, and one for the findings of `diff`.
import { el, fill, moment, percent, quiet, reveal } from "./dom.js";

/** @typedef {{point: Point, value: number, text: string}} Sample */

/** @param {Point[]} points */
export function showTrend(points) {
  const names = new Set(points.flatMap(({ sdks }) => sdks.map(({ name }) => name)));
  const charts = [...names].map((name) => {
    const samples = points.flatMap((point) => {
      const sdk = point.sdks.find((sdk) => sdk.name === name);
      if (!sdk) return [];
      const [passed, total] = [sdk.must.passed + sdk.should.passed, sdk.must.total + sdk.should.total];
      return [{ point, value: passed / (total || 1), text: `${percent(passed, total)}% pass` }];
    });
    return chart(name, samples);
  });
  const found = points.flatMap((point) => {
    if (!point.findings) return [];
    const value = point.findings.new + point.findings.known;
    return [{ point, value, text: `${value} (${point.findings.new} new)` }];
  });
  if (found.length > 0) charts.push(chart("Findings", found));
  const span = `From ${moment(points[0].started)} to ${moment(points[points.length - 1].started)}.`;
  const key = "Each chart has its own scale, and a hollow dot is an incomplete run.";
  reveal("trend", [el("p", {}, quiet(`${span} ${key}`)), fill(el("div", { class: "charts" }), charts)]);
}

/** @param {string} title @param {Sample[]} samples */
function chart(title, samples) {
  const [width, height, margin] = [240, 60, 8];
  const values = samples.map(({ value }) => value);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const places = values.map((value, index) => [
    margin + (width - 2 * margin) * (values.length > 1 ? index / (values.length - 1) : 0.5),
    margin + (height - 2 * margin) * (high > low ? (high - value) / (high - low) : 0.5),
  ]);
  const dots = samples.map(({ point, text }, index) => {
    const [cx, cy] = places[index];
    return svg("circle", { cx, cy, r: 2.2, class: point.complete ? "" : "partial" }, svg("title", {}, `${moment(point.started)}: ${text}`));
  });
  const change = `${samples[0].text} → ${samples[samples.length - 1].text}`;
  const frame = { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${title}: ${change}` };
  const picture = svg("svg", frame, svg("polyline", { points: places.join(" ") }), ...dots);
  return el("figure", {}, el("figcaption", {}, el("b", {}, `${title} `), quiet(change)), picture);
}

/** @param {string} name @param {Record<string, string | number>} attributes @param {(Node | string)[]} children */
function svg(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  element.append(...children);
  return element;
}
