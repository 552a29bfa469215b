// A node's matches in the other network of an aligned store, with the evidence.

import { get } from "./client.js";
import { h, redraw } from "./dom.js";
import { bar, failure, loading, nodeLink, notes, typeTag } from "./parts.js";
import { keyOf } from "./store.js";
import { counted, percent, score } from "./words.js";

const MATCHES = 3;
const NEIGHBOURS = 3;

function evidence({ kinds, neighbours }) {
  const pair = ({ here, there }) => h("li", {}, nodeLink(here),
    here.name !== there.name && [h("span", { class: "muted" }, " ↔ "), nodeLink(there)]);
  return [
    kinds.length > 0 && h("p", { class: "muted" }, `Evidence: ${kinds.join(", ")}`),
    neighbours.length > 0 && h("ul", { class: "neighbours" },
      h("li", { class: "muted" }, `Both are linked to ${counted(neighbours.length, "known pair")}:`),
      neighbours.slice(0, NEIGHBOURS).map(pair)),
  ];
}

function match(found, calibrated) {
  const guess = calibrated ? `${percent(found.confidence)} confidence` : `Score ${score(found.confidence)}`;
  return h("li", { class: "match" },
    h("div", { class: "row" }, h("b", {}, nodeLink(found)), typeTag(found.type)),
    h("div", { class: "score" }, bar(found.confidence), found.known ? "Known match" : guess),
    evidence(found.evidence));
}

export function matchesOf(node) {
  const body = h("div", {}, loading("Looking for matches…", 1));
  const show = (answer) =>
    [h("ol", {}, answer.results.map((found) => match(found, answer.calibrated))), notes(answer.notes)];
  get("lookup", { node: keyOf(node), k: MATCHES })
    .then(show, (error) => failure("No matches can be shown", error))
    .then((content) => redraw(body, content));
  return h("details", { class: "card matches", open: true }, h("summary", {}, h("h2", {}, "In the other network")), body);
}
