// The forms that add a condition, a column or a limit to a table.

import { combobox } from "../common/combobox.js";
import { button, html, onSubmit, redraw, select } from "../common/dom.js";
import { columnLetter } from "../common/wording.js";
import { valueFinder } from "./controls.js";
import { applyEdit } from "./edits.js";

const FORMULA = { group: "Computed", name: "a formula…" };

export const conditionForm = ({ query, fields }) =>
  fieldForm("Add a condition", fields, ({ key, tests }) => {
    let value = "";
    const input = ({ target }) => (value = target.value.trim());
    const attributes = { "aria-label": "Value", placeholder: "value", required: true, input };
    const picker = combobox(attributes, ({ id }) => (value = id), valueFinder(query, key));
    const change = () => (picker.hidden = picker.firstChild.disabled = menu.value.endsWith("empty"));
    const menu = select(tests, tests[0], { "aria-label": "Test", change });
    return [[menu, picker], () => ["test", key, menu.value, ...(picker.hidden ? [] : [value])]];
  });

export const columnForm = ({ fields }) =>
  fieldForm("Add a column", [FORMULA, ...fields.filter(({ addable }) => addable)], ({ key }) => {
    if (key) return [[], () => ["show", key]];
    const formula = html("input", {
      "aria-label": "Formula",
      placeholder: "B * 2",
      required: true,
      class: "wide",
    });
    return [formula, () => ["compute", formula.value.trim()]];
  });

export function topForm(columns) {
  const numbers = columns.findLastIndex(({ type }) => type === "VALUE_TYPE_NUMBER");
  const end = select({ falling: "highest", rising: "lowest" }, "falling", { "aria-label": "End" });
  const count = html("input", {
    "aria-label": "How many",
    type: "number",
    min: 1,
    value: 10,
    required: true,
  });
  const titles = Object.fromEntries(columns.map(({ title }, at) => [columnLetter(at), title]));
  const column = select(titles, columnLetter(Math.max(0, numbers)), { "aria-label": "By column" });
  const open = () => {
    redraw(rest, count, end, "by", column, html("button", { class: "primary" }, "Keep"));
    count.select();
  };
  const [form, rest] = addingForm(button("Keep the top…", open, { "data-place": "top" }), () => [
    "top",
    count.value,
    column.value,
    end.value,
  ]);
  return form;
}

/** `controlsFor(field)` gives the controls that follow the menu, and a function that reads their edit. */
function fieldForm(prompt, fields, controlsFor) {
  const option = (field) => html("option", { value: fields.indexOf(field) }, field.name);
  const groups = [...Map.groupBy(fields, ({ group }) => group)].map(([label, own]) =>
    html("optgroup", { label }, own.map(option)),
  );
  let controls, read;
  // A menu changes at every arrow key, so picking does not yet add.
  const change = ({ target }) => {
    if (!target.value) return redraw(rest);
    [controls, read] = controlsFor(fields[target.value]);
    redraw(rest, controls, html("button", { class: "primary" }, "Add"));
  };
  const attributes = { "aria-label": prompt, "data-place": prompt, change };
  const menu = html("select", attributes, html("option", { value: "" }, `${prompt}…`), groups);
  const [form, rest] = addingForm(menu, () => read());
  return form;
}

/** Returns the form, and the place for its further controls. Only the first is there again after the edit. */
function addingForm(first, readEdit) {
  const rest = html("div", { class: "contents" });
  const form = html("form", { class: "line wrap controls" }, first, rest);
  onSubmit(form, () => {
    first.focus();
    applyEdit(...readEdit());
  });
  return [form, rest];
}
