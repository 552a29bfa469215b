// The choices behind one ranking: the type of the results, the path and the measure.

import { change } from "./address.js";
import { openBuilder } from "./builder.js";
import { h } from "./dom.js";
import { button } from "./parts.js";
import { store } from "./store.js";
import { MEASURES, meaningOf, measureName, spaced } from "./words.js";

const MOST_PATHS_OFFERED = 40;
// These belong to one type of result.
const FOR_OTHER_TYPE = { path: [], path2: [], measure: "", measure2: "", like: [], unlike: [], where: [] };

function choice(label, options, chosen, onChoose) {
  const attributes = { "aria-label": label, "data-focus": label, onchange: (event) => onChoose(event.target.value) };
  return h("label", {}, h("span", {}, label),
    h("select", attributes, options.map(([value, text]) => h("option", { value, selected: value === chosen }, text))));
}

function pathChoice({ asked, side, listed, used }) {
  const chosen = used.length === 1 && asked.path.length === 1 ? used[0].path : asked.path.join(" + ");
  const offered = listed.slice(0, MOST_PATHS_OFFERED).map((path) => [path.path, meaningOf(path)]);
  const options = [["", "Automatic mix"], ...offered];
  if (!options.some(([value]) => value === chosen)) options.push([chosen, `Your path: ${chosen}`]);
  return choice("Related by", options, chosen, (path) => change({ [`path${side}`]: path }));
}

function filter(asked, type) {
  const { attributes } = store.types[type];
  const onchange = (event) => change({ where: event.target.value.trim() });
  return (attributes.length > 0 || asked.where.length > 0) && h("label", { class: "filter" },
    h("span", {}, "Only where"),
    h("input", { value: asked.where.join(", "), placeholder: `${attributes[0]} = …`, "data-focus": "where", onchange }),
    h("small", { class: "muted" }, `Compare ${["name", ...attributes].join(", ")} with = != < > or ~ (contains).`));
}

/** `view` has the request, its side, the types at both ends, the paths listed between them and those in use. */
export function controls(view) {
  const { asked, side, source, target } = view;
  const types = Object.keys(store.types).map((type) => [type, spaced(type)]);
  const measures = [["", "Automatic"], ...store.measures.map((name) => [name, measureName(name)])];
  const usePath = (path, to) => change({ ...(to !== target && FOR_OTHER_TYPE), to, [`path${side}`]: path });
  return [
    choice("Results of type", types, target, (to) => change({ ...FOR_OTHER_TYPE, to })),
    h("div", {}, pathChoice(view),
      button("Build a path…", () => openBuilder(source, usePath), { class: "plain", "data-focus": "build" })),
    h("div", {}, choice("Measure", measures, asked.measure, (measure) => change({ [`measure${side}`]: measure })),
      h("small", { class: "muted" }, MEASURES[asked.measure]?.[1])),
    filter(asked, target),
  ];
}
