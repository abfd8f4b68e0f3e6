/** The proto's requests, with plain arrays for rows. A field that is left out takes its default. */

import { isRow, type Rows, rowMessage } from "./cells.js";
import { InvalidRequestError } from "./errors.js";
import {
  type ExportFormat,
  ExportRequest,
  FillRequest,
  type LookupRequest,
  QueryRequest,
  type QueryResponse,
  type Row,
  type RunRequest,
  type SearchRequest,
  type ShowRequest,
  TableRequest,
  type TableResponse,
} from "./gqbe/v1/query.js";

export interface Table extends Partial<Omit<TableRequest, "examples" | "confirmed" | "counterExamples">> {
  /** Rows of the table, all as wide. "?" is a cell that is not known. Optional with words or a header. */
  examples?: Rows;
  /** Rows that were asked about, and that belong. Default none; at most 100. */
  confirmed?: Rows;
  /** Rows that do not belong. Default none; at most 100. */
  counterExamples?: Rows;
}

export interface Query extends Partial<Omit<QueryRequest, "examples" | "counterExamples">> {
  /** From 1 to 100 rows, all with the same number of cells, from 1 to 8. */
  examples: Rows;
  /** "Not like these". Default none; at most 100, as wide as the examples. */
  counterExamples?: Rows;
}

export interface Fill extends Partial<Pick<FillRequest, "ignoreLabels">> {
  /** From 1 to 1,000 full rows. */
  examples: Rows;
  /** At most 10,000 rows, as wide as the examples. A cell that is "" is to be filled. */
  rows: Rows;
}

/** Give one of `query`, `saved` and `sql`. */
export type Run = Partial<RunRequest>;
/** A result, or a bare `{ query }`. */
export type Exported = Pick<TableResponse, "query"> &
  Partial<Pick<TableResponse, "rows"> & Pick<QueryResponse, "answers">>;
export type Search = Partial<SearchRequest>;
export type Lookup = LookupRequest;
export type Show = Partial<ShowRequest> & Pick<ShowRequest, "entity">;

export function queryMessage({ examples, counterExamples = [], ...rest }: Query): QueryRequest {
  return {
    ...message(QueryRequest, rest),
    examples: rowMessages(examples, "examples"),
    counterExamples: rowMessages(counterExamples, "counterExamples"),
  };
}

export function tableMessage({
  examples = [],
  confirmed = [],
  counterExamples = [],
  ...rest
}: Table): TableRequest {
  return {
    ...message(TableRequest, rest),
    examples: rowMessages(examples, "examples"),
    confirmed: rowMessages(confirmed, "confirmed"),
    counterExamples: rowMessages(counterExamples, "counterExamples"),
  };
}

export function exportMessage({ query, answers, rows = [] }: Exported, format: ExportFormat): ExportRequest {
  const ranked = answers?.map(({ entities }) => entities.map(({ id }) => id)) ?? (query?.limit ? rows : []);
  return ExportRequest.create({ query, format, answers: ranked.map(rowMessage) });
}

export function fillMessage({ examples, rows, ...rest }: Fill): FillRequest {
  return {
    ...message(FillRequest, rest),
    examples: rowMessages(examples, "examples"),
    rows: rowMessages(rows, "rows"),
  };
}

/** Completes a request. Plain JavaScript has no compiler to notice a misspelt field, or a string for a list. */
export function message<Request extends object>(
  type: { create(): Request },
  fields: Partial<Request>,
): Request {
  const request = type.create();
  if (typeof fields !== "object") {
    throw new InvalidRequestError(
      `A request is an object with the fields ${Object.keys(request).join(", ")}.`,
    );
  }
  for (const name in fields) {
    const value = fields[name];
    if (!(name in request)) {
      throw new InvalidRequestError(`There is no field ${name}. Use ${Object.keys(request).join(", ")}.`);
    }
    if (Array.isArray(request[name]) && !isTexts(value ?? [])) {
      throw new InvalidRequestError(`${name} must be an array of strings.`);
    }
    request[name] = value ?? request[name];
  }
  return request;
}

function rowMessages(rows: Rows, name: string): Row[] {
  if (!Array.isArray(rows) || !rows.every(isRow)) {
    throw new InvalidRequestError(
      `${name} must be an array of rows of strings, numbers or dates, as in [["Chai", 18]].`,
    );
  }
  return rows.map(rowMessage);
}

function isTexts(value: unknown): boolean {
  return Array.isArray(value) && value.every((text) => typeof text === "string");
}
