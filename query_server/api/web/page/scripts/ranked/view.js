// The ranked view: sends the address's examples, shows the answers, and turns feedback into a new address.

import { change, DEFAULT_K, go, readAddress } from "../common/address.js";
import { asRows, call } from "../common/api.js";
import { asker } from "../common/asking.js";
import { button, byId, html, onResize, redraw, rescueFocus } from "../common/dom.js";
import { alike } from "../common/entities.js";
import { lookUp } from "../common/lookup.js";
import { choiceList } from "../common/problem.js";
import { counted, isolated, noteList } from "../common/wording.js";
import { codeCard } from "../export/code.js";
import { downloadCsv } from "../export/csv.js";
import { pythonForQuery } from "../export/python.js";
import {
  addExample,
  exampleFixes,
  judge,
  readAs,
  usedExamples,
  withTypedExamples,
} from "../sheet/examples.js";
import { drawAnswers, showSelection } from "./answers.js";
import { drawConditions } from "./conditions.js";
import { drawQuery } from "./picture.js";
import { explainScore } from "./score.js";

const MOST_NAMESAKES = 30;
const ask = asker({
  place: byId("ranked-problem"),
  area: byId("ranked-area"),
  send,
  draw,
  fixes: exampleFixes,
});
const showCode = codeCard(byId("ranked-code"));
const idsOf = ({ entities }) => entities.map(({ id }) => id);
let result = null;
/** The paper's ranking takes no feedback. */
let isSteerable;
let selected = -1;

export function showRanked(state) {
  const [examples, { k, ranking, counterExamples, where, off }] = [usedExamples(state), state];
  byId("ranking").value = ranking;
  const steering = ranking === "default" && { counterExamples, where, exclude: off.map(([key]) => key) };
  return ask(examples.length ? { examples, k, ranking, ...steering } : null);
}

function send({ examples, counterExamples = [], ranking, ...rest }, signal) {
  const rows = { examples: asRows(examples), counterExamples: asRows(counterExamples) };
  return call("query", { ...rows, ...rest, ranking: `RANKING_${ranking.toUpperCase()}` }, signal);
}

function draw(response, request) {
  result = response;
  for (const id of ["answers", "ranked-query"]) byId(id).hidden = !result;
  if (!result) return;
  isSteerable = request.ranking === "default";
  selected = -1;
  const readings = result.examples.flatMap(({ cells }) => cells);
  for (const { text, entity } of readings) readAs.set(text, entity.name);
  const guessed = new Set(readings.filter(({ by }) => by === "READ_BY_CONTEXT").map(({ text }) => text));
  byId("answer-count").textContent = counted(result.answers.length, "row");
  byId("more-answers").hidden = result.answers.length < request.k;
  redraw(byId("ranked-notes"), noteList(result.notes), [...guessed].map(otherReadings));
  drawAnswers(result, {
    select(position) {
      selected = position === selected ? -1 : position;
      drawMatch();
    },
    markRight: (answer) => addExample(idsOf(answer)),
    markWrong: isSteerable && ((answer) => judge(idsOf(answer), false)),
  });
  drawMatch();
  // No query ranks as the paper does, so its export is the bare pattern.
  const answers = isSteerable ? asRows(result.answers.map(idsOf)) : [];
  showCode({ query: result.query, answers }, () => pythonForQuery(request));
  rescueFocus(byId("answers-title"));
}

/** A button that lists the entities which a name may also mean. */
function otherReadings(text) {
  const list = async () => {
    const found = await lookUp(text, undefined, MOST_NAMESAKES).catch(() => []);
    const namesakes = found.filter(({ name }) => alike(name, text));
    if (!found.length) return;
    redraw(place, choiceList(exampleFixes({ text, candidates: namesakes.length > 1 ? namesakes : found })));
    place.querySelector("button").focus();
  };
  const place = html(
    "div",
    {},
    button(["Read “", isolated(text), "” as another…"], list, { class: "small" }),
  );
  return place;
}

function drawMatch() {
  if (!result) return;
  const answer = result.answers[selected];
  showSelection(selected, answer && explainScore(result, selected, !isSteerable));
  drawQuery(result.query, answer, isSteerable && toggle);
  drawConditions(
    result.query.conditions,
    answer,
    isSteerable ? readAddress().off : [],
    isSteerable && toggle,
  );
}

function toggle({ key, text }) {
  const { off } = readAddress();
  const others = off.filter(([other]) => other !== key);
  change({ off: others.length < off.length ? others : [...others, [key, text]] });
}

/** With the columns of `gqbe query --csv`. */
function download() {
  const { answers, query } = result;
  const header = query.nodes.slice(0, query.columns).flatMap(({ variable }) => [variable, `${variable}_id`]);
  const rows = answers.map(({ entities, score, matched }) => {
    const lacking = query.conditions.filter((_, position) => !matched.includes(position));
    const cells = entities.flatMap(({ name, id }) => [name, id]);
    return [...cells, { number: score }, lacking.map(({ text }) => text).join("; ")];
  });
  downloadCsv("answers.csv", [[...header, "score", "lacks"], ...rows]);
}

byId("ranking").addEventListener("change", ({ target }) =>
  go({ ...withTypedExamples(), ranking: target.value, k: DEFAULT_K }),
);
byId("more-answers").addEventListener("click", () => change({ k: result.answers.length * 2 }));
byId("answers-download").addEventListener("click", download);
onResize(byId("query-picture"), drawMatch);
