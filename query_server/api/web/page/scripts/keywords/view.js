// Keyword search: sends the address's words and entities, and shows the trees that connect them.

import { change, DEFAULT_K, readAddress } from "../common/address.js";
import { call } from "../common/api.js";
import { asker } from "../common/asking.js";
import { byId, html, iconButton, onSubmit, redraw, rescueFocus } from "../common/dom.js";
import { nameOf } from "../common/entities.js";
import { learnNames } from "../common/lookup.js";
import { nameFixes } from "../common/problem.js";
import { isolated, noteList } from "../common/wording.js";
import { mended } from "./mending.js";
import { treeList } from "./trees.js";

const MAX_TREES = 1000;
const ask = asker({
  place: byId("keyword-problem"),
  send: (...request) => call("search", ...request),
  draw,
  fixes,
});
const list = byId("trees");
const drawTrees = treeList(list);
let shownWords;
let trees = [];

export async function showKeywords({ words, entities, k }) {
  const isAsked = Boolean(words || entities.length);
  if (words !== shownWords) byId("words").value = shownWords = words;
  byId("keyword-suggestions").hidden = isAsked;
  const answered = ask(isAsked ? { text: words, entities, k } : null, JSON.stringify([words, entities]));
  drawEntities();
  if (await learnNames(entities)) drawEntities();
  await answered;
}

function drawEntities() {
  const { entities } = readAddress();
  const chips = entities.map((id, position) => {
    const remove = () => change({ entities: entities.toSpliced(position, 1) });
    const removal = iconButton("×", `Search without ${nameOf(id)}`, remove);
    return html("li", { class: "chip" }, isolated(nameOf(id)), removal);
  });
  redraw(byId("keyword-entities"), chips);
}

function draw(result, request) {
  trees = result?.answers ?? [];
  redraw(byId("keyword-notes"), noteList(result?.notes ?? []));
  byId("more-trees").hidden = !result || trees.length < request.k || request.k >= MAX_TREES;
  drawTrees(trees);
  rescueFocus(list);
}

function fixes(error) {
  const { words, entities } = readAddress();
  if (error.reason !== "UNKNOWN_WORD")
    return nameFixes(error, (wrong, right) =>
      change({ entities: entities.map((id) => (id === wrong ? right : id)) }),
    );
  return error.suggestions
    .map((suggestion) => mended(words, error.text, suggestion))
    .filter((text) => text !== words)
    .map((text) => [isolated(text, 200), () => change({ words: text })]);
}

onSubmit(byId("keyword-form"), () => change({ words: byId("words").value.trim(), k: DEFAULT_K }));
byId("more-trees").addEventListener("click", () => change({ k: Math.min(trees.length * 2, MAX_TREES) }));
