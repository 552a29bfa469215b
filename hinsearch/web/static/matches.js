// A node's matches in the other network of an aligned store, with the evidence.

import { get } from "./client.js";
import { h } from "./dom.js";
import { folded, loaded, nodeLink, notes, typeTag } from "./parts.js";
import { keyOf } from "./store.js";
import { counted, percent, score } from "./words.js";

const MATCHES = 3;
const NEIGHBOURS = 3;
// A candidate with less than this part of the best one's confidence is folded away.
const RIVAL = 0.25;

function evidence({ kinds, neighbours }) {
  const pair = ({ here, there }) => h("li", {}, nodeLink(here),
    here.name !== there.name && [h("span", { class: "muted" }, " ↔ "), nodeLink(there)]);
  return (kinds.length > 0 || neighbours.length > 0) && folded("Evidence",
    kinds.length > 0 && h("p", {}, `Matched by ${kinds.join(", ")}.`),
    neighbours.length > 0 && [
      h("p", {}, `Both are linked to ${counted(neighbours.length, "known pair")}:`),
      h("ul", {}, neighbours.slice(0, NEIGHBOURS).map(pair)),
    ]);
}

function match(found, calibrated) {
  const guess = calibrated ? `Guessed, ${percent(found.confidence)} confidence` : `Guessed, score ${score(found.confidence)}`;
  return h("li", { class: found.known ? "match" : "match guessed" },
    h("b", {}, nodeLink(found)), typeTag(found.type), h("span", {}, found.known ? "Known match" : guess),
    evidence(found.evidence));
}

export function matchesOf(node) {
  const element = loaded("No matches can be shown", h("div", { class: "placeholder" }), async () => {
    const answer = await get("lookup", { node: keyOf(node), k: MATCHES });
    const list = (found) => h("ul", {}, found.map((each) => match(each, answer.calibrated)));
    const likely = answer.results.filter(({ confidence }) => confidence >= RIVAL * answer.results[0].confidence);
    const others = answer.results.filter((found) => !likely.includes(found));
    return [
      h("h2", {}, "In the other network"), list(likely),
      others.length > 0 && folded(counted(others.length, "less likely candidate"), list(others)),
      notes(answer.notes),
    ];
  });
  element.className = "card matches";
  return element;
}
