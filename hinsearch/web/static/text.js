// Ask about something that the store does not hold: a text, and the nodes that it would be linked to.

import { currentQuery, go } from "./address.js";
import { h, redraw } from "./dom.js";
import { openDialog, removable } from "./parts.js";
import { SearchBox } from "./search.js";
import { keyOf, stepsFrom, store, textTypes } from "./store.js";
import { noun } from "./words.js";

/** With the `subject` of the present query, the form changes that query and keeps its choices. */
export function openTextForm(subject) {
  let linked = subject?.linked ?? [];
  const types = subject ? [subject.type] : textTypes();
  const text = h("textarea", { rows: 6, maxlength: store.limits.text, required: true, dir: "auto" }, subject?.text);
  const type = h("select", {}, types.map((each) => h("option", { value: each }, noun(each))));
  const chips = h("div", { class: "row" });
  const refusal = h("p", { class: "note", role: "alert" });

  function setLinked(nodes) {
    linked = nodes;
    text.required = !linked.length;
    redraw(chips, linked.map((node) => removable(node, "Remove", () => setLinked(linked.filter((other) => other !== node)))));
  }

  function onChoose(node) {
    const allowed = stepsFrom(type.value).some((step) => step.to === node.type);
    refusal.textContent = allowed ? "" : `No relation links ${noun(type.value, 2)} to ${noun(node.type, 2)}.`;
    if (allowed) setLinked([...linked.filter((other) => keyOf(other) !== keyOf(node)), node].slice(-store.limits.nodes));
  }

  function onsubmit(event) {
    event.preventDefault();
    dialog.close();
    go({ ...(subject && currentQuery()), type: type.value, text: text.value.trim(), linked_to: linked.map(keyOf) });
  }

  const label = "Linked to (optional)";
  const dialog = openDialog("Search by text", h("form", { class: "body fields", onsubmit },
    h("label", {}, h("span", {}, "Paste a title, an abstract or a description"), text),
    types.length > 1 && h("label", {}, h("span", {}, "Treat it as a new"), type),
    h("div", {}, h("span", {}, label), new SearchBox({ label, placeholder: "Type a name…", onChoose }).element, refusal),
    chips,
    h("footer", { class: "row" },
      h("span", { class: "muted" }, "Nothing is added to the store."), h("button", { class: "primary" }, "Search"))));
  setLinked(linked);
  text.focus();
}
