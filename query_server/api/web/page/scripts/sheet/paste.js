// Splits pasted or dropped text into cells: from a spreadsheet, a CSV file, or the command's "a | b".

import { splitRow } from "../common/address.js";

/** Rows may differ in length, and empty ones stay, since they set a title apart. */
export function splitCells(pasted, fromSpreadsheet = false) {
  const text = pasted.replace(/\r\n?/g, "\n").replace(/^\n+|\n+$/g, "");
  const rows = fromSpreadsheet || text.includes("\t") ? split(text, "\t") : splitPlain(text);
  return rows.map((row) => row.map((cell) => cell.trim()));
}

export const hasText = (row) => row.some((cell) => cell.trim());

/** A separator must part most lines, at best alike. In a single line, a comma is more likely part of a name. */
function splitPlain(text) {
  const lines = text.split("\n");
  const readings = [lines.map(splitRow), ...(lines.length > 1 ? [split(text, ";"), split(text, ",")] : [])];
  const widths = (rows) => rows.filter(hasText).map((row) => row.length);
  const isEven = (rows) => widths(rows).every((width, _, all) => width > 1 && width === all[0]);
  const partsMost = (rows) => 2 * widths(rows).filter((width) => width > 1).length > widths(rows).length;
  const hasBars = readings[0].some((row) => row.length > 1);
  return (
    readings.find(isEven) ?? readings.find(partsMost) ?? (hasBars ? readings[0] : lines.map((line) => [line]))
  );
}

/** As in CSV: a cell in double quotes may hold the separator, line breaks and doubled quotes. */
function split(text, separator) {
  const cell = new RegExp(`(?:"((?:[^"]|"")*)"|([^${separator}\\n]*))([${separator}\\n])`, "gy");
  const rows = [[]];
  for (const [, quoted, plain, end] of `${text}\n`.matchAll(cell)) {
    rows.at(-1).push(plain ?? quoted.replaceAll('""', '"'));
    if (end === "\n") rows.push([]);
  }
  return rows;
}
