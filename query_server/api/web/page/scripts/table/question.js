// How sure the server is of a table, the row that it asks about, and the other tables that may be meant.

import { button, byId, html, once, redraw } from "../common/dom.js";
import { counted, entityLink, isolated, sentence } from "../common/wording.js";
import { judge } from "../sheet/examples.js";
import { runQuery } from "./edits.js";
import { cellKey } from "./rows.js";

/** Rounded down, so that 100% means certain. */
const percent = (probability) => `${Math.floor(probability * 100 + 1e-9)}%`;

/** `result` is null for a table that is no guess. */
export function drawQuestion(result) {
  byId("question").hidden = !result;
  if (!result) return;
  const { confidence, question, alternatives, columns } = result;
  byId("alternatives").hidden = !alternatives.length;
  byId("confidence").textContent = percent(confidence);
  byId("confidence-bar").style.setProperty("--share", confidence);
  byId("question-title").textContent = question ? "Does this row belong?" : "Is this what you mean?";
  redraw(byId("question-row"), question && askAbout(question.cells, columns));
  redraw(byId("alternative-list"), alternatives.map(drawAlternative));
}

function askAbout(cells, columns) {
  const answer = (text, belongs, style) =>
    button(
      text,
      once(() => judge(cells.map(cellKey), belongs)),
      { class: style, "data-place": text },
    );
  const drawCell = ({ text, entity }, column) =>
    html(
      "div",
      {},
      html("span", { class: "detail" }, isolated(columns[column].title)),
      entity ? entityLink(entity, {}, text === entity.id ? entity.name : text) : isolated(text),
    );
  return [
    html("div", { class: "asked" }, cells.map(drawCell)),
    html("div", { class: "line" }, answer("Yes", true, "right"), answer("No", false, "wrong")),
  ];
}

function drawAlternative({ text, probability, count, query }) {
  const content = [
    html("span", {}, sentence(text)),
    html("span", { class: "detail" }, `${percent(probability)} · about ${counted(count, "row")}`),
  ];
  return html(
    "li",
    {},
    button(content, () => runQuery(query), { class: "choice" }),
  );
}
