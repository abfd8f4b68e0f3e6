// The controls that change a condition: its test, and its threshold or its values.

import { call } from "../common/api.js";
import { combobox } from "../common/combobox.js";
import { html, iconButton, select } from "../common/dom.js";
import { nameOf } from "../common/entities.js";
import { isolated } from "../common/wording.js";
import { applyEdit, callEdit } from "./edits.js";

const LISTS = ["is", "is not"];
const OFFERS = 30;

/** `place` tells this condition's controls from the others'. */
export function conditionControls(query, { key, test, tests, values }, place) {
  if (!test) return [];
  const set = (operands, chosen = test) => applyEdit("retest", key, chosen, ...operands);
  const change = ({ target }) => set(values, target.value);
  return [
    select(tests, test, { "aria-label": "Test", "data-place": `${place} test`, change }),
    LISTS.includes(test)
      ? valueList(values, set, valueFinder(query, key), place)
      : box("Threshold", values[0], (text) => set([text]), place),
  ];
}

export function box(label, value, set, place) {
  const change = ({ target }) => target.value.trim() && set(target.value.trim());
  return html("input", { "aria-label": label, "data-place": `${place} value`, value, change });
}

function valueList(values, set, find, place) {
  const chips = values.map((value) => {
    const remove = () => set(values.filter((other) => other !== value));
    const removal = values.length > 1 && iconButton("×", `Remove ${nameOf(value)}`, remove);
    return html("span", { class: "chip" }, isolated(nameOf(value), 40), removal);
  });
  const add = (value) => set([...new Set([...values, value])]);
  const attributes = { "aria-label": "Another value", placeholder: "or…", "data-place": `${place} value` };
  return [chips, combobox(attributes, ({ id }) => add(id), find, add)];
}

/** For a combobox: finds the values or the entities that a field, or the subject of a condition, has. */
export const valueFinder = (query, key) => async (text, signal) => {
  const listing = await callEdit(query, [["values", key, text.trim()]], signal);
  const { rows } = await call("run", { query: listing.query, pageSize: OFFERS }, signal);
  return rows.map(({ cells: [cell] }) =>
    cell.type === "VALUE_TYPE_ENTITY" ? cell.entity : { id: cell.text, name: cell.text },
  );
};
