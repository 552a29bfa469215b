// A ranking on the page: its hits, and the weight of each meaning.

import { change, currentQuery } from "./address.js";
import { apiAddress } from "./client.js";
import { h } from "./dom.js";
import { bar, button, nodeLink, notes, nothing } from "./parts.js";
import { keyOf, store } from "./store.js";
import { meaningOf, measureName, percent, score } from "./words.js";

const MEANINGS_SHOWN = 4;

function action(hit, label, spoken, changes) {
  const attributes = { class: "quiet", title: spoken, "aria-label": `${spoken}: ${hit.name}` };
  return button(label, () => change(changes(currentQuery())), { ...attributes, "data-focus": `${label} ${hit.rank}` });
}

function hitRow(hit, best, side) {
  const key = keyOf(hit);
  const adding = (list) => (query) => ({ [list]: [...new Set([...query[list], key])] });
  return h("li", { class: "hit", "data-key": key },
    h("span", { class: "rank" }, hit.rank),
    h("span", { class: "name" }, nodeLink(hit), h("span", { class: "elsewhere" })),
    h("span", { class: "score" }, bar(hit.score / best), score(hit.score)),
    h("span", { class: "actions" },
      action(hit, "+ More", "More like this", adding("like")),
      action(hit, "− Less", "Less like this", adding("unlike")),
      action(hit, "Why?", "Why", () => ({ why: key, side }))));
}

export function hits({ query, results, notes: remarks }, asked, side) {
  if (!results.length) return nothing("Nothing similar here", [...remarks, "Try another path or type of result."]);
  const measures = query.measure.split("+").map(measureName).join(" and ");
  const csv = apiAddress("similar", { ...asked, format: "csv" });
  const more = Math.min(2 * asked.k, store.limits.results);
  return [
    h("header", { class: "row" },
      h("h2", {}, "Most similar"),
      h("span", { class: "muted", role: "status" }, `Top ${results.length} by ${measures}`),
      h("a", { class: "button", href: csv, download: true }, "Download CSV")),
    h("ol", {}, results.map((hit) => hitRow(hit, results[0].score, side))),
    results.length === asked.k && more > asked.k
      && button("Show more", () => change({ k: more }), { class: "quiet more", "data-focus": "more" }),
    notes(remarks),
  ];
}

function advice(paths, asked, side) {
  const guided = asked.like.length + asked.unlike.length > 0;
  if (!paths.length) return "Close in the whole network, along links of every kind.";
  if (!guided) return paths.length > 1 && "Mark results with More or Less to shift the weight.";
  if (asked.path.length !== 1) return "Learned from your examples.";
  return [
    "You fixed this path, so your examples cannot change it. ",
    button("Let them choose", () => change({ [`path${side}`]: [] }), { class: "plain" }),
  ];
}

export function weights({ paths }, asked, side) {
  const total = paths.reduce((sum, { weight }) => sum + weight, 0);
  const rows = paths.map((path) => h("li", {},
    h("span", {}, meaningOf(path), " ", h("code", {}, path.path)),
    h("b", {}, percent(path.weight / total)),
    bar(path.weight / total)));
  const folded = rows.splice(MEANINGS_SHOWN);
  return [
    h("h2", {}, "What “similar” means here"),
    h("p", { class: "muted" }, advice(paths, asked, side)),
    h("ul", {}, rows),
    folded.length > 0 && h("details", {}, h("summary", { class: "muted" }, `${folded.length} more`), h("ul", {}, folded)),
  ];
}
