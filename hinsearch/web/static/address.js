// The address holds the whole query, so links and the back button work.

import { queryString } from "./client.js";
import { h } from "./dom.js";

// The second ranking of a comparison has path2 and measure2.
const SINGLE = ["node", "to", "measure", "k", "compare", "measure2", "why", "side"];
const REPEATED = ["path", "path2", "like", "unlike", "where"];

export function currentQuery() {
  const given = new URLSearchParams(location.search);
  return Object.fromEntries([
    ...SINGLE.map((name) => [name, given.get(name) ?? ""]),
    ...REPEATED.map((name) => [name, given.getAll(name)]),
  ]);
}

export function go(query) {
  const search = queryString(query);
  if (search !== location.search.slice(1)) history.pushState(null, "", search ? `?${search}` : location.pathname);
  dispatchEvent(new Event("querychange"));
}

export const change = (changes) => go({ ...currentQuery(), ...changes });

export function onQueryChange(listener) {
  for (const event of ["popstate", "querychange"]) addEventListener(event, () => listener(currentQuery()));
}

/** A real link, which also opens in a new tab, but which a plain click follows without loading the page again. */
export function link(query, attributes, ...children) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(query);
  };
  return h("a", { href: `?${queryString(query)}`, onclick, ...attributes }, children);
}
