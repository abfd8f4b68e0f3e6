// The question again, with the part of the query under each phrase, and unused words marked.

import { byId, html, redraw } from "../common/dom.js";
import { alike } from "../common/entities.js";
import { isolated } from "../common/wording.js";

export function drawPhrases(words, result) {
  const { phrases = [], unused = [] } = result ?? {};
  // The server counts code points.
  const characters = Array.from(words);
  const text = (start, end) => characters.slice(start, end).join("");
  const unusedWords = unused.flatMap((each) => each.split(/\s+/));
  const isUnused = (word) => unusedWords.some((each) => alike(bare(each), bare(word)));
  const between = (start, end) =>
    (text(start, end).match(/\S+/g) ?? []).map((word) =>
      isUnused(word) ? piece(word, "not used", "unused") : piece(word, "", "filler"),
    );
  const pieces = [];
  let done = 0;
  for (const { start, end, part } of phrases.filter((each) => each.end <= characters.length)) {
    if (start < done) continue;
    pieces.push(between(done, start), piece(text(start, end), part, "used"));
    done = end;
  }
  redraw(byId("phrases"), pieces, between(done));
}

const bare = (word) => word.replace(/^\P{L}+(?=\p{L})|[?!.,;:"']+$/gu, "");

const piece = (words, part, kind) =>
  html(
    "li",
    { class: kind },
    html("span", {}, isolated(words, 200)),
    part && html("small", {}, isolated(part)),
  );
