// "Why?": a drawing of the paths that connect two nodes.

import { change } from "./address.js";
import { get } from "./client.js";
import { h, redraw, svg } from "./dom.js";
import { bar, failure, loading, nodeLink, notes, nothing, openDialog } from "./parts.js";
import { hueOf, keyOf } from "./store.js";
import { counted, meaningOf, measureName, percent, score, spaced } from "./words.js";

const INSTANCES = 3;
let dialog;

/** The distinct nodes at each stop of a path. */
const layersOf = (instances) => instances[0].nodes.map((_, stop) =>
  [...new Map(instances.map(({ nodes }) => [keyOf(nodes[stop]), nodes[stop]])).values()]);

/** The line of one instance, in a unit square: layers share its width equally, and a layer's nodes its height. */
function line({ nodes, share }, layers, heaviest) {
  const points = nodes.map((node, stop) => {
    const place = layers[stop].findIndex((other) => keyOf(other) === keyOf(node));
    return `${(stop + 0.5) / layers.length},${(place + 0.5) / layers[stop].length}`;
  });
  return svg("polyline", { points: points.join(" "), "--share": share / heaviest });
}

function drawing(instances) {
  const layers = layersOf(instances);
  const heaviest = Math.max(...instances.map(({ share }) => share)) || 1;
  const box = (node) => h("div", {}, h("div", { class: "stop", "--hue": hueOf(node.type) },
    h("small", {}, spaced(node.type)), nodeLink(node)));
  return h("div", { class: "connection" },
    svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" },
      svg("g", {}, instances.map((instance) => line(instance, layers, heaviest)))),
    layers.map((layer) => h("div", { class: "layer" }, layer.map(box))));
}

function reason(path, _, paths) {
  const total = paths.reduce((sum, { part }) => sum + part, 0);
  const { instances, count } = path;
  const share = instances.reduce((sum, instance) => sum + instance.share, 0);
  const facts = [
    `${measureName(path.measure)} ${score(path.score)}`,
    counted(count, "connection"),
    count > instances.length && `the ${instances.length} drawn carry ${percent(share)}`,
  ];
  return h("section", { class: "reason" },
    h("div", { class: "row" },
      h("h3", {}, meaningOf(path), " ", h("code", {}, path.path)),
      total > 0 && h("span", { class: "score" }, bar(path.part / total), `${percent(path.part / total)} of the score`)),
    h("p", { class: "muted" }, facts.filter(Boolean).join(" · ")),
    drawing(instances));
}

function explanation({ source, target, paths, notes: remarks }, used) {
  if (!paths.length) return nothing("No short path connects these two", remarks);
  const weights = new Map(used.map(({ path, weight }) => [path, weight]));
  const parts = paths.map((path) => ({ ...path, part: path.score * (weights.get(path.path) ?? 0) }));
  return [
    h("p", { class: "between" }, nodeLink(source), " and ", nodeLink(target)),
    parts.sort((a, b) => b.part - a.part).map(reason),
    notes(remarks),
  ];
}

/** Explain how `a` and `b` are related along the paths that a ranking used or, if it used none, along all short ones. */
export async function showWhy(a, b, used, measure) {
  closeWhy();
  const body = h("div", { class: "body" }, loading("Tracing the connections…"));
  const opened = (dialog = openDialog("How they are connected", body));
  opened.addEventListener("close", () => opened === dialog && change({ why: "", side: "" }));
  const path = used.map((use) => use.path);
  const answer = get("explain", { a, b, path, measure: used.length && measure, k: INSTANCES });
  const fail = (error) => failure("These two cannot be explained", error);
  redraw(body, await answer.then((found) => explanation(found, used), fail));
}

export function closeWhy() {
  dialog?.close();
  dialog = null;
}
