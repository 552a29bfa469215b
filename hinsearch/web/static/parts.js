// Small pieces that several views share.

import { link } from "./address.js";
import { h } from "./dom.js";
import { hueOf, keyOf } from "./store.js";
import { forPage, spaced } from "./words.js";

export const typeTag = (type) => h("span", { class: "tag", "--hue": hueOf(type) }, spaced(type));

export const nodeLink = (node, attributes = {}) =>
  link({ node: keyOf(node) }, { title: `${node.name} (${keyOf(node)})`, dir: "auto", ...attributes }, node.name);

export const bar = (share) => h("span", { class: "bar", "aria-hidden": "true", "--share": share });

export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, label);

export const notes = (lines) => lines.map((line) => h("p", { class: "note" }, forPage(line)));

export const loading = (label, rows = 4) =>
  h("div", { class: "loading", role: "status" },
    h("p", { class: "muted" }, label),
    Array.from({ length: rows }, () => h("div", { class: "placeholder" })));

export const failure = (title, error, ...actions) =>
  h("div", { class: "notice failure", role: "alert" }, h("h3", {}, title), h("p", {}, forPage(error.message)), actions);

export const nothing = (title, lines) =>
  h("div", { class: "notice", role: "status" }, h("h3", {}, title), notes(lines));

/** Open a modal dialog, which removes itself when it is closed. */
export function openDialog(title, body) {
  const close = button("×", () => dialog.close(), { class: "quiet close", "aria-label": "Close" });
  const dialog = h("dialog", {
    "aria-label": title,
    onclose: () => dialog.remove(),
    onclick: (event) => event.target === dialog && dialog.close(),
  }, h("header", {}, h("h2", {}, title), close), body);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
