// The search box, with suggestions as one types.

import { go } from "./address.js";
import { get, latestOnly } from "./client.js";
import { h, redraw } from "./dom.js";
import { typeTag } from "./parts.js";
import { keyOf } from "./store.js";
import { counted } from "./words.js";

const SUGGESTIONS = 8;
const input = document.getElementById("search");
const list = document.getElementById("suggestions");
const latest = latestOnly();
let found = [];
let active = 0;
let arrived;

function option(node, place) {
  const attributes = { id: `suggestion-${place}`, role: "option", "aria-selected": String(place === active) };
  return h("li", { ...attributes, onclick: () => choose(node) },
    h("span", { class: "name", dir: "auto" }, node.name),
    h("span", { class: "muted" }, counted(node.edges, "link")),
    typeTag(node.type));
}

function show(nodes, message) {
  found = nodes;
  redraw(list, nodes.map(option), message && h("li", { class: "muted", role: "status" }, message));
  list.hidden = !list.children.length;
  input.setAttribute("aria-expanded", String(!list.hidden));
  input.setAttribute("aria-activedescendant", nodes.length ? `suggestion-${active}` : "");
}

function suggest(text) {
  arrived = latest(
    (signal) => (text ? get("find", { text, k: SUGGESTIONS }, signal) : { results: [], notes: [] }),
    ({ results, notes }) => {
      active = 0;
      show(results, notes[0]);
    },
    (error) => show([], error.message));
}

function choose(node) {
  input.value = "";
  suggest("");
  document.getElementById("main").focus({ preventScroll: true });
  go({ node: keyOf(node) });
}

async function onKey(event) {
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (move && found.length) {
    event.preventDefault();
    active = (active + move + found.length) % found.length;
    show(found);
  } else if (event.key === "Escape") {
    suggest("");
  } else if (event.key === "Enter" && !event.isComposing) {
    // A quick typist presses Enter before the last suggestions are in.
    await arrived;
    if (found.length) choose(found[active]);
  }
}

export function startSearch() {
  for (const event of ["input", "focus"]) input.addEventListener(event, () => suggest(input.value.trim()));
  input.addEventListener("keydown", onKey);
  input.addEventListener("blur", () => suggest(""));
  // Pressing on the list would take the focus, and close the list before the click.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    input.focus();
  });
  suggest(input.value.trim());
}

export const focusSearch = () => input.focus();
