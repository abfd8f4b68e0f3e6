// The rows of a table. The first page comes with the result, and the rest when something needs it.

import { call } from "../common/api.js";

const PAGE = 50_000;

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

  /** All of them, in the server's order. After a failure, another call goes on where this one stopped. */
  whole() {
    return (this.#loading ??= this.#load().finally(() => (this.#loading = null)));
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

  async #load() {
    while (!this.isWhole) {
      const page = await call("run", { query: this.#query, pageSize: PAGE, pageToken: this.#pageToken });
      this.#add(page.rows);
      this.#pageToken = page.nextPageToken;
    }
    return this.loaded;
  }
}

/** What a cell is called in a request. */
export const cellKey = ({ type, entity, text }) => (type === "VALUE_TYPE_ENTITY" ? entity.id : text);
