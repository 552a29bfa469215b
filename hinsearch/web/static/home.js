// The first screen: what the store holds, and where to start.

import { h } from "./dom.js";
import { button, filtered, folded, nodeLink, nothing, typeTag } from "./parts.js";
import { drawSchema } from "./schema.js";
import { store, textTypes } from "./store.js";
import { openTextForm } from "./text.js";
import { counted, spaced, whole } from "./words.js";

const total = (parts, size) => Object.values(parts).reduce((sum, part) => sum + part[size], 0);

function starters(type) {
  const nodes = store.starters.filter((node) => node.type === type);
  return nodes.length > 0 && h("li", {},
    typeTag(type), h("div", { class: "row" }, nodes.map((node) => h("span", { class: "chip" }, nodeLink(node)))));
}

const relationRow = ([name, { from, to, directed, edges }]) => h("p", {},
  h("b", {}, spaced(name)), typeTag(from), from === to && !directed ? "–" : "→", typeTag(to),
  h("span", { class: "muted" }, whole(edges)));

export function home() {
  if (!store.starters.length) return nothing("This store is empty", ["Add nodes and edges, then load this page again."]);
  const size = `${counted(total(store.types, "nodes"), "node")} and ${counted(total(store.relations, "edges"), "link")}`;
  const relations = Object.entries(store.relations).map(relationRow);
  return [
    h("div", { class: "welcome" },
      h("h1", {}, "Find what is alike, and see why"),
      h("p", { class: "muted" }, "Type a name above",
        textTypes().length > 0 && [", or ", button("paste a text", () => openTextForm(), { class: "plain" })], ". ",
        "Then mark the results that you want more or less of, and the ranking learns what you mean.")),
    h("div", { class: "pair" },
      h("section", { class: "card" },
        h("h2", {}, "Somewhere to start"),
        h("p", { class: "muted" }, "The best-connected nodes of each type."),
        h("ul", { class: "starters" }, Object.keys(store.types).map(starters))),
      h("section", { class: "card" },
        h("h2", {}, "What this network holds"), h("p", { class: "muted" }, `${size}.`), drawSchema(),
        folded(`List the ${counted(relations.length, "relation")}`, filtered("Find a relation", relations, "relations")))),
  ];
}
