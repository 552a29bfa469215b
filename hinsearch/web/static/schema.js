// A drawing of the schema: types as boxes, relations as lines. dagre finds places at which nothing overlaps.

import { h, onWidth, setPixels, svg } from "./dom.js";
import { hueOf, isGuessed, store } from "./store.js";
import { Graph, layout } from "./vendor/dagre.esm.js";
import { counted, spaced, whole } from "./words.js";

// Relations between the same types share one line. Where more share it than this, they are counted, not named.
const MAX_NAMED = 3;
// With more lines than this, labels would spread the drawing too far, and only the list of relations names them.
const MAX_LABELLED_LINES = 12;
// The layout's time grows quickly with the lines, so only the largest are drawn.
const MAX_LINES = 80;
const MIN_SCALE = 0.8;

function bundles() {
  const edges = (names) => names.reduce((sum, name) => sum + store.relations[name].edges, 0);
  const ends = (name) => [store.relations[name].from, store.relations[name].to];
  const shared = Map.groupBy(Object.keys(store.relations), (name) => JSON.stringify(ends(name).sort()));
  const all = [...shared.values()].map((names) => ({ names, from: ends(names[0])[0], to: ends(names[0])[1] }));
  return {
    loops: all.filter(({ from, to }) => from === to),
    lines: all.filter(({ from, to }) => from !== to).sort((a, b) => edges(b.names) - edges(a.names)).slice(0, MAX_LINES),
  };
}

const namesOf = ({ names }) => (names.length > MAX_NAMED ? [counted(names.length, "relation")] : names.map(spaced));

function arranged(boxes, lines, rankdir) {
  const size = (element) => element && { width: element.offsetWidth, height: element.offsetHeight };
  const graph = new Graph().setGraph({ rankdir, nodesep: 12, edgesep: 8, ranksep: 30, marginx: 4, marginy: 4 });
  for (const [type, box] of boxes) graph.setNode(type, size(box));
  for (const { from, to, label } of lines) graph.setEdge(from, to, { ...size(label), labelpos: "c" });
  layout(graph);
  return graph;
}

/** A smooth curve from the first point to the last, which the others bend. */
function curve([first, ...rest]) {
  const bends = rest.slice(0, -1).map(({ x, y }, place) => {
    const next = rest[place + 1];
    const end = place === rest.length - 2 ? next : { x: (x + next.x) / 2, y: (y + next.y) / 2 };
    return `Q${x},${y} ${end.x},${end.y}`;
  });
  return `M${first.x},${first.y} ${bends.join(" ")}`;
}

/**
 * Without options the drawing is only to be seen. While a path is built, `at` is the type that it has reached,
 * `taken` its steps so far, and `offered` the next ones. A click on a type calls `onType` with it.
 */
export function drawSchema({ at, taken = [], offered = [], onType } = {}) {
  const { loops, lines } = bundles();
  const boxes = new Map(Object.keys(store.types).map((type) => {
    const disabled = !offered.some(({ to }) => to === type);
    const control = onType && { type: "button", disabled, onclick: () => onType(type) };
    const attributes = { class: type === at ? "type current" : "type", "--hue": hueOf(type), "data-type": type };
    const own = loops.filter(({ from }) => from === type).flatMap(namesOf);
    return [type, h(onType ? "button" : "span", { ...attributes, ...control },
      h("b", {}, spaced(type)), h("small", {}, whole(store.types[type].nodes)),
      own.map((name) => h("small", {}, `↻ ${name}`)))];
  }));
  for (const line of lines) {
    line.path = svg("path", { class: line.names.every(isGuessed) && "guessed" });
    line.path.classList.toggle("taken", taken.some((step) => line.names.includes(step.relation)));
    line.label = lines.length <= MAX_LABELLED_LINES
      && h("span", { class: "relation" }, namesOf(line).map((name) => h("small", {}, name)));
  }
  const sheet = h("div", {},
    svg("svg", { "aria-hidden": "true" }, lines.map(({ path }) => path)), lines.map(({ label }) => label), [...boxes.values()]);
  const frame = h("div", { class: "schema", tabindex: 0, role: "group", "aria-label": "The types and their relations" }, sheet);
  return onWidth(frame, (room) => {
    const across = arranged(boxes, lines, "LR");
    const graph = across.graph().width <= room ? across : arranged(boxes, lines, "TB");
    const place = (element, { x, y }) => setPixels(element, { left: x, top: y });
    for (const [type, box] of boxes) place(box, graph.node(type));
    for (const { from, to, path, label } of lines) {
      path.setAttribute("d", curve(graph.edge(from, to).points));
      if (label) place(label, graph.edge(from, to));
    }
    const { width, height } = graph.graph();
    setPixels(sheet, { width, height });
    const fitting = Math.min(room / (width + 1), parseFloat(getComputedStyle(frame).maxHeight) / (height + 1));
    sheet.style.zoom = Math.max(MIN_SCALE, Math.min(1, fitting));
    sheet.classList.add("arranged");
  });
}
