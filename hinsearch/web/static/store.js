// What the page knows of the store. It is read once.

import { get } from "./client.js";

const HUES = [232, 24, 158, 300, 195, 350, 85, 265, 48];

// The measure of a ranking that a model made.
export const LEARNED = "learned";

export const store = {};

export async function loadStore() {
  Object.assign(store, ...(await Promise.all([get("info"), get("overview")])));
}

export const keyOf = (node) => `${node.type}:${node.id}`;

export const hueAt = (place) => HUES[place % HUES.length];

export const hueOf = (type) => hueAt(Math.max(0, Object.keys(store.types).indexOf(type)));

/** The paths of a ranking that have any weight, the heaviest first, and no more than a request may name. */
export function mainPaths(ranking) {
  const paths = (ranking?.paths ?? []).toSorted((a, b) => b.weight - a.weight);
  return paths.filter(({ weight }) => weight > 0).slice(0, store.limits.paths);
}

export const textTypes = () => Object.keys(store.texts);

export const isAligned = (type) => store.alignments.some(({ from, to }) => type === from || type === to);

export const isGuessed = (relation) => store.alignments.some((alignment) => alignment.relation === relation);

/** The moves that leave a type: along each relation, and against those that have a direction. */
export function stepsFrom(type) {
  return Object.entries(store.relations)
    .flatMap(([relation, { from, to, directed }]) => [
      { relation, from, to, forward: true },
      ...(from !== to || directed ? [{ relation, from: to, to: from, forward: false }] : []),
    ])
    .filter((step) => step.from === type);
}
