// "Why?": the plain reason for a result, and a drawing of what carries its score.

import { change, currentQuery } from "./address.js";
import { get } from "./client.js";
import { h, svg } from "./dom.js";
import { bar, loaded, loading, nodeLink, notes, nothing, openDialog } from "./parts.js";
import { countsAlike, guessesOf, plainReason } from "./reason.js";
import { LEARNED, hueOf, keyOf, mainPaths } from "./store.js";
import { counted, meaningOf, measureName, nodesCounted, noun, percent, score, sentence, whole } from "./words.js";

const MIDDLES = 5;
const INSTANCES = 3;
let dialog;

const stop = (node, caption = noun(node.type)) =>
  h("div", {}, h("div", { class: "stop", "--hue": hueOf(node.type) },
    h("small", {}, caption), node.id ? nodeLink(node) : node.name));

/** Layers of stops, and lines between them. A line has the places of its ends in a layer and the next, and a weight. */
function drawing(layers, lines) {
  const point = (layer, place) => `${(layer + 0.5) / layers.length},${(place + 0.5) / layers[layer].length}`;
  const line = ({ layer, from, to, weight, guessed }) =>
    svg("polyline", { points: `${point(layer, from)} ${point(layer + 1, to)}`, class: guessed && "guessed", "--share": weight });
  return h("div", { class: "connection" },
    svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" }, lines.map(line)),
    layers.map((stops) => h("div", { class: "layer" }, stops)));
}

/** The nodes in the middle of the path that carry most of its score. */
function middles({ through, instances: [{ nodes }] }, source) {
  const ways = (node) => (countsAlike(nodes) ? ` · ${node.ways.map(whole).join(" and ")} ${noun(nodes[1].type, 2)}` : "");
  const stops = through.map((node) => stop(node, percent(node.share) + ways(node)));
  const lines = through.flatMap(({ share }, place) =>
    [{ layer: 0, from: 0, to: place }, { layer: 1, from: place, to: 0 }]
      .map((line) => ({ ...line, weight: share / through[0].share })));
  return drawing([[stop(source)], stops, [stop(nodes.at(-1))]], lines);
}

/** The heaviest chains of nodes along the path. A stop that a guessed link leads to says how sure that link is. */
function chains(instances) {
  const keys = instances[0].nodes.map((_, layer) => [...new Set(instances.map(({ nodes }) => keyOf(nodes[layer])))]);
  const stops = keys.map(() => []);
  const lines = instances.flatMap(({ nodes, confidences, share }) => {
    const places = nodes.map((node, layer) => keys[layer].indexOf(keyOf(node)));
    nodes.forEach((node, layer) => {
      const guess = confidences[layer - 1] ?? 1;
      stops[layer][places[layer]] ??= stop(node, guess === 1 ? undefined : `guessed, ${percent(guess)} confidence`);
    });
    return confidences.map((guess, layer) =>
      ({ layer, from: places[layer], to: places[layer + 1], weight: share / instances[0].share, guessed: guess < 1 }));
  });
  return drawing(stops, lines);
}

function section(path, source, part, learned) {
  const byMiddles = path.through.length > 0 && !guessesOf(path).length;
  const drawn = byMiddles ? path.through : path.instances.slice(0, INSTANCES);
  const all = byMiddles ? path.shared : path.count;
  const isSet = !source.id && Boolean(path.instances[0].nodes[0].id);
  const facts = [
    !learned && `${measureName(path.measure)} ${score(path.score)}`,
    byMiddles ? `${nodesCounted(all, drawn[0].type)} in between` : counted(all, "connection"),
    isSet && `closest to ${path.instances[0].nodes[0].name}`,
    all > drawn.length && `the ${drawn.length} drawn carry ${percent(drawn.reduce((sum, { share }) => sum + share, 0))}`,
  ];
  return h("section", { class: "reason" },
    h("div", { class: "row" },
      h("h3", {}, meaningOf(path), " ", h("code", {}, path.path)),
      part > 0 && h("span", { class: "score" }, bar(part), `${percent(part)} of the ${learned ? "weight" : "score"}`)),
    h("p", { class: "muted" }, facts.filter(Boolean).join(" · ")),
    byMiddles ? middles(path, source) : chains(drawn));
}

function explanation({ source, target, paths, notes: remarks }, used, learned) {
  const between = h("p", { class: "between" }, source.id ? nodeLink(source) : sentence(source.name), " and ", nodeLink(target));
  if (!paths.length) return [between, nothing("No short path connects these two", remarks)];
  const weights = new Map(used.map(({ path, weight }) => [path, weight]));
  // A learned score is no sum of the paths' scores, so there the paths' weights stand in for their parts.
  const parts = paths.map((path) => ({ ...path, part: (learned ? 1 : path.score) * (weights.get(path.path) ?? 0) }))
    .sort((a, b) => b.part - a.part);
  const total = parts.reduce((sum, { part }) => sum + part, 0);
  return [
    between,
    h("p", { class: "plain-reason" }, plainReason(parts, total)),
    parts.map((path) => section(path, source, learned ? path.part : path.part / total, learned)),
    notes(remarks),
  ];
}

/** Explain the result `key` along the paths that a ranking used or, if it used none, along all short ones. */
export function showWhy(subject, key, ranking) {
  closeWhy();
  const used = mainPaths(ranking);
  const measures = new Set(used.map(({ measure }) => measure).filter((measure) => measure !== LEARNED));
  const meaning = { path: used.map(({ path }) => path), measure: measures.size === 1 && [...measures] };
  const { node: a, ...outsider } = subject.asked;
  const asked = { a, ...outsider, b: key, ...meaning, k: MIDDLES };
  const body = loaded("These two cannot be explained", loading("Tracing the connections…"),
    async () => explanation(await get("explain", asked), used, ranking?.query.measure === LEARNED));
  body.className = "body";
  const opened = (dialog = openDialog("How they are connected", body));
  opened.addEventListener("close", () => opened === dialog && currentQuery().why && change({ why: "", side: "" }));
}

export function closeWhy() {
  dialog?.close();
  dialog = null;
}
