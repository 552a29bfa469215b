// One ranking with its controls. While a new one loads, the old one stays in view and cannot be used.

import { change, choicesOf, forSide } from "./address.js";
import { describe, get, latestOnly } from "./client.js";
import { Controls } from "./controls.js";
import { h, redraw, rememberFocus } from "./dom.js";
import { button, failure, loading, nothing } from "./parts.js";
import { hits, weights } from "./results.js";
import { LEARNED, keyOf, store } from "./store.js";

const DEFAULT_K = 10;
const MAPPED_K = 30;

export class Panel {
  #latest = latestOnly();
  #weights = h("section", { class: "card weights", hidden: true });
  #hits = h("fieldset", { class: "card hits" }, loading("Ranking…", 8));
  #waiting = h("p", { class: "waiting", role: "status" });
  #controls;
  #subject;
  #shown;
  #restoreFocus;
  ranking = null;

  /** `side` ends the names of this ranking's parameters in the address: "" or "2". */
  constructor(subject, side) {
    this.#subject = subject;
    this.side = side;
    this.#controls = new Controls((choices) => change(forSide(side, choices)));
    this.element = h("div", { class: "panel" }, this.#controls.element, this.#hits, this.#weights, this.#waiting);
  }

  async update(query, examples) {
    const own = choicesOf(query, this.side);
    const marked = [...examples.like, ...examples.unlike];
    const types = [own.to, !own.path.length && !own.link && marked[0]?.type, this.#subject.type];
    this.target = types.find((type) => Object.hasOwn(store.types, type));
    const view = { subject: this.#subject, side: this.side, own, examples, target: this.target, map: query.view === "map" };
    Object.assign(view, request(view, Number(query.k) || (view.map ? MAPPED_K : DEFAULT_K)));
    if (JSON.stringify(view) === this.#shown) return;
    this.#shown = JSON.stringify(view);
    this.#setBusy(true);
    this.#controls.showFilter(own.where);
    await this.#latest(
      (signal) => rank(view, signal).then((ranking) => ({ ranking }), (error) => ({ error })),
      (answer) => this.#show(view, answer),
      (error) => this.#show(view, { error }));
  }

  #setBusy(busy) {
    if (busy && !this.#hits.disabled) this.#restoreFocus = rememberFocus(this.element);
    this.element.ariaBusy = String(busy);
    this.#hits.disabled = busy;
    this.#waiting.textContent = busy ? "The first search of a kind learns from the network, which can take a minute." : "";
    if (busy) this.#controls.disable();
  }

  async #show(view, { ranking = null, error }) {
    const shown = this.#shown;
    this.ranking = ranking;
    // A path in a typed address decides the type by itself.
    this.target = view.target = ranking?.results[0]?.type ?? view.target;
    this.#weights.hidden = !ranking;
    redraw(this.#weights, ranking && weights(ranking, view));
    redraw(this.#hits, outcome(view, ranking, error));
    this.#setBusy(false);
    this.#restoreFocus();
    const offered = await choicesFor(view);
    if (shown !== this.#shown) return;
    this.#controls.show({ ...view, learned: ranking?.query.measure === LEARNED }, offered);
    this.#restoreFocus();
    if (error) this.#shown = null;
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

/** The route and the parameters. Examples cannot steer a fixed path or a recommendation, so those only leave them out. */
function request({ subject, own, examples, target }, k) {
  const { to, path, measure, link, where, exclude_path } = own;
  const [like, unlike] = [examples.like, examples.unlike].map((nodes) =>
    nodes.filter((node) => node.type === target).map(keyOf));
  const common = { ...subject.asked, where, exclude_path, k };
  const exclude = [...like, ...unlike];
  if (link) return { route: "recommend", asked: { ...common, link, exclude, why: k <= store.limits.explained } };
  return { route: "similar", asked: { ...common, to, path, measure, ...(path.length === 1 ? { exclude } : { like, unlike }) } };
}

async function rank({ route, asked }, signal) {
  const ranking = await get(route, asked, signal);
  const nodes = await describe(ranking.results.map(keyOf), signal);
  return { ...ranking, results: ranking.results.map((hit, place) => ({ ...hit, about: nodes[place].about })) };
}

/** A path from the address may not work. Then the other choices are still wanted. */
function choicesFor({ subject, target, own }) {
  const ask = (path) => get("choices", { from_type: subject.type, node: subject.asked.node, to: target, path });
  return ask(own.path.length === 1 && own.path).catch(() => ask()).catch(() => null);
}

function outcome(view, ranking, error) {
  if (error) return failure("This ranking cannot be made", error, remedies(view), button("Try again", () => change({})));
  if (ranking.results.length) return hits(ranking, view);
  return nothing(view.own.link ? "Nothing to recommend" : "Nothing similar here", ranking.notes, remedies(view));
}

/** A way out for each choice that may be at fault. Each undoes that choice alone. */
function remedies({ subject, own, asked, side }) {
  const undo = (label, choices) => button(label, () => change(forSide(side, choices)));
  return [
    own.where.length > 0 && undo("Remove the filter", { where: [] }),
    own.exclude_path.length > 0 && undo("Leave nothing out", { exclude_path: [] }),
    own.measure && undo("Use the automatic measure", { measure: "" }),
    own.path.length > 0 && undo("Use the automatic mix", { path: [] }),
    own.link && undo("Show what is similar", { link: "", to: "" }),
    !own.link && own.to && own.to !== subject.type && undo("Use the query’s own type", { to: "", path: [] }),
    [asked.like, asked.unlike, asked.exclude].some((keys) => keys?.length)
      && button("Clear the examples", () => change({ like: [], unlike: [] })),
    asked.k > MAPPED_K && button("Show fewer results", () => change({ k: "" })),
  ];
}
