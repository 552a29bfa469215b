// "Why?": the plain reason for a result, and a drawing of what carries its score.

import { change } from "./address.js";
import { get } from "./client.js";
import { h, svg } from "./dom.js";
import { bar, loaded, loading, nodeLink, notes, nothing, openDialog } from "./parts.js";
import { hueOf, keyOf } from "./store.js";
import { counted, listed, meaningOf, measureName, nodesCounted, noun, percent, score, sentence, whole } from "./words.js";

const MIDDLES = 5;
const INSTANCES = 3;
// The plain reason tells of this many paths, if they have at least this part of the score.
const PATHS_TOLD = 3;
const MIN_PART = 0.05;
const FEW_SHARED = 20;
const LONG_NAME = 30;
let dialog;

const guessesOf = ({ instances }) => instances.flatMap(({ confidences }) => confidences).filter((each) => each < 1);

/** Whether both ends reach the middle through one layer of the same type, as authors reach venues through papers. */
const countsAlike = (nodes) => nodes.length === 5 && nodes[1].type === nodes[3].type;

/** What one path says of two nodes, as the start and the rest of a clause. Clauses with the same start are joined. */
function clause(path) {
  const { through, telling, shared, instances: [{ nodes }] } = path;
  const [guess] = guessesOf(path);
  const caveat = guess === undefined ? "" : ` (by a guessed link of ${percent(guess)} confidence)`;
  const inner = (node) => ![nodes[0], nodes.at(-1)].map(keyOf).includes(keyOf(node));
  const isTitle = (node) => node.name.length >= LONG_NAME;
  const named = (some) => (some.some(isTitle)
    ? `the ${noun(some[0].type)} “${some[0].name}”`
    : `the ${noun(some[0].type, some.length)} ${listed(some.map((node) => node.name))}`);
  // Of many shared nodes, the heaviest are common ones such as the word "data", which say little.
  const main = (shared > FEW_SHARED ? telling : through).filter(inner).slice(0, 2);
  if (nodes.length === 2) return ["", path.path.includes(" ~ ") ? "close in meaning" : `linked directly${caveat}`];
  if (nodes.length === 3 && through.length && nodes[0].type === nodes[2].type) {
    const brief = main.length > 0 && !main.some(isTitle);
    const such = brief ? `, ${shared > main.length ? "such as" : "namely"} ${listed(main.map((node) => node.name))}` : "";
    return ["", `${nodesCounted(shared, nodes[1].type)} in common${such}${caveat}`];
  }
  const between = nodes.slice(1, -1).filter(inner);
  if (!main.length) return ["linked through", named([between.find((node) => !isTitle(node)) ?? between[0] ?? nodes[1]]) + caveat];
  if (!countsAlike(nodes) || main.some(isTitle)) return ["linked through", named(main) + caveat];
  const [{ ways }] = main;
  const what = ways ? `${named(main.slice(0, 1))} (${ways.map(whole).join(" and ")})` : named(main);
  return [`both have ${noun(nodes[1].type, 2)} with`, what + caveat];
}

/** The reason in one sentence: the shortest path that joins the two, and then those that add most to the score. */
function plainReason(parts, total) {
  const shortest = parts.reduce((a, b) => (b.instances[0].nodes.length < a.instances[0].nodes.length ? b : a));
  const told = [...new Set([shortest, ...parts.filter(({ part }) => part >= MIN_PART * total)])].slice(0, PATHS_TOLD);
  // A sentence has room for one title.
  const all = told.map(clause);
  const titles = all.filter(([, rest]) => rest.includes("“"));
  const brief = all.filter((each) => titles.indexOf(each) < 1);
  const clauses = [...Map.groupBy(brief, ([start]) => start)].map(([start, alike]) =>
    `${start} ${[...new Set(alike.map(([, rest]) => rest))].join(start ? ", and " : "; ")}`.trim());
  return `${sentence(clauses.join("; "))}.`;
}

const stop = (node, caption = noun(node.type)) =>
  h("div", {}, h("div", { class: "stop", "--hue": hueOf(node.type) }, h("small", {}, caption), node.id ? nodeLink(node) : node.name));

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
    [{ layer: 0, from: 0, to: place }, { layer: 1, from: place, to: 0 }].map((line) => ({ ...line, weight: share / through[0].share })));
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

function section(path, source, total) {
  const byMiddles = path.through.length > 0 && !guessesOf(path).length;
  const drawn = byMiddles ? path.through : path.instances.slice(0, INSTANCES);
  const all = byMiddles ? path.shared : path.count;
  const isSet = !source.id && Boolean(path.instances[0].nodes[0].id);
  const facts = [
    `${measureName(path.measure)} ${score(path.score)}`,
    byMiddles ? `${nodesCounted(all, drawn[0].type)} in between` : counted(all, "connection"),
    isSet && `closest to ${path.instances[0].nodes[0].name}`,
    all > drawn.length && `the ${drawn.length} drawn carry ${percent(drawn.reduce((sum, { share }) => sum + share, 0))}`,
  ];
  return h("section", { class: "reason" },
    h("div", { class: "row" },
      h("h3", {}, meaningOf(path), " ", h("code", {}, path.path)),
      total > 0 && h("span", { class: "score" }, bar(path.part / total), `${percent(path.part / total)} of the score`)),
    h("p", { class: "muted" }, facts.filter(Boolean).join(" · ")),
    byMiddles ? middles(path, source) : chains(drawn));
}

function explanation({ source, target, paths, notes: remarks }, used) {
  const between = h("p", { class: "between" }, source.id ? nodeLink(source) : sentence(source.name), " and ", nodeLink(target));
  if (!paths.length) return [between, nothing("No short path connects these two", remarks)];
  const weights = new Map(used.map(({ path, weight }) => [path, weight]));
  const parts = paths.map((path) => ({ ...path, part: path.score * (weights.get(path.path) ?? 0) })).sort((a, b) => b.part - a.part);
  const total = parts.reduce((sum, { part }) => sum + part, 0);
  return [
    between,
    h("p", { class: "plain-reason" }, plainReason(parts, total)),
    parts.map((path) => section(path, source, total)),
    notes(remarks),
  ];
}

/** Explain the result `key` along the paths that a ranking used or, if it used none, along all short ones. */
export function showWhy(subject, key, ranking) {
  closeWhy();
  const used = ranking?.paths ?? [];
  const measures = new Set(used.map(({ measure }) => measure));
  const { node: a, ...outsider } = subject.asked;
  const asked = { a, ...outsider, b: key, path: used.map(({ path }) => path), measure: measures.size === 1 && [...measures], k: MIDDLES };
  const body = loaded("These two cannot be explained", loading("Tracing the connections…"),
    async () => explanation(await get("explain", asked), used));
  body.className = "body";
  const opened = (dialog = openDialog("How they are connected", body));
  opened.addEventListener("close", () => opened === dialog && location.search.includes("why=") && change({ why: "", side: "" }));
}

export function closeWhy() {
  dialog?.close();
  dialog = null;
}
