// Who or what the query is, and the examples that steer it.

import { change, currentQuery } from "./address.js";
import { get } from "./client.js";
import { h } from "./dom.js";
import { aboutLine, button, loaded, nodeLink, openDialog, removable, typeTag } from "./parts.js";
import { SearchBox } from "./search.js";
import { keyOf, store } from "./store.js";
import { openTextForm } from "./text.js";
import { listed, nodesCounted, noun, sentence, spaced, whole } from "./words.js";

const KINDS_SHOWN = 4;
const NEIGHBOURS_SHOWN = 3;
const NEIGHBOURS_IN_FULL = 10;

const without = (list, place) => change({ [list]: currentQuery()[list].filter((_, other) => other !== place) });

const attributeList = (attributes) => Object.keys(attributes).length > 0 && h("dl", { class: "attributes" },
  Object.entries(attributes).map(([name, value]) =>
    h("div", {}, h("dt", {}, spaced(name)), h("dd", { dir: "auto" }, String(value)))));

function neighbourList({ kind, total, nodes }) {
  const row = (node) => h("li", {},
    nodeLink(node), node.weight !== null && h("span", { class: "muted" }, node.weight.toLocaleString("en")));
  return h("div", {},
    h("h2", {}, sentence(kind), " ", h("span", { class: "muted" }, whole(total))), h("ul", {}, nodes.map(row)));
}

function profile(node, k, kinds) {
  return loaded("This node cannot be described", h("div", { class: "placeholder" }), async () => {
    const { attributes, neighbours } = await get("show", { node: keyOf(node), k });
    return [attributeList(attributes), h("div", { class: "kinds" }, neighbours.slice(0, kinds).map(neighbourList))];
  });
}

function openProfile(node) {
  const dialog = openDialog(node.name, h("div", { class: "body" }, profile(node, NEIGHBOURS_IN_FULL)));
  addEventListener("querychange", () => dialog.close(), { once: true });
}

function addMember({ type, members }) {
  const onChoose = (node) => {
    dialog.close();
    const { like, unlike } = currentQuery();
    const others = (keys) => keys.filter((key) => key !== keyOf(node));
    change({ node: [...others(members.map(keyOf)), keyOf(node)], like: others(like), unlike: others(unlike) });
  };
  const box = new SearchBox({ label: `Name of the ${noun(type)}`, placeholder: "Type a name…", type, onChoose });
  const dialog = openDialog(`Add another ${noun(type)}`, h("div", { class: "body fields" },
    h("p", { class: "muted" }, "The results will be those that are like all of them together."), box.element));
  box.input.focus();
}

/** The title, with what else there is to say of one node, several, or a text. `done` tells when all has arrived. */
export function heading(subject) {
  const { type, members, linked, text } = subject;
  const add = members.length < store.limits.nodes
    && button(`+ Add another ${noun(type)}`, () => addMember(subject), { class: "plain" });
  const title = (name, ...rest) => h("div", { class: "row" }, h("h1", { dir: "auto" }, name), rest);
  if (members.length === 1) {
    const [node] = members;
    const facts = profile(node, NEIGHBOURS_SHOWN, KINDS_SHOWN);
    const details = button("Details", () => openProfile(node), { class: "plain" });
    const content = [title(node.name, typeTag(type), details, add), aboutLine(node), h("div", { class: "card profile" }, facts)];
    return { content, done: facts.done };
  }
  if (members.length) {
    const chips = members.map((node, place) => removable(node, "Take out", () => without("node", place)));
    return { content: [title(`${nodesCounted(members.length, type)} together`, add), h("div", { class: "row" }, chips)] };
  }
  return {
    content: [
      title(`A new ${noun(type)}`, button("Edit", () => openTextForm(subject), { class: "plain" })),
      text && h("blockquote", { dir: "auto" }, text),
      linked.length > 0 && h("div", { class: "row" },
        h("span", { class: "muted" }, "Linked to"), linked.map((node) => h("span", { class: "chip" }, nodeLink(node)))),
    ],
  };
}

/** Examples steer only a ranking of their own type. The others are kept, and the page says so. */
export function exampleRow(examples, typesRanked) {
  const all = [...examples.like, ...examples.unlike];
  const idle = [...new Set(all.map((node) => node.type))].filter((type) => !typesRanked.includes(type));
  const chips = (list, label) => examples[list].length > 0 && [
    h("span", { class: "muted" }, label),
    examples[list].map((node, place) =>
      removable(node, "Remove the example", () => without(list, place), idle.includes(node.type) ? "idle" : list)),
  ];
  const full = [examples.like, examples.unlike].some((nodes) => nodes.length >= store.limits.nodes);
  const remarks = [
    idle.length > 0 && `The ${listed(idle.map((type) => noun(type, 2)))} are set aside until the results are of their type.`,
    full && `Up to ${store.limits.nodes} examples of each kind can be marked. Remove one to mark another.`,
  ];
  return all.length > 0 && [
    chips("like", "More like"), chips("unlike", "Less like"),
    button("Clear", () => change({ like: [], unlike: [] }), { class: "plain" }),
    remarks.map((remark) => remark && h("span", { class: "muted", role: "status" }, remark)),
  ];
}
