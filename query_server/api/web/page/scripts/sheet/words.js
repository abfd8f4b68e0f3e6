// The box for a question. It completes the names of the data as they are typed.

import { loadSchema } from "../browse/schema.js";
import { combobox } from "../common/combobox.js";
import { byId } from "../common/dom.js";
import { lookUp } from "../common/lookup.js";

const LONGEST_NAME = 3;
const LEAST_LETTERS = 3;
const OFFERS = 6;

const attributes = {
  "aria-label": "Question",
  placeholder: "Ask a question",
  maxlength: 1000,
};
byId("question-box").append(combobox(attributes, ({ text }) => (questionBox.value = text), complete));
export const questionBox = byId("question-box").querySelector("input");

/** `UnitPrice` is "unit price". */
const plain = (name) =>
  name
    .replace(/(?<=\p{Ll})(?=\p{Lu})|_/gu, " ")
    .trim()
    .toLowerCase();

/** The names that begin with the last few words. Each offer has the whole `text` that taking it gives. */
async function complete(typed, signal) {
  const starts = Array.from(typed.matchAll(/\S+/g), ({ index }) => index).slice(-LONGEST_NAME);
  const tails = starts.filter((start) => typed.length - start >= LEAST_LETTERS);
  if (!tails.length || /\s$/.test(typed)) return [];
  const names = schemaNames(await loadSchema());
  const found = await Promise.all(
    tails.map(async (start) => {
      const tail = plain(typed.slice(start));
      return [...names, ...(await lookUp(tail, signal, OFFERS))]
        .filter(({ name }) => plain(name).startsWith(tail) && plain(name) !== tail)
        .map((offer) => ({ ...offer, text: `${typed.slice(0, start)}${offer.name} ` }));
    }),
  );
  return [...Map.groupBy(found.flat(), ({ text }) => text).values()].map(([first]) => first).slice(0, OFFERS);
}

function schemaNames({ types, labels }) {
  const offer = (name, owner) => ({
    id: name,
    name: plain(name),
    description: owner && `of ${plain(owner)}`,
  });
  return [
    ...types.map(({ name }) => offer(name, "")),
    ...types.flatMap(({ name, attributes: own }) => own.map(({ label }) => offer(label.name, name))),
    ...labels.map(({ label, subjectType }) => offer(label.name, subjectType)),
  ];
}
