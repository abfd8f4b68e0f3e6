// The table that the address describes: by a question, by rows, or by a query, and then by edits.

import { same } from "../common/address.js";
import { ApiError, asRows, call } from "../common/api.js";
import { asker, shownState } from "../common/asking.js";
import { byId, html, redraw, rescueFocus } from "../common/dom.js";
import { counted, noteList, sentence } from "../common/wording.js";
import { codeCard } from "../export/code.js";
import { pythonForAsk, pythonForRun } from "../export/python.js";
import { treeList } from "../keywords/trees.js";
import { exampleFixes, hasWords, isInferred, usedExamples } from "../sheet/examples.js";
import { drawChart } from "./chart.js";
import { drawEditor } from "./editor.js";
import { callEdit, runSql } from "./edits.js";
import { drawGrid } from "./grid.js";
import { lossNotes } from "./losses.js";
import { drawPhrases } from "./phrases.js";
import { drawQuestion } from "./question.js";
import { TableRows } from "./rows.js";

const FIRST_PAGE = 1000;
/** Below this confidence, the words may be bare names that ask for no table. */
const DOUBTFUL = 0.3;
const ask = asker({
  place: byId("table-problem"),
  area: byId("table-area"),
  send,
  draw,
  fixes: exampleFixes,
});
const showCode = codeCard(byId("table-code"), runSql);
const drawTrees = treeList(byId("table-trees"));
/** The last table before its edits, so that an edit needs no new inference. */
let unedited = {};

export const describesTable = (state) => !isInferred(state) || hasWords(state) || state.examples.length > 0;

export function showTable(state) {
  const { question: words, header, whole, confirmed, counterExamples, where, query, sql, edits } = state;
  const examples = usedExamples(state);
  if (!isInferred(state)) return ask({ source: query || sql ? { query, sql } : null, edits });
  const source = {
    words,
    header,
    examples,
    whole: whole && examples.length > 0,
    confirmed,
    counterExamples,
    where,
  };
  return ask(hasWords(state) || examples.length ? { source, edits } : null);
}

async function send({ source, edits }, signal) {
  if (!same(source, unedited.source))
    unedited = { source, table: source && (await fetchTable(source, signal)) };
  const { table } = unedited;
  if (table && !table.query) return table;
  // A table is spelt as its examples are. Picked entities go out as ids, but they were picked by name.
  const naming = source?.examples?.length && !source.whole ? [["name"]] : [];
  const outline = await callEdit(table?.query, [...naming, ...edits], signal);
  const isSame = outline.query.json === table?.query.json;
  const result = isSame ? table : await call("run", { query: outline.query, pageSize: FIRST_PAGE }, signal);
  const { trees, treeNotes } = isSame ? table : {};
  return { result, outline, inferred: source?.examples && table, trees, treeNotes };
}

async function fetchTable({ query, sql, ...asked }, signal) {
  if (query || sql)
    return call("run", { query: query ? parseQuery(query) : undefined, sql, pageSize: FIRST_PAGE }, signal);
  const { examples, confirmed, counterExamples } = asked;
  const rows = {
    examples: asRows(examples),
    confirmed: asRows(confirmed),
    counterExamples: asRows(counterExamples),
  };
  const isBare = asked.words && !examples.length && !asked.header.length && !asked.where.length;
  const search = () => isBare && call("search", { text: asked.words }, signal).catch(() => null);
  const withTrees = ({ answers, notes }, lead) => ({ trees: answers, treeNotes: [lead, ...notes] });
  let table;
  try {
    table = await call("ask", { ...asked, ...rows, pageSize: FIRST_PAGE }, signal);
  } catch (error) {
    const found = !error.isPassing && (await search());
    if (!found?.answers?.length) throw error;
    return withTrees(found, `${error.message} Here is what connects these words.`);
  }
  const found = table.confidence < DOUBTFUL && (await search());
  const isNames = found?.answers?.length && !found.leftOut.length && !found.notes.length;
  return isNames ? { ...table, ...withTrees(found, "Or here is what connects these words.") } : table;
}

function parseQuery(text) {
  try {
    return JSON.parse(text);
  } catch {
    throw new ApiError(400, {
      message: "The query in the address is damaged. Was the address copied whole?",
    });
  }
}

function draw(answer, request) {
  for (const id of ["table", "table-query"]) byId(id).hidden = !answer?.result;
  redraw(byId("tree-notes"), noteList(answer?.treeNotes ?? []));
  drawTrees(answer?.trees ?? []);
  if (answer?.result) drawTable(answer, request);
}

function drawTable({ result, outline, inferred }, { source, edits }) {
  const rows = new TableRows(result);
  // An order changes nothing about which rows were meant.
  const isEdited = !inferred || edits.some(([kind]) => kind !== "sort");
  const notes = new Set([...((!isEdited && inferred.notes) || []), ...result.notes, ...outline.notes]);
  byId("table-count").textContent = counted(result.count, "row");
  redraw(byId("table-notes"), lossNotes(shownState(), outline), noteList([...notes]));
  redraw(
    byId("table-words"),
    result.understood.map((line) => html("p", {}, sentence(line))),
  );
  drawPhrases(source?.words ?? "", inferred);
  drawGrid(result, rows, outline, isEdited);
  drawChart(result, outline);
  drawQuestion(isEdited ? null : inferred);
  drawEditor(result, outline);
  const python = result === inferred ? () => pythonForAsk(source) : pythonForRun;
  showCode({ query: result.query }, python, { runnable: outline.sql, typed: !edits.length && source?.sql });
  rescueFocus(byId("table-title"));
}
