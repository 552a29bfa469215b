// The plain reason for a result, such as "12 papers in common; both have papers with the venue SIGMOD (14 and 11)".

import { keyOf } from "./store.js";
import { listed, nodesCounted, noun, percent, sentence, whole } from "./words.js";

// The reason tells of this many paths, if they have at least this part of the score.
const PATHS_TOLD = 3;
const MIN_PART = 0.05;
const NODES_NAMED = 2;
const FEW_SHARED = 20;
const TITLE_LENGTH = 30;

export const guessesOf = ({ instances }) => instances.flatMap(({ confidences }) => confidences).filter((sure) => sure < 1);

/** Whether both ends reach the middle through one layer of the same type, as authors reach venues through papers. */
export const countsAlike = (nodes) => nodes.length === 5 && nodes[1].type === nodes[3].type
  && nodes[1].type !== nodes[0].type;

const isTitle = (node) => node.name.length >= TITLE_LENGTH;

const namesOf = (nodes) => listed(nodes.map((node) => node.name));

/** A list whose items may have an "and" of their own. */
const withCommas = (items) => [items.slice(0, -1).join(", "), items.at(-1)].filter(Boolean).join(", and ");

function named(nodes) {
  const [{ type, name }] = nodes;
  return nodes.some(isTitle) ? `the ${noun(type)} “${name}”` : `the ${noun(type, nodes.length)} ${namesOf(nodes)}`;
}

/** The nodes on a path that say most, apart from its ends. */
function mainNodes({ through, telling, shared, instances: [{ nodes }] }) {
  const inner = (node) => ![nodes[0], nodes.at(-1)].map(keyOf).includes(keyOf(node));
  // Of many shared nodes, the heaviest are common ones such as the word "data", which say little.
  const middles = (shared > FEW_SHARED ? telling : through).filter(inner).slice(0, NODES_NAMED);
  const between = nodes.slice(1, -1).filter(inner);
  return middles.length ? middles : [between.find((node) => !isTitle(node)) ?? between[0] ?? nodes[1]];
}

/** What one path says of two nodes, as the start and the rest of a clause. */
function clause(path) {
  const { shared, instances: [{ nodes, relations }] } = path;
  const main = mainNodes(path);
  const brief = !main.some(isTitle);
  if (nodes.length === 2) return ["", relations[0] === "~" ? "close in meaning" : "linked directly"];
  if (nodes.length === 3 && shared && nodes[0].type === nodes[2].type) {
    const examples = brief ? `, ${shared > main.length ? "such as" : "namely"} ${namesOf(main)}` : "";
    return ["", `${nodesCounted(shared, nodes[1].type)} in common${examples}`];
  }
  if (!(countsAlike(nodes) && brief && main[0].type === nodes[2].type)) return ["linked through", named(main)];
  const [{ ways }] = main;
  const what = ways ? `${named(main.slice(0, 1))} (${ways.map(whole).join(" and ")})` : named(main);
  return [`both have ${noun(nodes[1].type, 2)} with`, what];
}

/** It tells of the shortest path, and then of those that add most to the score. Each has its `part` of the `total`. */
export function plainReason(paths, total) {
  const shortest = paths.reduce((a, b) => (b.instances[0].nodes.length < a.instances[0].nodes.length ? b : a));
  const told = [...new Set([shortest, ...paths.filter(({ part }) => part >= MIN_PART * total)])].slice(0, PATHS_TOLD);
  const clauses = told.map((path) => {
    const [start, rest] = clause(path);
    const [guess] = guessesOf(path);
    return { start, rest: guess ? `${rest} (by a guessed link of ${percent(guess)} confidence)` : rest };
  });
  // A sentence has room for one title, and clauses with the same start are joined.
  const titles = clauses.filter(({ rest }) => rest.includes("“"));
  const joined = [...Map.groupBy(clauses.filter((each) => titles.indexOf(each) < 1), ({ start }) => start)]
    .map(([start, alike]) => [start, [...new Set(alike.map(({ rest }) => rest))]])
    .flatMap(([start, rests]) => (start ? `${start} ${withCommas(rests)}` : rests));
  return `${sentence(joined.join("; "))}.`;
}
