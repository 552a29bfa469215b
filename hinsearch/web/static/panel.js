// One ranking with its controls. The old ranking stays in view, dimmed, until the new one arrives.

import { change } from "./address.js";
import { get, latestOnly } from "./client.js";
import { controls } from "./controls.js";
import { h, redraw } from "./dom.js";
import { button, failure, loading } from "./parts.js";
import { hits, weights } from "./results.js";
import { keyOf, store } from "./store.js";

const DEFAULT_K = 10;

export class Panel {
  #latest = latestOnly();
  #controls = h("section", { class: "card controls", "aria-label": "Choices" });
  #weights = h("section", { class: "card weights", hidden: true });
  #hits = h("section", { class: "card hits" }, loading("Ranking… The first search along a path takes longest.", 8));
  #shown;
  element = h("div", { class: "panel" }, this.#controls, this.#weights, this.#hits);
  ranking = null;

  /** `side` ends the names of this ranking's parameters in the address: "" or "2". */
  constructor(side) {
    this.side = side;
  }

  async update(query, node, examples) {
    const { to, like, unlike, where } = query;
    const [path, measure] = [query[`path${this.side}`], query[`measure${this.side}`]];
    const asked = { node: keyOf(node), path, measure, to, like, unlike, where, k: Number(query.k) || DEFAULT_K };
    if (JSON.stringify(asked) === this.#shown) return;
    this.#shown = JSON.stringify(asked);
    const target = [to, examples[0]?.type, node.type].find((type) => Object.hasOwn(store.types, type));
    const view = { asked, side: this.side, source: node.type, target, listed: [], used: [] };
    if (!this.#controls.children.length) redraw(this.#controls, controls(view));
    this.element.setAttribute("aria-busy", "true");
    await this.#latest(
      (signal) => load(view, signal),
      (answer) => this.#show(answer),
      (error) => this.#show({ view, error }));
  }

  #show({ view, ranking = null, error }) {
    this.ranking = ranking;
    this.element.removeAttribute("aria-busy");
    this.#weights.hidden = !ranking;
    redraw(this.#controls, controls(view));
    redraw(this.#weights, ranking && weights(ranking, view.asked, this.side));
    redraw(this.#hits, ranking ? hits(ranking, view.asked, this.side) : this.#failure(error));
    if (error) this.#shown = null;
  }

  #failure(error) {
    const automatic = { [`path${this.side}`]: [], [`measure${this.side}`]: "", to: "", where: [], k: "" };
    return failure("This ranking cannot be made", error,
      h("div", { class: "row" },
        button("Try again", () => change({})), button("Use the automatic choices", () => change(automatic))));
  }

  /** In a comparison, say where each hit stands in the other ranking. */
  markAgainst(other) {
    const ranks = new Map(other?.results.map((hit) => [keyOf(hit), hit.rank]));
    for (const row of this.#hits.querySelectorAll(".hit")) {
      const rank = ranks.get(row.dataset.key);
      row.querySelector(".elsewhere").textContent = rank ? `#${rank} in the other` : "";
    }
  }
}

/** The ranking or its error, and the paths to offer in either case. */
async function load(view, signal) {
  const answer = await get("similar", view.asked, signal).then((ranking) => ({ ranking }), (error) => ({ error }));
  const target = answer.ranking?.results[0]?.type ?? view.target;
  // A wide schema has too many paths to list. The builder still reaches them all.
  const { paths } = await get("paths", { from_type: view.source, to_type: target }, signal).catch(() => ({ paths: [] }));
  return { ...answer, view: { ...view, target, listed: paths, used: answer.ranking?.paths ?? [] } };
}
