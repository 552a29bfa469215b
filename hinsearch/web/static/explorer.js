// The view of one node: its examples, one or two rankings, and its matches.

import { change, currentQuery } from "./address.js";
import { h, redraw } from "./dom.js";
import { matchesOf } from "./matches.js";
import { Panel } from "./panel.js";
import { button, typeTag } from "./parts.js";
import { isAligned, keyOf } from "./store.js";
import { closeWhy, showWhy } from "./why.js";

function examples(query, list, nodes, label) {
  const without = (place) => change({ [list]: query[list].filter((_, other) => other !== place) });
  const chip = (node, place) => button([h("span", { dir: "auto" }, node.name), " ×"], () => without(place),
    { class: `chip ${list}`, "aria-label": `Remove the example ${node.name}` });
  return nodes.length > 0 && [h("span", { class: "muted" }, label), nodes.map(chip)];
}

export class Explorer {
  #heading = h("div", { class: "heading" });
  #rankings = h("div", { class: "rankings" });
  #panels = [new Panel("")];

  constructor(node) {
    this.node = node;
    this.#rankings.append(this.#panels[0].element);
    this.element = h("div", { class: "explorer" }, this.#heading, isAligned(node.type) && matchesOf(node), this.#rankings);
  }

  /** `marked` holds the nodes of the query's `like`, then those of its `unlike`. */
  async update(query, marked) {
    this.#drawHeading(query, marked);
    this.#compare(Boolean(query.compare));
    if (!query.why) closeWhy();
    await Promise.all(this.#panels.map((panel) => panel.update(query, this.node, marked)));
    this.#panels.forEach((panel, place) => panel.markAgainst(this.#panels[1 - place]?.ranking));
    if (query.why && query.why === currentQuery().why) this.#explain(query);
  }

  #explain(query) {
    const used = this.#panels.find(({ side }) => side === query.side)?.ranking?.paths ?? [];
    showWhy(keyOf(this.node), query.why, used, query[`measure${query.side}`]);
  }

  #compare(wanted) {
    if (wanted && this.#panels.length === 1) {
      this.#panels.push(new Panel("2"));
      this.#rankings.append(this.#panels[1].element);
    } else if (!wanted && this.#panels.length === 2) {
      this.#panels.pop().element.remove();
    }
    this.#rankings.classList.toggle("pair", wanted);
  }

  /** A comparison starts with something to see: another meaning than the first ranking's. */
  #contrast(query) {
    const { ranking } = this.#panels[0];
    const path2 = query.path.length ? [] : ranking?.paths.at(-1)?.path;
    return { compare: "1", path2, to: query.to || ranking?.results[0]?.type };
  }

  #drawHeading(query, marked) {
    const toggle = () => change(query.compare ? { compare: "", path2: [], measure2: "" } : this.#contrast(query));
    redraw(this.#heading,
      h("div", { class: "row" },
        h("h1", { dir: "auto" }, this.node.name), typeTag(this.node.type),
        button(query.compare ? "Stop comparing" : "Compare two rankings", toggle, { "data-focus": "compare" })),
      marked.length > 0 && h("div", { class: "row examples" },
        examples(query, "like", marked.slice(0, query.like.length), "More like"),
        examples(query, "unlike", marked.slice(query.like.length), "Less like"),
        button("Clear", () => change({ like: [], unlike: [] }), { class: "plain" })));
  }
}
