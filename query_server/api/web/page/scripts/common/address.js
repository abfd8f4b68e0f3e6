// The page's state as the fragment of its address, which can be shared and never reaches a server's log.

export const DEFAULT_K = 10;
/** A longer report is kept in the browser's history, since an address cannot hold it. */
export const MOST_EXAMPLES = 100;

/** A query that stands in for the inferred one: another reading, or the user's own SQL. */
export const NO_QUERY = { query: "", sql: "" };
/** What users have told the server about their table. It ends when they ask something new. */
export const NO_FEEDBACK = { confirmed: [], counterExamples: [], where: [], off: [], edits: [], ...NO_QUERY };

/** `off` has a row of key and text for each ignored condition. An edit is its kind and its operands. */
export function readAddress(address = location.hash) {
  const fields = new URLSearchParams(address.slice(1));
  const rows = (field) => fields.getAll(field).map(splitRow);
  const text = (field) => fields.get(field) ?? "";
  return {
    view: viewOf(fields),
    question: text("ask"),
    header: rows("header")[0] ?? [],
    examples: fields.has("report") ? (history.state?.report ?? []) : [...rows("row"), ...rows("like")],
    whole: fields.has("whole"),
    confirmed: rows("yes"),
    counterExamples: rows("unlike"),
    where: fields.getAll("where"),
    off: rows("off"),
    edits: rows("edit"),
    query: text("query"),
    sql: text("sql"),
    ranking: text("ranking") === "paper" ? "paper" : "default",
    k: Number.parseInt(text("k")) || DEFAULT_K,
    words: text("words"),
    entities: fields.getAll("with"),
    open: text("open"),
  };
}

function viewOf(fields) {
  if (fields.has("schema")) return "schema";
  if (fields.has("words") || fields.has("with")) return "keywords";
  return fields.has("like") || fields.has("ranking") ? "ranked" : "table";
}

export function addressOf(changes) {
  const state = { ...readAddress("#"), ...changes };
  const { view, examples, ranking, k } = state;
  const isLong = examples.length > MOST_EXAMPLES;
  const one = (value) => value && [value];
  const fields = {
    ask: one(state.question),
    header: one(joinRow(state.header)),
    [view === "ranked" ? "like" : "row"]: !isLong && examples.map(joinRow),
    report: isLong && [examples.length],
    whole: state.whole && [""],
    yes: state.confirmed.map(joinRow),
    unlike: state.counterExamples.map(joinRow),
    where: state.where,
    off: state.off.map(joinRow),
    ranking: view === "ranked" && (ranking !== "default" || isLong || !examples.length) && [ranking],
    words: view === "keywords" && [state.words],
    with: state.entities,
    schema: view === "schema" && [""],
    k: k !== DEFAULT_K && [k],
    edit: state.edits.map(joinRow),
    open: one(state.open),
    sql: one(state.sql),
    query: one(state.query),
  };
  const pairs = Object.entries(fields).flatMap(([field, values]) =>
    (values || []).map((each) => [field, each]),
  );
  return `#${new URLSearchParams(pairs).toString().replaceAll("%7C", "|")}`;
}

/** Every change goes through the address, so the browser's Back button undoes it. */
export function go(state) {
  const address = addressOf(state);
  const report = state.examples?.length > MOST_EXAMPLES ? state.examples : undefined;
  if (address !== addressOf(readAddress()) || !same(report, history.state?.report))
    history.pushState({ report }, "", address);
  dispatchEvent(new Event("popstate"));
}

export const change = (changes) => go({ ...readAddress(), ...changes });

export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

const joinRow = (cells) => cells.map((cell) => cell.replace(/[\\|]/g, "\\$&")).join("|");

export const splitRow = (text) =>
  Array.from(`${text}|`.matchAll(/((?:\\.|\\$|[^\\|])*)\|/gs), ([, cell]) =>
    cell.replace(/\\([\\|])/g, "$1"),
  );
