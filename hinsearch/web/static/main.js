// Start the page, and keep it in step with its address.

import { change, followAddress, go, link } from "./address.js";
import { describe, latestOnly } from "./client.js";
import { h, redraw } from "./dom.js";
import { Explorer } from "./explorer.js";
import { home } from "./home.js";
import { button, failure, loading } from "./parts.js";
import { SearchBox } from "./search.js";
import { keyOf, loadStore, store, textTypes } from "./store.js";
import { openTextForm } from "./text.js";
import { closeWhy } from "./why.js";

const main = document.getElementById("main");
const latest = latestOnly();
let search;
let explorer;

function turnTo(title, content) {
  closeWhy();
  explorer = null;
  document.title = `${title} · hinsearch`;
  redraw(main, content);
  scrollTo(0, 0);
}

/** What the query is about: some stored nodes, or a text with the nodes that it is linked to. And its examples. */
async function subjectOf(query, signal) {
  const lists = [query.node, query.linked_to, query.like, query.unlike].map((keys) => describe(keys, signal));
  const [members, linked, like, unlike] = await Promise.all(lists);
  const type = members[0]?.type ?? query.type;
  if (type && !Object.hasOwn(store.types, type)) throw new Error(`This store has no type “${type}”.`);
  const title = members.map((node) => node.name).join(", ") || query.text || linked.map((node) => node.name).join(", ");
  const asked = members.length
    ? { node: members.map(keyOf) }
    : { type, text: query.text, linked_to: linked.map(keyOf) };
  return { subject: type && { type, title, members, linked, text: query.text, asked }, examples: { like, unlike } };
}

function show(query, { subject, examples }) {
  if (!subject) {
    turnTo(store.store, home());
    return search.input.focus();
  }
  if (JSON.stringify(explorer?.subject.asked) !== JSON.stringify(subject.asked)) {
    const next = new Explorer(subject);
    turnTo(subject.title, next.element);
    explorer = next;
  }
  return explorer.update(query, examples);
}

function follow(query) {
  const ways = [button("Try again", () => change({})), link({}, { class: "button" }, "Start over")];
  return latest(
    (signal) => subjectOf(query, signal),
    (found) => show(query, found),
    (error) => turnTo("Not found", failure("This query cannot be opened", error, ways)));
}

function startHeader() {
  const onChoose = (node) => {
    main.focus({ preventScroll: true });
    go({ node: keyOf(node) });
  };
  search = new SearchBox({ label: "Search by name", placeholder: "Type a name…", onChoose });
  search.element.append(h("kbd", { "aria-hidden": "true" }, "/"));
  document.getElementById("search").append(search.element);
  document.getElementById("store").textContent = store.store;
  Object.assign(document.getElementById("by-text"), { hidden: !textTypes().length, onclick: () => openTextForm() });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select, textarea")) return;
    event.preventDefault();
    search.input.focus();
  });
}

try {
  redraw(main, loading("Opening the store…"));
  await loadStore();
  startHeader();
  followAddress(follow);
} catch (error) {
  redraw(main, failure("The store cannot be opened", error, button("Try again", () => location.reload())));
}
