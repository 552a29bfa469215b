// A drawing of the schema: types as boxes, relations as lines. Positions are percentages, so it fits any width.

import { h, svg } from "./dom.js";
import { placeTypes } from "./layout.js";
import { hueOf, store } from "./store.js";
import { spaced, whole } from "./words.js";

const SPREAD = 13;

/** The curve of a relation and the place of its label. Those between the same types fan out. */
function curve(name, places) {
  const pair = ({ from, to }) => [from, to].sort();
  const [a, b] = pair(store.relations[name]).map((type) => places.get(type));
  const parallel = (other) => pair(store.relations[other]).join() === [a.type, b.type].join();
  const siblings = Object.keys(store.relations).filter(parallel);
  const place = siblings.indexOf(name);
  if (a === b) {
    const rise = (a.y > 50 ? -1 : 1) * (22 + 11 * place);
    return { d: `M${a.x},${a.y} c-22,${rise / 0.75} 22,${rise / 0.75} 0,0`, x: a.x, y: a.y + rise };
  }
  const bend = (SPREAD * (2 * place + 1 - siblings.length)) / 2 / Math.hypot(b.x - a.x, b.y - a.y);
  const [dx, dy] = [bend * (a.y - b.y), bend * (b.x - a.x)];
  const [x, y] = [(a.x + b.x) / 2 + dx, (a.y + b.y) / 2 + dy];
  return { d: `M${a.x},${a.y} Q${x + dx},${y + dy} ${b.x},${b.y}`, x, y };
}

/**
 * Without options the drawing is only to be seen. While a path is built, `at` is the type that it has reached,
 * `taken` its steps so far, and `offered` the next ones: a click on their type or relation calls `onStep`.
 */
export function drawSchema({ at, taken = [], offered = [], onStep } = {}) {
  const types = Object.keys(store.types);
  const places = placeTypes(types);
  for (const point of places.values()) Object.assign(point, { x: 14 + 72 * point.x, y: 11 + 78 * point.y });

  const item = (step, { x, y }, attributes, ...children) => {
    const control = onStep && { type: "button", disabled: !step, onclick: () => onStep(step) };
    return h(onStep ? "button" : "span", { "--x": `${x}%`, "--y": `${y}%`, ...control, ...attributes }, children);
  };
  const relations = Object.keys(store.relations).map((name) => ({ name, ...curve(name, places) }));
  const lines = relations.map(({ name, d }) =>
    svg("path", { d, class: taken.some((step) => step.relation === name) && "taken" }));
  const labels = relations.map(({ name, ...place }) =>
    item(offered.find((step) => step.relation === name), place, { class: "relation" }, spaced(name)));
  const boxes = types.map((type) =>
    item(offered.find((step) => step.to === type), places.get(type),
      { class: type === at ? "type current" : "type", "--hue": hueOf(type), "data-type": type },
      h("b", {}, spaced(type)), h("small", {}, whole(store.types[type].nodes))));
  return h("div", { class: "schema", "--types": types.length },
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" }, lines), labels, boxes);
}
