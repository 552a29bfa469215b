// Calls to the HTTP API.

const NODES_AT_ONCE = 40;
const described = new Map();

/** A query string in which a list repeats its name, and empty values are left out. */
export function queryString(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  return new URLSearchParams(pairs.filter(([, value]) => value)).toString();
}

export const apiAddress = (route, parameters) => `api/${route}?${queryString(parameters)}`;

export async function get(route, parameters = {}, signal = undefined) {
  const response = await fetch(apiAddress(route, parameters), { signal }).catch(() => {
    throw new Error("The server does not answer. Is hinsearch serve still running?");
  });
  if (response.ok) return response.json();
  const refusal = await response.json().catch(() => ({ error: `The server failed with status ${response.status}.` }));
  throw new Error(refusal.error);
}

/** The type, id, name and short description of nodes. Each is asked for once, and many in parts, to keep addresses short. */
export async function describe(keys, signal) {
  const unknown = keys.filter((key) => !described.has(key));
  while (unknown.length) {
    const node = unknown.splice(0, NODES_AT_ONCE);
    (await get("nodes", { node }, signal)).results.forEach((found, place) => described.set(node[place], found));
  }
  return keys.map((key) => described.get(key));
}

/** Returns a function that loads and then shows. Each call cancels the one before, so a slow answer never wins. */
export function latestOnly() {
  let current;
  return async (load, show, fail) => {
    current?.abort();
    const { signal } = (current = new AbortController());
    try {
      const answer = await load(signal);
      if (!signal.aborted) await show(answer);
    } catch (error) {
      if (!signal.aborted) fail(error);
    }
  };
}
