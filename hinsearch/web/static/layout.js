// Place a schema's types so that related ones lie close: stress majorisation on the number of steps between them.

import { stepsFrom } from "./store.js";

const ROUNDS = 200;

function distancesFrom(type) {
  const distances = new Map([[type, 0]]);
  for (const [near, distance] of distances) {
    for (const { to } of stepsFrom(near)) if (!distances.has(to)) distances.set(to, distance + 1);
  }
  return distances;
}

/** Move a point to where the others, each at its wanted distance, would have it. */
function relax(point, others) {
  let [x, y, total] = [0, 0, 0];
  for (const other of others) {
    const wanted = point.distances.get(other.type) ?? 2;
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

/** Each type's x and y, from 0 to 1. */
export function placeTypes(types) {
  const points = types.map((type, place) => {
    const angle = Math.PI * (1 + (2 * place) / types.length);
    return { type, x: Math.cos(angle), y: Math.sin(angle), distances: distancesFrom(type) };
  });
  for (let round = 0; round < ROUNDS; round++) {
    for (const point of points) relax(point, points.filter((other) => other !== point));
  }
  for (const axis of ["x", "y"]) toUnit(points, axis);
  return new Map(points.map((point) => [point.type, point]));
}
