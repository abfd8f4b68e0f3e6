// The ranked answers, each with its marks.

import { atPlace, bar, byId, html, iconButton, once, redraw } from "../common/dom.js";
import { detailsAmong, entityLink, isolated, plainNames, titled } from "../common/wording.js";

const place = byId("answer-table");

/** `actions` has `select`, `markRight` and, where the ranking allows it, `markWrong`. */
export function drawAnswers({ answers, query, valueTypes }, actions) {
  if (!answers.length)
    return redraw(place, html("p", { class: "quiet" }, "Nothing else in the graph is like this."));
  const titles = query.nodes
    .slice(0, query.columns)
    .map(({ title, variable }, column) => html("span", { class: "line" }, titled(column, title || variable)));
  const head = ["#", ...titles, "Score", "Mark"].map((title) => html("th", { scope: "col" }, title));
  const detail = detailsAmong(answers.flatMap(({ entities }) => entities));
  const drawCell = (entity, column) => {
    // A value comes as an entity whose id is its text.
    const isValue =
      entity.id === entity.name && (valueTypes[column]?.type ?? "VALUE_TYPE_ENTITY") !== "VALUE_TYPE_ENTITY";
    return html(
      "td",
      { class: "entity" },
      isValue ? isolated(entity.name) : entityLink(entity),
      detail(entity),
    );
  };
  const rows = answers.map((answer, position) =>
    drawRow(answer, position, answer.entities.map(drawCell), answers[0].score, actions),
  );
  place.style.setProperty("--columns", query.columns);
  redraw(
    place,
    html("table", {}, html("thead", {}, html("tr", {}, head)), html("tbody", { keydown: moveFocus }, rows)),
  );
}

/** Marks the selected answer, and puts the explanation of its score under it. */
export function showSelection(selected, explanation) {
  place.querySelector(".explanation")?.remove();
  for (const [position, button] of place.querySelectorAll(".rank").entries()) {
    button.ariaPressed = position === selected;
    const row = button.closest("tr");
    if (position === selected)
      row.after(html("tr", { class: "explanation" }, html("td", { colspan: row.cells.length }, explanation)));
  }
}

function drawRow(answer, position, cells, bestScore, { select, markRight, markWrong }) {
  const row = plainNames(answer.entities);
  const mark = (icon, label, action) =>
    iconButton(
      icon,
      `${label}: ${row}`,
      once(() => action(answer)),
      {
        class: `icon ${label.toLowerCase()}`,
        "data-place": `${label} ${position}`,
      },
    );
  const rank = { class: "icon rank", "aria-label": `Explain ${row}`, "data-place": `rank ${position}` };
  const click = (event) => event.target.closest(".marks, .link") || select(position);
  return html(
    "tr",
    { class: "answer", click },
    html("td", {}, html("button", rank, String(position + 1))),
    cells,
    html("td", { class: "score" }, answer.score.toFixed(2), bar(answer.score / bestScore)),
    html("td", { class: "marks" }, mark("✓", "Right", markRight), markWrong && mark("✕", "Wrong", markWrong)),
  );
}

/** The arrow keys move to the same button of the next answer, and its match follows. */
function moveFocus(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const [kind, position] = event.target.dataset.place?.split(" ") ?? [];
  const next = step && atPlace(place, `${kind} ${Number(position) + step}`);
  if (!next) return;
  event.preventDefault();
  next.focus();
  next.closest("tr").querySelector('.rank[aria-pressed="false"]')?.click();
}
