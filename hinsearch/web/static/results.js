// A ranking on the page: its hits, and the weight of each meaning.

import { change, currentQuery, forSide } from "./address.js";
import { apiAddress } from "./client.js";
import { h } from "./dom.js";
import { mapOf } from "./map.js";
import { aboutLine, bar, button, folded, nodeLink, notes, switcher } from "./parts.js";
import { keyOf, store } from "./store.js";
import { meaningOf, measureName, noun, percent, score, sentence } from "./words.js";

const MEANINGS_SHOWN = 4;
const MAX_FILE_NAME = 100;

function action(hit, label, spoken, changes, disabled = false) {
  const attributes = { class: "quiet", title: spoken, "aria-label": `${spoken}: ${hit.name}`, disabled };
  return button(label, () => change(changes(currentQuery())), { ...attributes, "data-focus": `${label} ${hit.rank}` });
}

/** A reason as the command line prints it, such as "74% APA via Ann; Bob | 14% APV via VLDB", without its formulas. */
function because(why, paths) {
  const parts = why.split(" | ").map((part) => {
    const text = part.replace(/^\d+% /, "");
    const used = paths.find(({ path }) => [" via ", " directly"].some((tail) => text.startsWith(path + tail)));
    return used ? text.slice(used.path.length).replace(/^ via/, "through").replace(/^ directly/, "linked directly") : text;
  });
  return h("small", { class: "because", dir: "auto" }, sentence([...new Set(parts)].join(" · ")));
}

function hitRow(hit, { results: [{ score: best }], paths }, { side, own, examples }) {
  const key = keyOf(hit);
  const mark = (list, label, spoken) => {
    // A measure that walks the whole network knows no paths for examples to weigh.
    const measure = own.path.length || !store.walks.includes(own.measure) ? own.measure : "";
    const changes = (query) => ({ [list]: [...new Set([...query[list], key])], ...forSide(side, { measure }) });
    return !own.link && action(hit, label, spoken, changes, examples[list].length >= store.limits.nodes);
  };
  return h("li", { class: "hit", "data-key": key },
    h("span", { class: "rank" }, hit.rank),
    h("span", { class: "name" }, nodeLink(hit), h("span", { class: "elsewhere" })),
    h("span", { class: "score" }, bar(Math.max(0, hit.score / best)), score(hit.score, best)),
    h("span", { class: "actions" },
      mark("like", "+ More", "More like this"),
      mark("unlike", "− Less", "Less like this"),
      action(hit, "Why?", "Why", () => ({ why: key, side }))),
    h("span", { class: "lines" }, aboutLine(hit), hit.why && because(hit.why, paths)));
}

function download({ subject, route, asked, own, target }) {
  const parts = [subject.title.slice(0, MAX_FILE_NAME / 2), route, noun(target, 2), own.path, own.measure, own.where];
  const name = parts.flat().join(" ").match(/[\p{L}\p{M}\p{N}]+/gu).join("-").slice(0, MAX_FILE_NAME);
  const href = apiAddress(route, { ...asked, format: "excel" });
  return h("a", { class: "button", href, download: `${name}.csv`, "aria-label": "Download CSV" }, "CSV ↓");
}

export function hits(ranking, view) {
  const { query, results } = ranking;
  const { asked, own, target } = view;
  const measures = query.measure.split("+").map(measureName).join(" and ");
  const more = Math.min(2 * asked.k, store.limits.results);
  const views = [["List", !view.map, () => change({ view: "" })], ["Map", view.map, () => change({ view: "map" })]];
  return [
    h("header", { class: "row" },
      h("h2", {}, `${own.link ? "Recommended" : "Most similar"} ${noun(target, 2)}`),
      h("span", { class: "muted", role: "status" }, `Top ${results.length}`, !own.link && ` by ${measures}`),
      switcher("View", views), download(view)),
    view.map ? mapOf(ranking, view) : [
      h("ol", {}, results.map((hit) => hitRow(hit, ranking, view))),
      results.length === asked.k && more > asked.k
        && button("Show more", () => change({ k: more }), { class: "quiet more", "data-focus": "more" }),
    ],
    notes(ranking.notes),
  ];
}

function advice(paths, { asked, own, side }) {
  if (own.link) return "Learned from the links of this kind that the network already has.";
  if (!paths.length) return "Close in the whole network, along links of every kind.";
  if (asked.like?.length || asked.unlike?.length) return "Learned from your examples.";
  if (!asked.exclude?.length) return paths.length > 1 && "Mark results with More or Less to shift the weight.";
  return [
    "You fixed this path, so your examples are only left out. ",
    button("Let them choose", () => change(forSide(side, { path: [], measure: "" })), { class: "plain" }),
  ];
}

export function weights({ paths }, view) {
  const total = paths.reduce((sum, { weight }) => sum + weight, 0);
  const rows = paths.map((path) => h("li", {},
    h("span", {}, meaningOf(path), " ", h("code", {}, path.path)),
    h("b", {}, percent(path.weight / total)),
    bar(path.weight / total)));
  const rest = rows.splice(MEANINGS_SHOWN);
  return [
    h("h2", {}, view.own.link ? "What speaks for a link" : "What “similar” means here"),
    h("p", { class: "muted" }, advice(paths, view)),
    h("ul", {}, rows),
    rest.length > 0 && folded(`${rest.length} more`, h("ul", {}, rest)),
  ];
}
