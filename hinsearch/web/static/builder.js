// Build or change a path, by clicking through the schema or by typing it.

import { get } from "./client.js";
import { h, redraw } from "./dom.js";
import { button, filtered, openDialog, typeTag } from "./parts.js";
import { drawSchema } from "./schema.js";
import { isGuessed, stepsFrom, store } from "./store.js";
import { forPage, spaced } from "./words.js";

const HELP = "A path says what “related” means. Click where to go next. "
  + "To find peers, go to what they should share, then return the same way.";

const arrow = ({ relation, forward }) => (forward ? `-${relation}->` : `<-${relation}-`);
const spell = (start, steps) => [start, ...steps.flatMap((step) => [arrow(step), step.to])].join(" ");

function label({ relation, forward }) {
  const name = isGuessed(relation) ? `${spaced(relation)} (guessed)` : spaced(relation);
  return forward ? `${name} →` : `← ${name}`;
}

/** The step that undoes one. An undirected relation within a type is its own reverse. */
function reverse(step) {
  const ways = stepsFrom(step.to).filter((back) => back.relation === step.relation);
  return ways.find((back) => back.forward !== step.forward) ?? ways[0];
}

/** The path so far. A click on one of its stops takes it back there. */
function trail(start, steps, onStop) {
  const stop = (type, kept) => button(typeTag(type), () => onStop(steps.slice(0, kept)),
    { class: "plain", title: "Go back to here", "aria-label": `Go back to stop ${kept + 1}, ${spaced(type)}` });
  return h("p", { class: "trail", "aria-live": "polite" },
    stop(start, 0), steps.map((step, place) => [h("span", { class: "muted" }, label(step)), stop(step.to, place + 1)]));
}

/** `given` is the path to start from, if any. `onDone` gets the path's spelling, and the type at which it ends. */
export function openBuilder(start, given, onDone) {
  const clicks = h("div", {});
  const typed = h("input", { required: true, autocomplete: "off", spellcheck: "false", maxlength: store.limits.characters });
  const refusal = h("p", { class: "note failure", role: "alert" });
  const actions = h("span", { class: "row" });

  async function onsubmit(event) {
    event.preventDefault();
    try {
      const { given: path } = await get("choices", { from_type: start, path: typed.value });
      dialog.close();
      onDone(path.path, path.to);
    } catch (error) {
      refusal.textContent = forPage(error.message);
    }
  }

  /** With `towards`, the user has clicked a type to which several relations lead, and must choose one. */
  function show(steps, towards) {
    const at = steps.at(-1)?.to ?? start;
    const offered = steps.length < store.limits.steps ? stepsFrom(at) : [];
    const leadingTo = (type) => offered.filter((step) => step.to === type);
    const onType = (type) => (leadingTo(type).length > 1 ? show(steps, type) : show([...steps, ...leadingTo(type)]));
    const next = (towards ? leadingTo(towards) : offered).map((step) =>
      button([label(step), " ", typeTag(step.to)], () => show([...steps, step])));
    const prompt = towards ? `Which relation to ${spaced(towards)}?` : "Next step";
    const mirrored = [...steps, ...steps.map(reverse).reverse()];
    typed.value = steps.length ? spell(start, steps) : "";
    refusal.textContent = "";
    redraw(clicks,
      drawSchema({ at, taken: steps, offered, onType }),
      trail(start, steps, show),
      h("p", { class: "prompt" }, offered.length ? prompt : "The path can go no further."),
      filtered("Find a relation", next, "row next"));
    redraw(actions,
      button("Undo", () => show(steps.slice(0, -1)), { disabled: !steps.length }),
      button("Return the same way", () => show(mirrored), { disabled: !steps.length || mirrored.length > store.limits.steps }));
    (clicks.querySelector(".next button") ?? typed).focus({ preventScroll: !towards });
  }

  const dialog = openDialog("Build a path", h("div", { class: "body builder" },
    h("p", { class: "muted" }, HELP), clicks,
    h("form", { class: "fields", onsubmit },
      h("label", {}, h("span", {}, "The path, which you can also type"), typed), refusal,
      h("footer", { class: "row" }, actions, h("button", { class: "primary" }, "Use this path")))));
  const steps = (given.steps ?? []).map(({ start: from, end: to, ...step }) => ({ ...step, from, to }));
  show(steps.every((step) => Object.hasOwn(store.relations, step.relation)) ? steps : []);
  // Conditions and the steps * and ~ are only in the spelling.
  typed.value = given.path ?? "";
}
