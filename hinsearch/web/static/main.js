// Start the page, and keep it in step with its address.

import { change, currentQuery, link, onQueryChange } from "./address.js";
import { get, latestOnly } from "./client.js";
import { redraw } from "./dom.js";
import { Explorer } from "./explorer.js";
import { home } from "./home.js";
import { button, failure, loading } from "./parts.js";
import { focusSearch, startSearch } from "./search.js";
import { keyOf, loadStore, store } from "./store.js";
import { closeWhy } from "./why.js";

const main = document.getElementById("main");
const latest = latestOnly();
let explorer;

function turnTo(title, content) {
  closeWhy();
  explorer = null;
  document.title = `${title} · hinsearch`;
  redraw(main, content);
  scrollTo(0, 0);
}

function show(query, [node, ...marked]) {
  if (!node) {
    turnTo(store.store, home());
    return focusSearch();
  }
  if (!explorer || keyOf(explorer.node) !== keyOf(node)) {
    const next = new Explorer(node);
    turnTo(node.name, next.element);
    explorer = next;
  }
  explorer.update(query, marked);
}

function follow(query) {
  const node = [query.node, ...query.like, ...query.unlike];
  const ways = [button("Try again", () => change({})), " ", link({}, { class: "button" }, "Start over")];
  latest(
    (signal) => (query.node ? get("nodes", { node }, signal) : { results: [] }),
    ({ results }) => show(query, results),
    (error) => turnTo("Not found", failure("This query cannot be opened", error, ways)));
}

try {
  redraw(main, loading("Opening the store…"));
  await loadStore();
  document.getElementById("store").textContent = store.store;
  startSearch();
  onQueryChange(follow);
  follow(currentQuery());
} catch (error) {
  redraw(main, failure("The store cannot be opened", error, button("Try again", () => location.reload())));
}
