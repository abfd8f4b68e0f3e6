// Edits to a table. The address lists them, and the server applies them to whatever query the table has.

import { go, NO_QUERY } from "../common/address.js";
import { call } from "../common/api.js";
import { shownState } from "../common/asking.js";

/** Gives the edited query, and what can be edited next. */
export const callEdit = (query, edits, signal) =>
  call("edit", { query, edits: edits.map(([kind, ...operands]) => ({ kind, operands })) }, signal);

/** Each step starts from the table that is shown, so one that failed is left behind. */
const goOn = (changes) => go({ ...shownState(), ...changes });

export function applyEdit(...edit) {
  const { edits } = shownState();
  const replacesLast = edit[0] === "sort" && edits.at(-1)?.[0] === "sort";
  goOn({ edits: [...(replacesLast ? edits.slice(0, -1) : edits), edit] });
}

export const runQuery = ({ json, columns }) =>
  goOn({ ...NO_QUERY, query: JSON.stringify({ json, columns }) });

export const runSql = (sql) => goOn({ ...NO_QUERY, sql, edits: [] });

export function undoEdits() {
  const start = shownState().edits.filter(([kind]) => kind === "start");
  goOn({ ...NO_QUERY, edits: start });
}
