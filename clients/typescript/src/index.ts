/**
 * Ask a gqbe server in words, by example or by keyword.
 *
 *     const client = connect("127.0.0.1:50051");
 *     const table = await client.ask("the five longest films");
 */

export { cellValue, type Rows, type Value } from "./cells.js";
export { type CallOptions, Client, connect } from "./client.js";
export type { ConnectOptions } from "./endpoint.js";
export * from "./errors.js";
export type {
  Answer,
  Cell,
  Column,
  Condition,
  Edge,
  Entity,
  ExportFormat,
  FillResponse,
  InfoResponse,
  Label,
  Phrase,
  QueryGraph,
  QueryResponse,
  Ranking,
  SchemaResponse,
  SearchResponse,
  ShowResponse,
  TableResponse,
  TableRow,
  Tree,
} from "./gqbe/v1/query.js";
export type { Exported, Fill, Lookup, Query, Run, Search, Show, Table } from "./requests.js";
