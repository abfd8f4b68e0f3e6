// The rows of a table. The first page comes with the result, and the rest when something needs it.

import { call } from "../common/api.js";

const MOST_IN_PAGE = 50_000;

export class TableRows {
  #query;
  #pageToken;
  #loading;
  #idsByName = new Map();

  constructor({ rows, count, query, nextPageToken }) {
    this.loaded = [];
    this.#add(rows);
    this.count = Number(count);
    this.#query = query;
    this.#pageToken = nextPageToken;
  }

  get isWhole() {
    return !this.#pageToken;
  }

  /** Loads the first `count`. After a failure, another call goes on where this one stopped. */
  async load(count) {
    while (!this.isWhole && this.loaded.length < count)
      await (this.#loading ??= this.#loadPage(count).finally(() => (this.#loading = null)));
  }

  /** Whether another entity in the table is spelt as this cell's is. */
  hasNamesake({ type, text }) {
    return type === "VALUE_TYPE_ENTITY" && this.#idsByName.get(text).size > 1;
  }

  #add(rows) {
    this.loaded = this.loaded.concat(rows);
    for (const { type, text, entity } of rows.flatMap(({ cells }) => cells))
      if (type === "VALUE_TYPE_ENTITY")
        this.#idsByName.set(text, (this.#idsByName.get(text) ?? new Set()).add(entity.id));
  }

  /** Each page runs the query again, so it is as long as all that is wanted. */
  async #loadPage(count) {
    const pageSize = Math.min(count, MOST_IN_PAGE);
    const page = await call("run", { query: this.#query, pageSize, pageToken: this.#pageToken });
    this.#add(page.rows);
    this.#pageToken = page.nextPageToken;
  }
}

/** What a cell is called in a request. */
export const cellKey = ({ type, entity, text }) => (type === "VALUE_TYPE_ENTITY" ? entity.id : text);
