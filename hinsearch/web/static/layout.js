// Place a schema's types so that related ones lie close: stress majorisation on the number of steps between them.

import { stepsFrom } from "./store.js";

const ROUNDS = 100;
const OTHER_TURNS = [1.7, 2.4, 2.9, 4, 5];

function distancesFrom(type) {
  const distances = new Map([[type, 0]]);
  for (const [near, distance] of distances) {
    for (const { to } of stepsFrom(near)) if (!distances.has(to)) distances.set(to, distance + 1);
  }
  return distances;
}

const apart = (a, b) => a.distances.get(b.type) ?? 2;

/** Move a point to where the others, each at its wanted distance, would have it. */
function relax(point, others) {
  let [x, y, total] = [0, 0, 0];
  for (const other of others) {
    const wanted = apart(point, other);
    const stretch = wanted / (Math.hypot(point.x - other.x, point.y - other.y) || 1);
    x += (other.x + stretch * (point.x - other.x)) / wanted ** 2;
    y += (other.y + stretch * (point.y - other.y)) / wanted ** 2;
    total += 1 / wanted ** 2;
  }
  if (total) Object.assign(point, { x: x / total, y: y / total });
}

function toUnit(points, axis) {
  const values = points.map((point) => point[axis]);
  const [least, range] = [Math.min(...values), Math.max(...values) - Math.min(...values)];
  for (const point of points) point[axis] = range > 0.1 ? (point[axis] - least) / range : 0.5;
}

function stress(points) {
  const strain = (a, b) => (a === b ? 0 : (Math.hypot(a.x - b.x, a.y - b.y) / apart(a, b) - 1) ** 2);
  return points.flatMap((a) => points.map((b) => strain(a, b))).reduce((sum, part) => sum + part, 0);
}

/** Start from a circle, on which each type lies `turn` radians after the one before. */
function settled(types, turn) {
  const points = types.map((type, place) =>
    ({ type, x: -Math.cos(turn * place), y: -Math.sin(turn * place), distances: distancesFrom(type) }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const point of points) relax(point, points.filter((other) => other !== point));
  }
  return points;
}

/** Each type's x and y, from 0 to 1. Some starts end in a tangle, so the best of several is taken. */
export function placeTypes(types) {
  const tries = [(2 * Math.PI) / types.length, ...OTHER_TURNS].map((turn) => settled(types, turn));
  const points = tries.reduce((best, other) => (stress(other) < stress(best) - 0.01 ? other : best));
  for (const axis of ["x", "y"]) toUnit(points, axis);
  return new Map(points.map((point) => [point.type, point]));
}
