// A table's columns, conditions and limit, each of which can be changed or dropped.

import { readAddress } from "../common/address.js";
import { byId, html, iconButton, redraw, select } from "../common/dom.js";
import { learnNames } from "../common/lookup.js";
import { columnLetter, sentence, titled } from "../common/wording.js";
import { isInferred } from "../sheet/examples.js";
import { columnForm, conditionForm, topForm } from "./adding.js";
import { box, conditionControls } from "./controls.js";
import { applyEdit, undoEdits } from "./edits.js";

let current;

export async function drawEditor({ columns }, outline) {
  current = outline;
  const state = readAddress();
  const hasEdits = state.edits.some(([kind]) => kind !== "start") || state.query || state.sql;
  byId("edited").hidden = !hasEdits;
  byId("editor-title").textContent = isInferred(state) ? "Understood" : "Query";
  redraw(
    byId("column-list"),
    columns.map(({ title }, at) => drawColumn(title, at, outline.columns[at], columns.length > 1)),
  );
  drawConditions(outline);
  redraw(byId("additions"), conditionForm(outline), columnForm(outline), topForm(columns));
  const named = outline.conditions.filter(({ type }) => type === "VALUE_TYPE_ENTITY");
  if ((await learnNames(named.flatMap(({ values }) => values))) && current === outline)
    drawConditions(outline);
}

function drawColumn(title, position, { form, forms }, canGo) {
  const name = columnLetter(position);
  const change = ({ target }) => applyEdit("form", name, target.value);
  const attributes = { "aria-label": `Show ${title} as`, "data-place": `form ${name}`, change };
  return html(
    "li",
    { class: "chip controls" },
    titled(position, title),
    forms.length > 1 && select(forms, form, attributes),
    canGo && iconButton("×", `Drop the column ${title}`, () => applyEdit("hide", name)),
  );
}

function drawConditions({ query, conditions, limit }) {
  const item = (text, controls, ...removal) =>
    html(
      "li",
      {},
      html("span", { class: "words" }, sentence(text)),
      html("div", { class: "line wrap controls" }, controls),
      iconButton("×", `Drop “${text}”`, () => applyEdit(...removal)),
    );
  const count = box("Number of rows", limit, (text) => applyEdit("top", text), "top");
  redraw(
    byId("condition-list"),
    conditions.map((each, at) => item(each.text, conditionControls(query, each, at), "drop", each.key)),
    limit !== undefined && item("Only the first rows", count, "top"),
  );
}

byId("undo-edits").addEventListener("click", undoEdits);
