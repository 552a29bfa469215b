// The choices behind one ranking. The server says which of them work, and only those are offered.

import { NO_CHOICES } from "./address.js";
import { openBuilder } from "./builder.js";
import { h, redraw } from "./dom.js";
import { button, switcher } from "./parts.js";
import { store } from "./store.js";
import { MEASURES, meaningOf, measureName, noun, sentence } from "./words.js";

const NOTHING_OFFERED = { types: [], paths: [], links: [], linked: [], measures: [] };
const LEAVE_OUT = ["Leave out those already linked", "Leave out those close to them"];
const narrow = matchMedia("(max-width: 900px)");

/** A menu. A choice that came with the address is listed even if it is not on offer, under the name `other`. */
function menu(label, options, chosen, other, onChoose) {
  const all = options.some(([value]) => value === chosen) ? options : [...options, [chosen, other]];
  const attributes = { "aria-label": label, "data-focus": label, onchange: (event) => onChoose(event.target.value) };
  return h("label", {}, h("span", {}, label),
    h("select", attributes, all.map(([value, text]) => h("option", { value, selected: value === chosen }, text))));
}

/** A node that is not in the store has only the links that it was given, and its words. */
function canStart({ type, members, linked, text }, { steps: [first] }) {
  const ends = [...linked.map((node) => node.type), ...((text && store.texts[type]) || [])];
  return members.length > 0 || (first.relation === "~" ? Boolean(text) : ends.includes(first.end));
}

export class Controls {
  #menus = h("fieldset", {}, h("div", { class: "placeholder" }));
  // The filter's box is never drawn anew, so that typing in it is not disturbed.
  #where = h("input", { "aria-label": "Only where", autocomplete: "off", spellcheck: "false" });
  #help = h("small", { class: "muted" });
  #filter;
  #applied;
  #choose;

  /** `choose` gets the choices that change. */
  constructor(choose) {
    this.#choose = choose;
    const onsubmit = (event) => {
      event.preventDefault();
      this.#applied = this.#where.value.trim();
      choose({ where: this.#applied });
    };
    this.#filter = h("form", { class: "filter", onsubmit },
      h("span", {}, "Only where"), h("div", {}, this.#where, h("button", {}, "Apply")), this.#help);
    // On a narrow screen the results come first, and the choices are a tap away.
    this.element = h("details", { class: "card controls", open: !narrow.matches },
      h("summary", {}, "Change the question"), h("div", { class: "fields" }, this.#menus, this.#filter));
  }

  disable() {
    this.#menus.disabled = true;
  }

  showFilter(where) {
    const text = where.join(", ");
    if (text !== this.#applied) this.#where.value = this.#applied = text;
  }

  show(view, offered) {
    const { attributes } = store.types[view.target];
    this.#where.placeholder = attributes.length ? `${attributes[0]} = …` : "name ~ …";
    this.#help.textContent = `Compare ${["name", ...attributes].join(", ")} with = != < > or ~ (contains).`;
    this.#menus.disabled = false;
    offered ??= NOTHING_OFFERED;
    redraw(this.#menus,
      this.#question(view, offered),
      view.own.link ? this.#linkMenu(view, offered) : this.#similarityMenus(view, offered));
  }

  /** A filter and what is left out belong to one type of result. */
  #chooseWithType(view, to, choices) {
    this.#choose({ ...(to !== view.target && NO_CHOICES), ...choices, to });
  }

  #question(view, { links }) {
    const { link } = view.own;
    const first = links.find(({ to }) => to === view.target) ?? links[0];
    const recommend = () => this.#chooseWithType(view, first.to, { link: first.path, path: [], measure: "", exclude_path: [] });
    return first && switcher("Question", [
      ["Find similar", !link, () => this.#choose({ link: "" })],
      ["Recommend", Boolean(link), () => link || recommend()],
    ]);
  }

  #linkMenu(view, { links }) {
    const onChoose = (link) => this.#chooseWithType(view, links.find(({ path }) => path === link).to, { link });
    const options = links.map(({ path, kind }) => [path, sentence(kind)]);
    return h("div", {}, menu("Recommend new", options, view.own.link, view.own.link, onChoose),
      h("small", { class: "muted" }, "Links that are likely, but that the network does not have yet."));
  }

  #similarityMenus(view, offered) {
    const { subject, own, target, examples } = view;
    const guided = [...examples.like, ...examples.unlike].some((node) => node.type === target);
    const current = own.path.length === 1 && offered.given;
    const chosen = current ? current.path : own.path.join(" + ");
    const paths = [["", "Automatic mix"], ...offered.paths.filter((path) => canStart(subject, path)).map((path) => [path.path, meaningOf(path)])];
    const measuresFor = (path) => {
      if (!path) return offered.measures.filter((name) => !(guided && store.walks.includes(name)));
      return [current, ...offered.paths].find((each) => each?.path === path)?.measures ?? [];
    };
    const usePath = (path, to = target) => this.#chooseWithType(view, to, {
      path,
      measure: measuresFor(path).includes(own.measure) ? own.measure : "",
      // Leaving out all that the path itself reaches would leave nothing.
      exclude_path: to === target ? own.exclude_path.filter((other) => other !== path) : [],
    });
    const types = offered.types.map((type) => [type, sentence(noun(type, 2))]);
    const measures = [["", "Automatic"], ...measuresFor(chosen).map((name) => [name, measureName(name)])];
    const unusable = offered.linked.findIndex((path) => !canStart(subject, path) || path.path === chosen);
    const build = () => openBuilder(subject.type, current || {}, usePath);
    return [
      menu("Results of type", types, target, sentence(noun(target, 2)), (to) => this.#chooseWithType(view, to, {})),
      h("div", {}, menu("Related by", paths, chosen, current ? meaningOf(current) : `Your path: ${chosen}`, usePath),
        button(current ? "Change this path…" : "Build a path…", build, { class: "plain", "data-focus": "build" })),
      h("div", {}, menu("Measure", measures, own.measure, measureName(own.measure), (measure) => this.#choose({ measure })),
        h("small", { class: "muted" }, MEASURES[own.measure]?.[1])),
      this.#leaveOut(view, offered.linked.slice(0, unusable < 0 ? undefined : unusable)),
    ];
  }

  #leaveOut({ own: { exclude_path: chosen }, subject, target, learned }, linked) {
    // A learned ranking of another type never lists what the query is linked to directly.
    const isAlways = ({ steps }) => learned && subject.type !== target && steps.length === 1;
    const others = chosen.filter((path) => !linked.some((each) => each.path === path));
    const box = (path, label, help, disabled = false) => {
      const checked = disabled || chosen.includes(path);
      const onchange = () =>
        this.#choose({ exclude_path: checked ? chosen.filter((other) => other !== path) : [...chosen, path] });
      return h("div", { class: "wide" },
        h("label", { class: "tick" }, h("input", { type: "checkbox", checked, disabled, onchange, "data-focus": path }), label),
        h("small", { class: "muted" }, help));
    };
    return [
      linked.map((each, place) => box(each.path, LEAVE_OUT[place], meaningOf(each), isAlways(each))),
      others.map((path) => box(path, `Leave out those along ${path}`)),
    ];
  }
}
