// Small pieces that several views share.

import { link } from "./address.js";
import { h, redraw } from "./dom.js";
import { hueOf, keyOf } from "./store.js";
import { forPage, spaced } from "./words.js";

const MAX_UNFILTERED = 12;

export const typeTag = (type) => h("span", { class: "tag", "--hue": hueOf(type) }, spaced(type));

export const nodeLink = (node, attributes = {}) =>
  link({ node: keyOf(node) }, { title: [`${node.name} (${keyOf(node)})`, node.about].join("\n").trim(), dir: "auto", ...attributes }, node.name);

export const bar = (share) => h("span", { class: "bar", "aria-hidden": "true", "--share": share });

export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, label);

export const aboutLine = ({ about }) => about && h("small", { class: "about", dir: "auto" }, about);

/** A node's name with a button that removes it. A long name is cut short, and the button stays. */
export const removable = (node, label, onRemove, kind = "") =>
  h("span", { class: `chip ${kind}` }, nodeLink(node), button("×", onRemove, { "aria-label": `${label} ${node.name}` }));

/** Buttons of which one is pressed. Each option is a label, whether it is chosen, and what a click does. */
export const switcher = (label, options) =>
  h("div", { class: "switcher", role: "group", "aria-label": label }, options.map(([text, chosen, onclick]) =>
    button(text, onclick, { "aria-pressed": String(chosen), "data-focus": text })));

export const folded = (summary, ...content) => h("details", {}, h("summary", {}, summary), content);

/** Some elements in a box. Where they are many, it scrolls, and has a field that narrows them down by their text. */
export function filtered(label, elements, classes) {
  if (elements.length <= MAX_UNFILTERED) return h("div", { class: classes }, elements);
  const oninput = ({ target }) => {
    for (const element of elements) element.hidden = !element.textContent.toLowerCase().includes(target.value.toLowerCase());
  };
  return h("div", { class: "filtered" },
    h("input", { type: "search", "aria-label": label, placeholder: `${label}…`, oninput }),
    h("div", { class: classes, tabindex: 0, role: "group", "aria-label": "Relations" }, elements));
}

/** Show what `load` gives. If it fails, say so under `title`, with a button to try again. */
export function loaded(title, waiting, load) {
  const element = h("div", {});
  const attempt = async () => {
    redraw(element, waiting);
    redraw(element, await load().catch((error) => failure(title, error, button("Try again", attempt))));
  };
  element.done = attempt();
  return element;
}

export const notes = (lines) => lines.map((line) => h("p", { class: "note" }, forPage(line)));

export const loading = (label, rows = 4) =>
  h("div", { class: "loading", role: "status" },
    h("p", { class: "muted" }, label),
    Array.from({ length: rows }, () => h("div", { class: "placeholder" })));

export const failure = (title, error, ...actions) =>
  h("div", { class: "notice failure", role: "alert" }, h("h2", {}, title), h("p", {}, forPage(error.message)),
    h("div", { class: "row" }, actions));

export const nothing = (title, lines, ...actions) =>
  h("div", { class: "notice", role: "status" }, h("h2", {}, title), notes(lines), h("div", { class: "row" }, actions));

/** Open a modal dialog, which removes itself when it is closed. Back closes it too. */
export function openDialog(title, body) {
  const close = button("×", () => dialog.close(), { class: "quiet close", "aria-label": "Close" });
  const dialog = h("dialog", {
    "aria-label": title,
    onclose: () => dialog.remove(),
    onclick: (event) => event.target === dialog && dialog.close(),
  }, h("header", {}, h("h2", {}, title), close), body);
  document.body.append(dialog);
  dialog.showModal();
  addEventListener("popstate", () => dialog.close(), { once: true });
  return dialog;
}
