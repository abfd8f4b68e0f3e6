// The table itself. Only the rows in sight are in the document, so a long one scrolls as well as a short one.

import { readAddress } from "../common/address.js";
import { atPlace, button, byId, classes, html, iconButton, once, redraw } from "../common/dom.js";
import { alike } from "../common/entities.js";
import { problemCard } from "../common/problem.js";
import { columnLetter, counted, entityLink, isolated, shortened, titled } from "../common/wording.js";
import { downloadCsv } from "../export/csv.js";
import { judge } from "../sheet/examples.js";
import { applyEdit } from "./edits.js";
import { cellKey } from "./rows.js";
import { fixWidths } from "./widths.js";

const ROW_HEIGHT = 32;
const SPARE_ROWS = 12;
const scroller = byId("table-rows");
const isNumber = ({ type }) => type === "VALUE_TYPE_NUMBER";
const digits = new Intl.NumberFormat("en", {
  maximumFractionDigits: 2,
  maximumSignificantDigits: 4,
  roundingPriority: "morePrecision",
});
/** `active` is the one row that Tab stops at. */
let grid;

export function drawGrid({ columns }, rows, outline, isEdited) {
  const { examples, confirmed, whole } = readAddress();
  const body = html("tbody", { keydown: moveFocus });
  const given = whole ? [] : [...examples, ...confirmed].filter((row) => row.length === columns.length);
  grid = { columns, rows, canReject: !isEdited && !whole, given, body, active: 0 };
  const headings = columns.map((each, column) => drawHeading(each, column, outline.columns[column].order));
  const head = html("thead", {}, html("tr", {}, headings, html("td", { class: "marks" })));
  const table = html("table", { "aria-rowcount": rows.count + 1 }, head, body);
  const wanted = `${fixWidths(table, columns, rows.loaded, grid.canReject)}ch`;
  // Two columns always leave room for a chart.
  scroller.style.flexBasis = columns.length > 2 ? wanted : `min(${wanted}, 52%)`;
  scroller.style.setProperty("--row-height", `${ROW_HEIGHT}px`);
  const [only] = rows.count === 1 && columns.length === 1 ? rows.loaded[0].cells : [];
  const isOneNumber = Boolean(only) && isNumber(only) && Number.isFinite(only.number);
  byId("table-count").hidden = isOneNumber;
  if (isOneNumber) redraw(scroller, drawNumber(only, columns[0], outline.columns[0]));
  else
    redraw(
      scroller,
      rows.count ? table : html("p", { class: "quiet" }, "No row meets all of the conditions."),
    );
  scroller.scrollTop = 0;
  byId("table-loading").replaceChildren();
  drawBody();
}

/** A year or an id keeps its spelling. */
const drawNumber = ({ text, number }, { title }, { total }) =>
  html(
    "p",
    { class: "one-number" },
    html("output", { title: text }, total ? digits.format(number) : text),
    isolated(title, 200),
  );

function drawHeading(each, column, order) {
  const sort = () => applyEdit("sort", columnLetter(column), order === "rising" ? "falling" : "rising");
  const attributes = { class: "sort", title: `Sort by ${each.title}`, "data-place": `sort ${column}` };
  const direction = { rising: "ascending", falling: "descending" }[order];
  return html(
    "th",
    { scope: "col", class: classes({ number: isNumber(each) }), "aria-sort": direction },
    button(titled(column, each.title), sort, attributes),
  );
}

/** It moves in steps, so that most scrolling draws nothing. */
const firstDrawn = () =>
  Math.max(0, Math.floor(scroller.scrollTop / ROW_HEIGHT / SPARE_ROWS) - 1) * SPARE_ROWS;

function drawBody() {
  const { rows, body } = grid;
  const first = (grid.first = firstDrawn());
  const wanted = Math.min(rows.count, first + Math.ceil(innerHeight / ROW_HEIGHT) + 3 * SPARE_ROWS);
  const shown = rows.loaded.slice(first, wanted);
  if (grid.active < first || grid.active >= wanted) grid.active = Math.floor(scroller.scrollTop / ROW_HEIGHT);
  const drawn = shown.map((row, offset) => drawRow(row, first + offset));
  redraw(body, spacer(first), drawn, spacer(rows.count - first - shown.length));
  if (wanted > rows.loaded.length && !rows.isWhole && !byId("table-loading").hasChildNodes())
    withRows(wanted, drawBody);
}

function spacer(rowCount) {
  const element = html("tr", { class: "spacer", "aria-hidden": "true" });
  element.style.height = `${rowCount * ROW_HEIGHT}px`;
  return rowCount > 0 && element;
}

function drawRow({ cells }, position) {
  const control = (name) => ({
    "data-place": `${name} ${position}`,
    tabindex: position === grid.active ? 0 : -1,
  });
  const drawCell = (cell, column) =>
    html(
      "td",
      { class: classes({ number: isNumber(grid.columns[column]) }), title: shortened(cell.text, 500) },
      cell.entity ? entityLink(cell.entity, control(column), cell.text) : isolated(cell.text, 200),
      grid.rows.hasNamesake(cell) &&
        html("span", { class: "detail" }, isolated(cell.entity.description || cell.entity.id)),
    );
  const means = (text, column) =>
    ["", "?", cells[column].entity?.id].includes(text) || alike(text, cells[column].text);
  const isGiven = grid.given.some((row) => row.every(means));
  const label = `Does not belong: ${cells.map(({ text }) => shortened(text)).join(", ")}`;
  const reject = once(() => judge(cells.map(cellKey), false));
  const mark =
    !isGiven && grid.canReject && iconButton("✕", label, reject, { ...control("not"), class: "icon wrong" });
  const attributes = { "aria-rowindex": position + 2, class: classes({ given: isGiven }) };
  return html("tr", attributes, cells.map(drawCell), html("td", { class: "marks" }, mark));
}

/** Fetches the table's first `count` rows, and then acts. */
async function withRows(count, action) {
  const [own, status] = [grid, byId("table-loading")];
  if (!own.rows.isWhole) redraw(status, html("p", { class: "quiet" }, `Fetching ${counted(count, "row")}…`));
  const failure = await own.rows.load(count).then(
    () => null,
    (error) => error,
  );
  if (grid !== own) return;
  redraw(status, failure && problemCard(failure, [], () => withRows(count, action)));
  if (!failure) action();
}

/** The arrow keys move to the same control of the next row that has it. */
function moveFocus(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const [name, position] = event.target.dataset.place.split(" ");
  const ahead = Array.from({ length: SPARE_ROWS }, (_, distance) => Number(position) + step * (distance + 1));
  const next = ahead.find((each) => atPlace(scroller, `${name} ${each}`));
  if (next === undefined) return;
  event.preventDefault();
  grid.active = next;
  atPlace(scroller, `${name} ${next}`).focus();
  drawBody();
}

function download() {
  const value = (cell) =>
    isNumber(cell) && /^-\d+(\.\d+)?$/.test(cell.text) ? { number: cell.text } : cell.text;
  const header = grid.columns.map(({ title }) => title);
  downloadCsv("table.csv", [header, ...grid.rows.loaded.map(({ cells }) => cells.map(value))]);
}

scroller.addEventListener("scroll", () => grid.first === firstDrawn() || drawBody());
byId("table-download").addEventListener("click", () => withRows(grid.rows.count, download));
