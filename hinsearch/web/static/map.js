// A map of the query and its results, in which near means alike.

import { get } from "./client.js";
import { h, onWidth, setPixels } from "./dom.js";
import { loaded, loading, nodeLink } from "./parts.js";
import { hueAt, keyOf, mainPaths, store } from "./store.js";

const MARGIN = 24;
const DOT = 24;
const ROUNDS = 60;
// A query that is no node of the map stands among this many of its best results.
const BEST = 3;

/** Move dots that cover each other apart, within the sheet. */
function spread(dots, width, height) {
  const clamp = (value, size) => Math.min(Math.max(value, DOT / 2), size - DOT / 2);
  for (let round = 0; round < ROUNDS; round++) {
    dots.forEach((a, place) => dots.slice(0, place).forEach((b) => {
      const angle = a.x === b.x && a.y === b.y ? place : Math.atan2(a.y - b.y, a.x - b.x);
      const push = Math.max(0, DOT + 2 - Math.hypot(a.x - b.x, a.y - b.y)) / 2;
      for (const [dot, sign] of [[a, 1], [b, -1]]) {
        dot.x = clamp(dot.x + sign * push * Math.cos(angle), width);
        dot.y = clamp(dot.y + sign * push * Math.sin(angle), height);
      }
    }));
  }
}

const overlap = (a, b) =>
  a.left < b.left + b.width && b.left < a.left + a.width && a.top < b.top + b.height && b.top < a.top + a.height;

/** Put each name beside its dot, best first. One that finds no room is only in the list below. */
function placeNames(dots, room, depth) {
  const taken = dots.map(({ x, y }) => ({ left: x - DOT / 2, top: y - DOT / 2, width: DOT, height: DOT }));
  for (const { x, y, name } of dots) {
    name.hidden = false;
    const { offsetWidth: width, offsetHeight: height } = name;
    const gap = DOT / 2 + 2;
    const corners = [[gap, -height / 2], [-gap - width, -height / 2], [-width / 2, -gap - height], [-width / 2, gap]];
    const free = corners.map(([dx, dy]) => ({ left: x + dx, top: y + dy, width, height })).find((box) =>
      box.left >= 0 && box.top >= 0 && box.left + width <= room && box.top + height <= depth
        && !taken.some((other) => overlap(box, other)));
    name.hidden = !free;
    if (!free) continue;
    taken.push(free);
    setPixels(name, { left: free.left, top: free.top });
  }
}

const badge = ({ rank, group }) =>
  h("span", { class: rank ? "dot" : "dot query", "--hue": hueAt((group ?? 1) - 1) }, rank ?? "★");

function sheet(points) {
  const dots = points.map((point) => {
    const dot = point.id ? nodeLink(point, { tabindex: -1 }) : h("span", {});
    dot.replaceChildren(badge(point));
    return { point, dot, name: h("span", { class: "label", dir: "auto" }, point.name) };
  });
  // The list of groups below has the same nodes, for the keyboard and for screen readers.
  const element = h("div", { class: "map", "aria-hidden": "true" }, dots.map(({ dot, name }) => [dot, name]));
  return onWidth(element, (width) => {
    const height = element.clientHeight;
    const extent = Math.max(...points.map(({ y }) => y));
    for (const each of dots) {
      // The longer side of the map, which is x, lies along the longer side of the sheet.
      const shares = [each.point.x, extent ? each.point.y / extent : 0.5];
      const [x, y] = width > height ? shares : shares.reverse();
      Object.assign(each, { x: MARGIN + x * (width - 2 * MARGIN), y: MARGIN + y * (height - 2 * MARGIN) });
    }
    spread(dots, width, height);
    for (const { dot, x, y } of dots) setPixels(dot, { left: x - DOT / 2, top: y - DOT / 2 });
    placeNames(dots, width, height);
  });
}

function groupList(points) {
  const groups = [...Map.groupBy(points.filter(({ group }) => group), ({ group }) => group)].sort(([a], [b]) => a - b);
  return h("div", { class: "groups" }, groups.map(([group, members]) => h("div", {},
    h("h3", {}, `Group ${group}`, members[0].traits && h("span", { class: "muted" }, ` · ${members[0].traits}`)),
    h("ul", {}, members.map((point) => h("li", {}, badge(point), nodeLink(point)))))));
}

export function mapOf(ranking, { subject, own, target, asked }) {
  const members = subject.type === target ? subject.members : [];
  const nodes = [...members, ...ranking.results].slice(0, store.limits.mapped);
  // Paths that the user chose also compare the results with each other. Otherwise the default meaning does.
  const steered = own.path.length || asked.like?.length || asked.unlike?.length;
  const used = steered && subject.type === target ? mainPaths(ranking) : [];
  const meaning = { path: used.map(({ path }) => path), weight: used.map(({ weight }) => weight) };
  const measure = subject.type === target && !store.walks.includes(own.measure) && own.measure;
  return loaded("This map cannot be drawn", loading("Comparing the results with each other…", 8), async () => {
    const answer = await get("map", { node: nodes.map(keyOf), ...meaning, measure });
    const points = answer.results.map((point, place) => ({ ...nodes[place], ...point }));
    const best = points.slice(0, BEST);
    const mean = (axis) => best.reduce((sum, point) => sum + point[axis], 0) / best.length;
    const outsider = members.length ? [] : [{ name: subject.title, x: mean("x"), y: mean("y") }];
    return [
      sheet([...outsider, ...points]),
      h("p", { class: "muted" }, "Near means alike. Numbers are ranks, and ★ is the query",
        outsider.length ? ", placed among its best results." : "."),
      groupList(points),
    ];
  });
}
