// What the empty page offers: the size of the graph, and questions drawn from it.

import { addressOf, go, readAddress } from "../common/address.js";
import { call, pause, RETRY_MS } from "../common/api.js";
import { button, byId, html, redraw } from "../common/dom.js";
import { nameOf } from "../common/entities.js";
import { learnNames } from "../common/lookup.js";
import { counted, isolated, joined } from "../common/wording.js";

let snapshot;

/** Whatever the page has kept belongs to one index, so it starts afresh when the server has another. */
export async function checkIndex() {
  const info = snapshot && (await call("info", {}).catch(() => null));
  if (info && info.snapshotId !== snapshot) location.reload();
}

/** Tries until the server answers. */
export async function loadWelcome() {
  const info = await call("info", {}).catch((error) => void (byId("graph-size").textContent = error.message));
  byId("graph-size").classList.toggle("failure", !info);
  if (!info) return pause(RETRY_MS).then(loadWelcome);
  const { entities, edges, labels, suggestions, questions } = info;
  snapshot = info.snapshotId;
  redraw(byId("questions"), questions.map(questionChoice));
  const sizes = [counted(entities, "entity", "entities"), counted(edges, "edge"), counted(labels, "label")];
  byId("graph-size").textContent = sizes.join(" · ");
  const tables = suggestions.map(({ text, examples }) => ({
    text,
    rows: examples.map(({ cells }) => cells),
  }));
  drawSuggestions(tables);
  // A suggestion has an id where the name would be ambiguous. Such a cell is a single word.
  if (await learnNames(tables.flatMap(({ rows }) => rows.flat()))) drawSuggestions(tables);
}

function drawSuggestions(tables) {
  redraw(byId("suggestions"), tables.map(exampleChoice));
  redraw(byId("keyword-suggestions"), tables.slice(0, 3).map(keywordLink));
}

function questionChoice(question) {
  return html(
    "li",
    {},
    button(isolated(question, 200), () => go({ question }), { class: "choice" }),
  );
}

function exampleChoice({ text, rows }, position) {
  const cells = (row) =>
    joined(
      row.map((cell) => isolated(nameOf(cell), 40)),
      " | ",
    );
  const content = [
    html("span", { class: "name" }, isolated(text)),
    rows.map((row) => html("span", { class: "detail" }, cells(row))),
  ];
  const take = () => go({ view: readAddress().view, examples: rows });
  return html("li", {}, button(content, take, { class: "choice", "data-place": position }));
}

function keywordLink({ rows }) {
  const words = rows[0].map(nameOf).join(" ").toLowerCase();
  return html(
    "li",
    {},
    html("a", { class: "choice", href: addressOf({ view: "keywords", words }) }, isolated(words)),
  );
}
