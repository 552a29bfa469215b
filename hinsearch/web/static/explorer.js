// The view of one query: its heading and examples, its matches, and one or two rankings.

import { NO_CHOICES, change, choicesOf, currentQuery, forSide } from "./address.js";
import { h, redraw } from "./dom.js";
import { exampleRow, heading } from "./heading.js";
import { matchesOf } from "./matches.js";
import { Panel } from "./panel.js";
import { button } from "./parts.js";
import { isAligned } from "./store.js";
import { closeWhy, showWhy } from "./why.js";

export class Explorer {
  #examples = h("div", { class: "row examples" });
  #toggle = button("", () => this.#toggleComparison(), { class: "compare" });
  #rankings = h("div", { class: "rankings" });
  #panels;
  #described;

  constructor(subject) {
    const { content, done } = heading(subject);
    const matches = subject.members.length === 1 && isAligned(subject.type) && matchesOf(subject.members[0]);
    this.subject = subject;
    this.#described = Promise.all([done, matches.done]);
    this.#panels = [new Panel(subject, "")];
    this.#rankings.append(this.#panels[0].element);
    this.element = h("div", { class: "explorer" },
      h("div", { class: "heading" }, content), this.#toggle, matches, this.#examples, this.#rankings);
  }

  /** `examples` holds the nodes of the query's `like` and `unlike`. */
  async update(query, examples) {
    this.#compare(Boolean(query.compare));
    if (!query.why) closeWhy();
    const updates = this.#panels.map((panel) => panel.update(query, examples));
    redraw(this.#examples, exampleRow(examples, this.#panels.map((panel) => panel.target)));
    await Promise.all([...updates, this.#described]);
    this.#panels.forEach((panel, place) => panel.markAgainst(this.#panels[1 - place]?.ranking));
    const explained = this.#panels.find(({ side }) => side === query.side);
    if (query.why && query.why === currentQuery().why && explained) showWhy(this.subject, query.why, explained.ranking);
  }

  #compare(wanted) {
    if (wanted && this.#panels.length === 1) {
      this.#panels.push(new Panel(this.subject, "2"));
      this.#rankings.append(this.#panels[1].element);
    } else if (!wanted && this.#panels.length === 2) {
      this.#panels.pop().element.remove();
    }
    this.#rankings.classList.toggle("pair", wanted);
    this.#toggle.textContent = wanted ? "Stop comparing" : "Compare two rankings";
  }

  /** The second ranking starts as a copy of the first, but with another meaning, so that there is something to see. */
  #toggleComparison() {
    const query = currentQuery();
    const [{ ranking, target }] = this.#panels;
    if (query.compare) return change({ compare: "", ...forSide("2", NO_CHOICES) });
    const path = query.path.length || query.link ? [] : ranking?.paths.at(-1)?.path;
    change({ compare: "1", ...forSide("2", { ...choicesOf(query, ""), to: target, path, measure: "", link: "" }) });
  }
}
