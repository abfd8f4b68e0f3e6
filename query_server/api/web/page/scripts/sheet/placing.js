// Makes an entity an example, in the column whose entities it is most like.

import { go } from "../common/address.js";
import { call } from "../common/api.js";
import { alike } from "../common/entities.js";
import { lookUp } from "../common/lookup.js";
import { withTypedExamples } from "./examples.js";
import { focusCell } from "./sheet.js";

/** `shown` is a ShowResponse. The entity fills a gap in its column, or else starts a row. */
export async function useAsExample(shown) {
  const state = withTypedExamples();
  const width = state.examples[0]?.length ?? (state.header.length || 1);
  const columns = Array.from({ length: width }, (_, at) => state.examples.find((row) => row[at])?.[at]);
  const scores = await Promise.all(columns.map((cell) => likeness(shown, cell).catch(() => 0)));
  const column = scores.indexOf(Math.max(...scores));
  const gap = state.examples.findIndex((row) => !row[column]);
  const number = gap < 0 ? state.examples.length : gap;
  const row = (state.examples[number] ?? Array(width).fill("")).with(column, shown.entity.id);
  go({ ...state, examples: state.examples.toSpliced(number, 1, row) });
  focusCell(number, row.indexOf(""));
}

/** The share of its types and labels that a cell's entity has too. */
async function likeness(shown, cell = "") {
  const [found] = await lookUp(cell, undefined, 1);
  if (!found || !(found.id === cell || alike(found.name, cell))) return 0;
  const theirs = traits(await call("show", { entity: found.id, pageSize: 1 }));
  const ours = traits(shown);
  return ours.filter((trait) => theirs.includes(trait)).length / new Set([...ours, ...theirs]).size;
}

const traits = ({ types, labels }) => [
  "an entity",
  ...types,
  ...labels.map(({ label, incoming }) => `${incoming} ${label.id}`),
];
