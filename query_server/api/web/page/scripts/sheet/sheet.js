// The small spreadsheet for a header and examples. It fires "commit" when its rows should be used.

import { MOST_EXAMPLES } from "../common/address.js";
import { combobox } from "../common/combobox.js";
import { atPlace, byId, html, iconButton, redraw } from "../common/dom.js";
import { entityWithId, nameOf } from "../common/entities.js";
import { lookUp } from "../common/lookup.js";
import { columnLetter, counted, letter } from "../common/wording.js";
import { hasText } from "./paste.js";

export const MOST_COLUMNS = 32;
const LEAST_ROWS = 2;
/** The number of the header's row. */
const HEADER = -1;
export const sheet = byId("sheet-cells");
const wholeBox = byId("whole");

let header = [];
/** A cell is what was typed, or the id of the entity that was picked. */
let rows = [];
let width = 2;

export function setTable(table) {
  [header, rows, wholeBox.checked] = [[...table.header], table.examples.map((row) => [...row]), table.whole];
  width = rows.reduce((most, row) => Math.max(most, row.length), header.length) || 2;
  draw();
}

/** Without the rows and the columns that are wholly empty. */
export function typedTable() {
  const columns = usedColumns();
  const trimmed = (row) => columns.map((column) => row[column].trim());
  const examples = rows.filter(hasText).map(trimmed);
  return { header: hasText(header) ? trimmed(header) : [], examples, whole: wholeBox.checked };
}

/** `cells` has one for each column that is in use. */
export function addRow(cells) {
  const used = usedColumns();
  rows = [...rows.filter(hasText), header.map((_, column) => cells[used.indexOf(column)] ?? "")];
  draw();
}

/** Puts a block of cells over those that are there. */
export function placeCells(block, top, left) {
  for (const [offset, cells] of block.entries()) {
    const row = top + offset === HEADER ? header : (rows[top + offset] ??= Array(left).fill(""));
    row.splice(left, cells.length, ...cells);
    width = Math.max(width, row.length);
  }
  draw();
}

/** Shows names for the ids that have become known, except in the cell that is being edited. */
export function showNames() {
  for (const input of sheet.querySelectorAll("[role=combobox]")) {
    const [number, column] = input.dataset.place.split(",");
    if (input.value !== rows[number][column] || input === document.activeElement) continue;
    input.value = nameOf(input.value);
  }
}

export const commit = (withGaps) => sheet.dispatchEvent(new CustomEvent("commit", { detail: { withGaps } }));
export const focusCell = (number, column) => atPlace(sheet, `${number},${column}`)?.focus();

const usedColumns = () =>
  [...header.keys()].filter((column) => header[column].trim() || rows.some((row) => row[column].trim()));

function draw() {
  while (rows.length < LEAST_ROWS || hasText(rows.at(-1))) rows.push([]);
  [header, ...rows] = [header, ...rows].map((row) => Array.from({ length: width }, (_, at) => row[at] ?? ""));
  const widen = () => {
    width += 1;
    draw();
    focusCell(0, width - 1);
  };
  const add = iconButton("+", "Widen the examples", widen, { disabled: width >= MOST_COLUMNS });
  const hidden = rows.length - MOST_EXAMPLES - 1;
  sheet.style.setProperty("--columns", width);
  redraw(
    sheet,
    html("div", { class: "sheet-row head" }, header.map(drawHeading), add),
    rows.slice(0, hidden > 0 ? MOST_EXAMPLES : undefined).map(drawRow),
    hidden > 0 && html("p", { class: "quiet" }, `And ${counted(hidden, "more row")}.`),
  );
  sheet.dispatchEvent(new Event("input"));
}

function drawHeading(title, column) {
  const remove = () => {
    [header, ...rows] = [header, ...rows].map((row) => row.toSpliced(column, 1));
    width -= 1;
    draw();
    commit(false);
  };
  const titleBox = html("input", {
    "aria-label": `Title of column ${columnLetter(column)}`,
    "data-place": `${HEADER},${column}`,
    placeholder: "Title",
    autocomplete: "off",
    value: title,
    input: ({ target }) => (header[column] = target.value),
  });
  const removal =
    width > 1 && iconButton("×", `Remove column ${columnLetter(column)}`, remove, { tabindex: -1 });
  return html("div", { class: "line" }, letter(column), titleBox, removal);
}

function drawRow(row, number) {
  const remove = () => {
    rows.splice(number, 1);
    draw();
    commit(false);
  };
  // Tab goes from cell to cell. From the keyboard, a row is removed by emptying it.
  const removal = iconButton("×", `Remove example ${number + 1}`, remove, { tabindex: -1 });
  return html(
    "div",
    { class: "sheet-row" },
    row.map((_, column) => drawCell(number, column)),
    removal,
  );
}

function drawCell(number, column) {
  const cell = rows[number][column];
  const set = (text) => {
    rows[number][column] = text;
    if (number === rows.length - 1)
      sheet.append(drawRow((rows[number + 1] = Array(width).fill("")), number + 1));
    sheet.dispatchEvent(new Event("input"));
  };
  const attributes = {
    "aria-label": `Example ${number + 1}, column ${columnLetter(column)}`,
    "data-place": `${number},${column}`,
    placeholder: number ? " " : "A name or a value",
    title: entityWithId(cell)?.id,
    value: nameOf(cell),
    input: (event) => set(event.target.value),
  };
  const find = async (text, signal) => (/\p{L}/u.test(text) ? lookUp(text, signal) : []);
  return combobox(attributes, ({ id }) => set(id), find);
}

sheet.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const [number, column] = event.target.dataset.place?.split(",") ?? [];
  if (!step || event.defaultPrevented || event.isComposing) return;
  event.preventDefault();
  focusCell(Number(number) + step, column);
});
wholeBox.addEventListener("change", () => typedTable().examples.length && commit(true));
draw();
