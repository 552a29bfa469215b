// The address holds the whole query, so links and the back button work.

import { queryString } from "./client.js";
import { h } from "./dom.js";

// Each ranking has its own choices. The names of the second one's end in 2.
export const NO_CHOICES = { to: "", path: [], measure: "", link: "", where: [], exclude_path: [] };
const SHARED = {
  node: [], type: "", text: "", linked_to: [], like: [], unlike: [], k: "", view: "", compare: "", why: "", side: "",
};

/** The choices under the names that they have in the address. `side` is "" or "2". */
export const forSide = (side, choices) =>
  Object.fromEntries(Object.entries(choices).map(([name, value]) => [name + side, value]));

export const choicesOf = (query, side) => Object.fromEntries(Object.keys(NO_CHOICES).map((name) => [name, query[name + side]]));

export function currentQuery() {
  const given = new URLSearchParams(location.search);
  const read = ([name, empty]) => [name, Array.isArray(empty) ? given.getAll(name) : (given.get(name) ?? "")];
  return Object.fromEntries(Object.entries({ ...SHARED, ...NO_CHOICES, ...forSide("2", NO_CHOICES) }).map(read));
}

export function go(query) {
  const search = queryString(query);
  if (search !== location.search.slice(1)) history.pushState(null, "", search ? `?${search}` : location.pathname);
  dispatchEvent(new Event("querychange"));
}

export const change = (changes) => go({ ...currentQuery(), ...changes });

/** Call `show` now and whenever the address changes. Back and Forward return to where the page was scrolled. */
export function followAddress(show) {
  const scrolled = new Map();
  let pending = 0;
  history.scrollRestoration = "manual";
  addEventListener("scroll", () => pending || scrolled.set(location.search, scrollY));
  addEventListener("querychange", () => show(currentQuery()));
  addEventListener("popstate", async () => {
    const address = location.search;
    pending += 1;
    await show(currentQuery());
    pending -= 1;
    if (address === location.search && scrolled.has(address)) scrollTo(0, scrolled.get(address));
  });
  ignoreSecondClicks();
  show(currentQuery());
}

/** Once a click has changed the query, the second half of a double click would land on something else. */
function ignoreSecondClicks() {
  let before;
  addEventListener("click", (event) => {
    if (event.detail < 2) {
      before = location.search;
    } else if (location.search !== before) {
      event.preventDefault();
      event.stopPropagation();
    }
  }, { capture: true });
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
