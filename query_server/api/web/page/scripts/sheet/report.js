// Takes in rows that are pasted, and reports that are dropped or opened. The server finds their table.

import { MOST_EXAMPLES } from "../common/address.js";
import { asRows, call } from "../common/api.js";
import { byId, redraw } from "../common/dom.js";
import { noteList } from "../common/wording.js";
import { hasText, splitCells } from "./paste.js";
import { commit, MOST_COLUMNS, placeCells, setTable, sheet, typedTable } from "./sheet.js";

const MOST_BYTES = 3_000_000;
const WORKBOOK = /\.(xls[xmb]?|ods|numbers)$/i;
const notes = byId("report-notes");
const say = (...texts) => redraw(notes, noteList(texts));

/** Cells that cover the sheet from its corner replace all of it. Others go where they were pasted. */
function paste(event) {
  const { clipboardData: clipboard, target } = event;
  const cells = splitCells(clipboard.getData("text/plain"), /<table/i.test(clipboard.getData("text/html")));
  const rows = cells.filter(hasText);
  const inSheet = sheet.contains(target);
  if (rows.flat().length < 2 || !(inSheet || (rows.length > 1 && rows.at(-1).length > 1))) return;
  event.preventDefault();
  const [top, left] = inSheet ? target.dataset.place.split(",").map(Number) : [0, 0];
  const isNarrower = rows.every((row) => row.length < typedTable().examples[0]?.length);
  if (top <= 0 && !left && !isNarrower && (top === 0 || rows.length > 1)) return takeReport(cells, false);
  if (top + rows.length > MOST_EXAMPLES || rows.some((row) => left + row.length > MOST_COLUMNS))
    return say(`Paste a table of more than ${MOST_EXAMPLES} rows into the first cell.`);
  placeCells(rows, top, left);
  commit(false);
}

/** A table that is long, or that had totals, is a whole report even if it was pasted. */
async function takeReport(cells, isFile) {
  notes.ariaBusy = true;
  try {
    const found = await call("report", { rows: asRows(cells) });
    const examples = found.rows.map((row) => row.cells);
    setTable({
      ...found,
      examples,
      whole: isFile || found.notes.length > 0 || examples.length > MOST_EXAMPLES,
    });
    commit(true);
    say(...found.notes);
  } catch (error) {
    const examples = cells.filter(hasText);
    if (examples.every((row) => row.length <= MOST_COLUMNS))
      setTable({ header: [], examples, whole: isFile });
    say(error.message);
  }
  notes.ariaBusy = false;
}

async function takeFile(file) {
  if (WORKBOOK.test(file.name))
    return say("Copy the workbook’s cells and paste them here, or save it as CSV.");
  if (file.size > MOST_BYTES) return say(`The file is past the limit of ${MOST_BYTES / 1e6} MB.`);
  let text;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
  } catch {
    return say(
      "The file is not text in UTF-8. Save it as “CSV UTF-8”, or copy its cells and paste them here.",
    );
  }
  await takeReport(splitCells(text), true);
}

sheet.addEventListener("paste", paste);
byId("question-box").addEventListener("paste", paste);
sheet.addEventListener("input", () => say());
byId("open-report").addEventListener("click", () => byId("report-file").click());
byId("report-file").addEventListener("change", async ({ target }) => {
  await takeFile(target.files[0]);
  target.value = "";
});
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files") || !byId("open-report").checkVisibility()) return;
    event.preventDefault();
    if (type === "drop") takeFile(event.dataTransfer.files[0]);
  });
}
