// Says what a step took away without being asked to, and offers it back.

import { go, same } from "../common/address.js";
import { button, html } from "../common/dom.js";
import { sentence } from "../common/wording.js";
import { isInferred } from "../sheet/examples.js";

/** The table that was shown before. */
let before = null;

export function lossNotes(state, outline) {
  const last = before;
  before = { state, outline };
  return last && [lostQuery(last.state, state), lostConditions(last, before)];
}

function lostQuery(old, state) {
  const hasNewRows = !same([old.header, old.examples], [state.header, state.examples]);
  if (isInferred(old) || !isInferred(state) || !hasNewRows || old.question !== state.question) return null;
  return note(
    "This table comes from the new examples, and not from the query that you had.",
    "Go back to it",
    old,
  );
}

/** A stated condition may explain the examples so well that an inferred one is no longer needed. */
function lostConditions({ state: old, outline: had }, { state, outline }) {
  const added = state.where.filter((text) => !old.where.includes(text));
  if (added.length !== 1 || !same({ ...state, where: state.where.slice(0, -1) }, old)) return null;
  const lost = had.conditions.filter(({ text }) => !outline.conditions.some((each) => each.text === text));
  if (!lost.length) return null;
  const texts = lost.map(({ text }) => `“${text}”`).join(" and ");
  const withBoth = { ...old, edits: [...old.edits, ["where", ...added]] };
  return note(`With your condition, the examples no longer suggest ${texts}.`, "Keep it too", withBoth);
}

const note = (text, action, state) =>
  html(
    "p",
    { class: "note" },
    sentence(text),
    " ",
    button(action, () => go(state), { class: "small" }),
  );
