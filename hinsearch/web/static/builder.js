// Build a path by clicking through the schema.

import { h, redraw } from "./dom.js";
import { button, openDialog, typeTag } from "./parts.js";
import { drawSchema } from "./schema.js";
import { stepsFrom, store } from "./store.js";
import { spaced } from "./words.js";

const HELP = "A path says what “related” means. Click where to go next. "
  + "To find peers, go to what they should share, then return the same way.";

const arrow = ({ relation, forward }) => (forward ? `-${relation}->` : `<-${relation}-`);
const spell = (start, steps) => [start, ...steps.flatMap((step) => [arrow(step), step.to])].join(" ");
const label = ({ relation, forward }) => (forward ? `${spaced(relation)} →` : `← ${spaced(relation)}`);

/** The step that undoes one. An undirected relation within a type is its own reverse. */
function reverse(step) {
  const ways = stepsFrom(step.to).filter((back) => back.relation === step.relation);
  return ways.find((back) => back.forward !== step.forward) ?? ways[0];
}

function trail(start, steps) {
  return h("p", { class: "trail", "aria-live": "polite" },
    typeTag(start), steps.map((step) => [h("span", { class: "muted" }, label(step)), typeTag(step.to)]));
}

/** `onDone` gets the path's spelling, and the type at which it ends. */
export function openBuilder(start, onDone) {
  const body = h("div", { class: "body builder" });
  const dialog = openDialog("Build a path", body);

  function show(steps) {
    const at = steps.at(-1)?.to ?? start;
    const offered = steps.length < store.limits.steps ? stepsFrom(at) : [];
    const onStep = (step) => show([...steps, step]);
    const mirrored = [...steps, ...steps.map(reverse).reverse()];
    const canReturn = steps.length > 0 && mirrored.length <= store.limits.steps;
    const finish = () => {
      dialog.close();
      onDone(spell(start, steps), at);
    };
    redraw(body,
      h("p", { class: "muted" }, HELP),
      drawSchema({ at, taken: steps, offered, onStep }),
      trail(start, steps),
      h("div", { class: "row next" },
        h("span", { class: "muted" }, offered.length ? "Next step" : "The path can go no further."),
        offered.map((step) => button([label(step), " ", typeTag(step.to)], () => onStep(step)))),
      h("footer", { class: "row" },
        button("Undo", () => show(steps.slice(0, -1)), { disabled: !steps.length }),
        button("Return the same way", () => show(mirrored), { disabled: !canReturn }),
        button("Use this path", finish, { class: "primary", disabled: !steps.length })));
    body.querySelector(".next button, .primary").focus({ preventScroll: true });
  }
  show([]);
}
