// Names and numbers, as a reader wants them.

import { store } from "./store.js";

export const spaced = (name) => name.replaceAll("_", " ");

export const whole = (number) => Math.round(number).toLocaleString("en");

/** Only nothing is 0%, and only everything is 100%. */
export function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  if (share >= 0.995 && share < 1 - 1e-9) return `${Math.floor(1000 * share) / 10}%`;
  return `${Math.round(100 * share)}%`;
}

export const counted = (number, noun) => `${whole(number)} ${noun}${Math.round(number) === 1 ? "" : "s"}`;

/** What to call one node of a type, or several. */
export const noun = (type, count = 1) => store.nouns[type][count === 1 ? 0 : 1];

export const nodesCounted = (count, type) => `${whole(count)} ${noun(type, count)}`;

export const listed = (names) => new Intl.ListFormat("en-GB").format(names);

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** A score, with enough decimals to show three digits of the best one that it stands beside. */
export function score(value, best = value) {
  if (best >= 1000 || (best > 1 && Number.isInteger(best) && Number.isInteger(value))) return whole(value);
  const decimals = best > 0 ? Math.max(3, 2 - Math.floor(Math.log10(best))) : 3;
  return decimals > 6 ? value.toExponential(2) : value.toFixed(decimals);
}

/** A path's meaning. The relations that close it are left out where the types alone tell every step. */
export function meaningOf({ meaning }) {
  const moves = Object.values(store.relations).flatMap(({ from, to }) => [`${from}>${to}`, `${to}>${from}`]);
  return sentence(new Set(moves).size < moves.length ? meaning : meaning.replace(/ \([^()]*\)$/, ""));
}

/** A message without its closing advice on options and commands, which the page does not have. */
export const forPage = (message) => message.replace(/(?<=\.) [^.]*(?: --[a-z]|`[a-z_]+=|`hinsearch )[^.]*\.$/, "");

export const MEASURES = {
  pathsim: ["PathSim", "Peers: the same connections, and about as many of them."],
  hetesim: ["HeteSim", "The same mix of connections, however many there are."],
  tfidf: ["TF-IDF", "The same connections, where rare ones count for more."],
  pcrw: ["Random walk", "The chance that a walk along the path ends there. Favours prominent nodes."],
  simrank: ["SimRank", "Alike if their neighbours are alike, to any depth."],
  ppr: ["Personalised PageRank", "Where a walk that keeps returning spends its time."],
  learned: ["a learned mix"],
  count: ["Count", "The plain number of connections."],
};

export const measureName = (measure) => MEASURES[measure]?.[0] ?? measure;
