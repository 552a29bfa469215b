// A box in which to look for a node, with suggestions as one types.

import { get, latestOnly } from "./client.js";
import { h, redraw } from "./dom.js";
import { aboutLine, typeTag } from "./parts.js";
import { keyOf, store } from "./store.js";

const SUGGESTIONS = 8;
const MAX_SUGGESTIONS = 200;
// The row after the last suggestion, where there are more.
const MORE = { more: true };
let boxes = 0;

export class SearchBox {
  #latest = latestOnly();
  #list = h("ul", { id: `suggestions-${++boxes}`, role: "listbox", "aria-label": "Suggestions", tabindex: -1, hidden: true });
  #message = h("p", { class: "muted", role: "status" });
  #rows = [];
  #active = -1;
  #movedByHand = false;
  #arrived;
  #onChoose;
  #type;

  /** `onChoose` gets the node. With `type`, only nodes of that type are offered. */
  constructor({ label, placeholder, type, onChoose }) {
    this.#onChoose = onChoose;
    this.#type = type;
    this.input = h("input", {
      type: "text", role: "combobox", "aria-label": label, "aria-controls": this.#list.id, "aria-autocomplete": "list",
      "aria-expanded": "false", placeholder, autocomplete: "off", spellcheck: "false", maxlength: store.limits.characters,
      oninput: () => this.#suggest(), onfocus: () => this.#suggest(), onblur: () => this.#close(),
      onkeydown: (event) => this.#onKey(event),
    });
    // Pressing on the list would take the focus, and close the list before the click.
    this.#list.addEventListener("mousedown", (event) => event.preventDefault());
    this.element = h("div", { class: "search" }, this.input, this.#list, this.#message);
  }

  #suggest(k = SUGGESTIONS) {
    const text = this.input.value.trim();
    if (!text) return this.#close();
    // The rows in view are those of an older text, so Enter must not seem to open one of them.
    this.#movedByHand = false;
    this.#highlight(-1);
    this.#arrived = this.#latest(
      (signal) => get("find", { text, type: this.#type, k: k + 1 }, signal),
      ({ results, notes }) => {
        const rows = results.length > k && k < MAX_SUGGESTIONS ? [...results.slice(0, k), MORE] : results;
        this.#show(rows, notes[0], k > SUGGESTIONS ? this.#rows.length - 1 : 0);
      },
      (error) => this.#show([], error.message));
  }

  #close() {
    this.#latest(() => [], () => {});
    this.#show([]);
  }

  #show(rows, message = "", first = 0) {
    const held = this.#movedByHand && this.#rows[this.#active];
    this.#rows = rows;
    redraw(this.#list, rows.map((row, place) => this.#option(row, place)));
    this.#list.hidden = !rows.length;
    this.#message.textContent = message;
    this.input.setAttribute("aria-expanded", String(rows.length > 0));
    this.#highlight(held ? Math.max(0, rows.findIndex((row) => keyOf(row) === keyOf(held))) : first);
  }

  #option(row, place) {
    const attributes = { id: `${this.#list.id}-${place}`, role: "option", onclick: () => this.#choose(row) };
    if (row === MORE) return h("li", { ...attributes, class: "more" }, "Show more matches");
    return h("li", attributes, h("span", { class: "name", dir: "auto" }, row.name), typeTag(row.type), aboutLine(row));
  }

  #highlight(active) {
    this.#active = active;
    const options = [...this.#list.children];
    options.forEach((option, place) => option.setAttribute("aria-selected", String(place === active)));
    this.input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
    options[active]?.scrollIntoView({ block: "nearest" });
  }

  #choose(row) {
    if (row === MORE) return this.#suggest(5 * (this.#rows.length - 1));
    this.input.value = "";
    this.#close();
    this.#onChoose(row);
  }

  async #onKey(event) {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const count = this.#rows.length;
    if (move) {
      event.preventDefault();
      if (!count) return this.#suggest();
      this.#movedByHand = true;
      this.#highlight(this.#active < 0 ? 0 : (this.#active + move + count) % count);
    } else if (event.key === "Escape" && count) {
      // The first Escape closes the list, and not yet a dialog around it.
      event.preventDefault();
      this.#close();
    } else if (event.key === "Enter" && !event.isComposing) {
      event.preventDefault();
      if (!count) this.#suggest();
      // A quick typist presses Enter before the last suggestions are in.
      if (this.#active < 0) await this.#arrived;
      if (this.#rows[this.#active]) this.#choose(this.#rows[this.#active]);
    }
  }
}
