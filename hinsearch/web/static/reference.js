// The API's reference page, drawn from its OpenAPI description.

import { apiAddress, get } from "./client.js";
import { h } from "./dom.js";
import { keyOf } from "./store.js";

function terms({ required, schema }) {
  const facts = [
    required && "required",
    schema.type === "array" && `repeatable, up to ${schema.maxItems}`,
    schema.minimum !== undefined && `from ${schema.minimum}`,
    schema.maximum !== undefined && `up to ${schema.maximum}`,
    schema.type !== "array" && schema.default != null && `default ${schema.default}`,
  ];
  return facts.filter(Boolean).join(", ");
}

function parameterRow(parameter) {
  return h("tr", {},
    h("th", { scope: "row" }, h("code", {}, parameter.name)),
    h("td", {}, parameter.description),
    h("td", { class: "muted" }, terms(parameter)));
}

const requiredFirst = (a, b) => b.required - a.required;

/** For each route, the parameters of a request that works on this very store. */
function examplesOn({ starters, alignments }, { relations }) {
  const [first, second = first] = starters.filter(({ type }) => type === starters[0].type);
  if (!first) return { info: {} };
  const [node, other] = [first, second].map(keyOf);
  const link = Object.keys(relations).find((name) => [relations[name].from, relations[name].to].includes(first.type));
  const aligned = starters.find(({ type }) => type === alignments.at(-1)?.from);
  return {
    info: {},
    find: { text: first.name, k: 3 },
    nodes: { node: [node, other] },
    show: { node, k: 3 },
    paths: { from_type: first.type, to_type: first.type, max_steps: 2 },
    choices: { from_type: first.type },
    similar: { node, k: 3, why: true },
    recommend: link && { node, link, k: 3 },
    explain: { a: node, b: other },
    map: { node: [node, other] },
    lookup: aligned && { node: keyOf(aligned) },
  };
}

function example(path) {
  const name = path.split("/").at(-1);
  const address = examples[name] && new URL(apiAddress(name, examples[name]), location).href.replace(/\?$/, "");
  return address && h("p", { class: "example" }, h("code", {}, `curl '${address}'`), h("a", { href: address }, "Try it"));
}

function route([path, { get: operation }]) {
  return h("section", { class: "card" },
    h("h2", {}, h("code", {}, `GET ${path}`)),
    h("p", { class: "muted" }, operation.description),
    example(path),
    operation.parameters && h("table", {}, operation.parameters.toSorted(requiredFirst).map(parameterRow)));
}

const [description, overview, info] = await Promise.all(["openapi.json", "overview", "info"].map((name) => get(name)));
const examples = examplesOn(overview, info);
document.getElementById("main").append(...Object.entries(description.paths).map(route));
