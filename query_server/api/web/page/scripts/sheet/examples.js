// The question, the examples and the feedback on them, which the table and the ranked view share.

import { change, DEFAULT_K, go, NO_FEEDBACK, NO_QUERY, readAddress, same } from "../common/address.js";
import { shownState } from "../common/asking.js";
import { button, byId, html, iconButton, onSubmit, redraw } from "../common/dom.js";
import { alike, nameOf } from "../common/entities.js";
import { learnNames } from "../common/lookup.js";
import { nameFixes } from "../common/problem.js";
import { rowText, sentence } from "../common/wording.js";
import { mended } from "../keywords/mending.js";
import { addRow, setTable, sheet, showNames, typedTable } from "./sheet.js";
import { questionBox } from "./words.js";

const whereBox = byId("where");
/** The last state of a view with a sheet. While its question and rows stay, so does what is being typed. */
let shown = readAddress("#");
/** The stated condition that is in the box to be changed. */
let reopened = null;
/** The names that the server gave to cells, such as "Yahoo!" to "yahoo inc". */
export const readAs = new Map();

const tableOf = ({ header, examples, whole }) => ({ header, examples, whole });
export const hasWords = ({ question, header }) => Boolean(question || header.length);
/** Whether the table comes from the question and the examples, and not from a query. */
export const isInferred = ({ query, sql, edits }) => !query && !sql && edits[0]?.[0] !== "start";

/** The rows that a view can use. Among words, a gap is a cell that the user does not know. */
export function usedExamples(state) {
  if (state.view === "table" && state.whole) return state.examples;
  if (state.view === "table" && hasWords(state))
    return state.examples.map((row) => row.map((each) => each || "?"));
  return state.examples.filter((row) => row.every(Boolean));
}

export async function showExamples(state) {
  const isNew = !same(tableOf(state), tableOf(shown));
  if (state.question !== shown.question) questionBox.value = state.question;
  shown = state;
  if (isNew) setTable(state);
  showWhetherUsed();
  drawFeedback(state);
  const cells = [isNew && !state.whole ? state.examples : [], state.confirmed, state.counterExamples];
  if (!(await learnNames(cells.flat(2)))) return;
  showNames();
  drawFeedback(shown);
}

/**
 * The sheet's last state, with what has been typed since. A new row with a gap waits in the sheet, unless
 * `withGaps`. Feedback and edits carry over while the question or one of the examples stays.
 */
export function withTypedExamples(withGaps = false) {
  const state = { ...shown, open: "" };
  const typed = { ...typedTable(), question: questionBox.value.trim() };
  const isTaken = (row) => withGaps || row.every(Boolean) || state.examples.some((old) => same(old, row));
  if (!typed.whole) typed.examples = typed.examples.filter(isTaken);
  shown = { ...shown, ...typed };
  if (same(tableOf(typed), tableOf(state)) && typed.question === state.question) return state;
  const dropped = goesOn(state, typed) ? !isInferred(state) && { ...NO_QUERY, edits: [] } : NO_FEEDBACK;
  return { ...state, ...typed, ...dropped, k: DEFAULT_K };
}

function goesOn(old, typed) {
  if (old.question && typed.question) return old.question === typed.question;
  const name = (cell) => readAs.get(cell) ?? nameOf(cell);
  const isKept = (row) => (before) =>
    before.length === row.length && before.every((cell, at) => alike(name(cell), name(row[at])));
  const hasHeader = typed.header.length > 0 && same(old.header, typed.header);
  return hasHeader || (!typed.whole && typed.examples.some((row) => old.examples.some(isKept(row))));
}

export function addExample(cells) {
  if (!typedTable().examples.some((row) => same(row, cells))) addRow(cells);
  go(withTypedExamples());
}

/** Records that a row belongs, or that it does not. */
export function judge(cells, belongs) {
  const state = readAddress();
  const list = (rows, adds) => [...rows.filter((row) => !same(row, cells)), ...(adds ? [cells] : [])];
  change({
    confirmed: list(state.confirmed, belongs),
    counterExamples: list(state.counterExamples, !belongs),
  });
}

/** Buttons that mend a name, wherever it was typed. `found` is an error, or a name with its candidates. */
export function exampleFixes(found) {
  const state = readAddress();
  if (same(withName(state, found.text, "\n"), state)) return [];
  return nameFixes(found, (wrong, right) => go(withName(readAddress(), wrong, right)));
}

function withName(state, wrong, right) {
  if (!wrong) return state;
  const inRows = (rows) => rows.map((row) => row.map((cell) => (cell === wrong ? right : cell)));
  const inWords = (text) => mended(text, wrong, nameOf(right));
  const escaped = (text) => text.replaceAll("'", "''");
  const inSql = (text) =>
    text.includes(`'${escaped(wrong)}'`)
      ? text.replaceAll(`'${escaped(wrong)}'`, () => `'${escaped(right)}'`)
      : mended(text, wrong, /^\w+$/.test(right) ? right : `"${right}"`);
  return {
    ...state,
    question: inWords(state.question),
    header: state.header.map(inWords),
    examples: inRows(state.examples),
    confirmed: inRows(state.confirmed),
    counterExamples: inRows(state.counterExamples),
    where: state.where.map(inSql),
    edits: state.edits.map((edit) =>
      ["where", "compute"].includes(edit[0]) ? edit.map(inSql) : inRows([edit])[0],
    ),
  };
}

/** The address keeps the feedback that a view cannot use, for a return to one that can. */
function drawFeedback(state) {
  const cells = (row) => [rowText(row.map(nameOf)), row.map(nameOf).join(", ")];
  const words = (text) => [sentence(text), text];
  const condition = (text) => [
    button(sentence(text), () => reopen(text), { class: "link", title: "Change" }),
    text,
  ];
  const chips = (list, lead, wording) =>
    state[list].map((entry, position) => {
      const [content, plain] = wording(entry);
      const undo = () => change({ [list]: state[list].toSpliced(position, 1) });
      const removal = iconButton("×", `Undo “${lead} ${plain}”`, undo);
      return html("li", { class: `chip ${list}` }, html("span", {}, `${lead} `, content), removal);
    });
  const isTable = state.view === "table";
  whereBox.disabled = !isTable && state.ranking !== "default";
  redraw(
    byId("feedback"),
    (isTable ? isInferred(state) : !whereBox.disabled) && [
      isTable && chips("confirmed", "Belongs:", cells),
      chips("counterExamples", isTable ? "Not:" : "Not like", cells),
      chips("where", "Where", condition),
      !isTable && chips("off", "Ignoring:", ([key, text]) => words(text ?? key)),
    ],
  );
}

function reopen(condition) {
  whereBox.value = reopened = condition;
  whereBox.focus();
}

function showWhetherUsed() {
  const isAhead = shown.examples.length > 0 && !same(typedTable().examples, shown.examples);
  const isWaiting = usedExamples(shown).length < shown.examples.length;
  byId("sheet-note").textContent =
    (isAhead && "The answers are for the rows as they were. Press Enter to update them.") ||
    (isWaiting && "A row with an empty cell is not used yet. Fill the cell, or put ? in it.") ||
    "";
}

/** A typed condition takes the place of one that was reopened, or that has just failed. */
function submit() {
  const [state, typed, good] = [withTypedExamples(true), whereBox.value.trim(), shownState()];
  const stays = (text) => text !== reopened && (!good || good.where.includes(text));
  const where = typed ? [...new Set([...state.where.filter(stays), typed])] : state.where;
  [whereBox.value, reopened] = ["", null];
  if (!typed || state.view !== "table" || isInferred(state)) go({ ...state, where });
  else go({ ...state, edits: [...(good ?? state).edits, ["where", typed]] });
}

onSubmit(byId("sheet"), submit);
sheet.addEventListener("commit", ({ detail }) => go(withTypedExamples(detail.withGaps)));
sheet.addEventListener("input", showWhetherUsed);
