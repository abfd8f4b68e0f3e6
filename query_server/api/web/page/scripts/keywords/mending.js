// Puts the server's suggestion into a text, and leaves the rest as it was typed.

import { alike } from "../common/entities.js";

const WORD = /[\p{L}\p{N}\p{M}]+/gu;
const PHRASE = /["“”„«»「」]([^"“”„«»「」]*)["“”„«»「」]/g;
const wordsOf = (text) => (text.match(WORD) ?? []).join(" ");

/** The server names a word or a phrase without its capitals and accents, and a hinted term as it was typed. */
export function mended(query, wrong, right) {
  if (wrong.includes(":")) return query.replaceAll(wrong, () => right);
  if (wrong === right)
    return query.replace(PHRASE, (quoted, phrase) =>
      alike(wordsOf(phrase), wordsOf(wrong)) ? phrase : quoted,
    );
  if (wordsOf(wrong).includes(" ")) return query.replaceAll(wrong, () => right);
  return query.replace(WORD, (word) => (alike(word, wrong) ? right : word));
}
