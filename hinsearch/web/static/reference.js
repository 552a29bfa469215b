// The API's reference page, drawn from its OpenAPI description.

import { get } from "./client.js";
import { h } from "./dom.js";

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

function route([path, { get: operation }]) {
  return h("section", { class: "card" },
    h("h2", {}, h("code", {}, `GET ${path}`)),
    h("p", { class: "muted" }, operation.description),
    operation.parameters && h("table", {}, operation.parameters.toSorted(requiredFirst).map(parameterRow)));
}

const description = await get("openapi.json");
document.getElementById("main").append(...Object.entries(description.paths).map(route));
