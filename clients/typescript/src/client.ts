import { setTimeout as sleep } from "node:timers/promises";

import { type ConnectOptions, Endpoint } from "./endpoint.js";
import { CancelledError, DeadlineExceededError, InvalidRequestError, UnavailableError } from "./errors.js";
import { explain } from "./failures.js";
import * as v1 from "./gqbe/v1/query.js";
import { type Method, queryInParts, runInParts, tableInParts } from "./methods.js";
import * as requests from "./requests.js";

export interface CallOptions {
  /** The time for this call, retries included. Default: the client's. */
  timeoutMs?: number;
  /** Aborting it cancels the call, and stops the server's work. */
  signal?: AbortSignal;
}

const LARGEST_PAGE = 2 ** 31 - 1;
/** A stream costs more than a plain call, but spares both sides one huge message. */
const STREAM_ABOVE_K = 200;
const FIRST_PAUSE_MS = 20;
const LONGEST_PAUSE_MS = 500;

const stub = v1.QueryServiceClient.prototype;

/** Reach the query server at "host:port". The first call makes the connection. */
export function connect(address: string, options: ConnectOptions = {}): Client {
  return new Client(address, options);
}

/** Asks one query server. Any number of calls may be under way at once. */
export class Client {
  readonly #timeoutMs: number;
  readonly #retryMs: number;
  readonly #endpoint: Endpoint;
  #closed = false;

  constructor(address: string, options: ConnectOptions = {}) {
    this.#timeoutMs = milliseconds(options.timeoutMs ?? 30_000);
    this.#retryMs = milliseconds(options.retryMs ?? 3_000);
    this.#endpoint = new Endpoint(address, options);
  }

  /** Answers a question in words. To give rows of the answer too, use `table`. */
  async ask(words: string, options?: CallOptions): Promise<v1.TableResponse> {
    return this.table({ words }, options);
  }

  /** Finds the table that words, a header or some rows describe. It is streamed, and returned whole. */
  async table(table: requests.Table, options?: CallOptions): Promise<v1.TableResponse> {
    return this.#pageOrAll(tableInParts, requests.tableMessage(table), options);
  }

  /** Runs a result's query, a saved one or a SELECT as it stands, with no inference. */
  async run(run: requests.Run, options?: CallOptions): Promise<v1.TableResponse> {
    return this.#pageOrAll(runInParts, requests.message(v1.RunRequest, run), options);
  }

  /** Finds the tuples most like some examples. A large result arrives as a stream, and is returned whole. */
  async query(query: requests.Query, options?: CallOptions): Promise<v1.QueryResponse> {
    const request = requests.queryMessage(query);
    return this.#call((request.k ?? 0) > STREAM_ABOVE_K ? queryInParts : stub.query, request, options);
  }

  /** Completes the empty cells of a table from its full rows. */
  async fill(fill: requests.Fill, options?: CallOptions): Promise<v1.FillResponse> {
    return this.#call(stub.fill, requests.fillMessage(fill), options);
  }

  /** Finds the small trees that connect some words or entities. */
  async search(search: requests.Search, options?: CallOptions): Promise<v1.SearchResponse> {
    return this.#call(stub.search, requests.message(v1.SearchRequest, search), options);
  }

  /** Finds entities by id or name: exact matches, then prefixes, then near misses. */
  async lookup(lookup: requests.Lookup, options?: CallOptions): Promise<v1.Entity[]> {
    const request = requests.message(v1.LookupRequest, lookup);
    return (await this.#call<v1.LookupRequest, v1.LookupResponse>(stub.lookup, request, options)).entities;
  }

  /** Describes one entity, with a page of its edges. */
  async show(show: requests.Show, options?: CallOptions): Promise<v1.ShowResponse> {
    return this.#call(stub.show, requests.message(v1.ShowRequest, show), options);
  }

  /** Describes the graph, and suggests a few queries. */
  async info(options?: CallOptions): Promise<v1.InfoResponse> {
    return this.#call(stub.info, {}, options);
  }

  /** Lists the types with their attributes, and the labels between them. */
  async schema(options?: CallOptions): Promise<v1.SchemaResponse> {
    return this.#call(stub.schema, {}, options);
  }

  /** Writes a result's query in another language, where it returns that table, or those answers in order. */
  async export(result: requests.Exported, format: v1.ExportFormat, options?: CallOptions): Promise<string> {
    const request = requests.exportMessage(result, format);
    return (await this.#call<v1.ExportRequest, v1.ExportResponse>(stub.export, request, options)).text;
  }

  /** Ends the connection once the calls under way have ended. */
  close(): void {
    this.#closed = true;
    this.#endpoint.stub.close();
  }

  /** A server gives a very long table in several replies. Each call has its own time limit. */
  async #pageOrAll<Request extends v1.TableRequest | v1.RunRequest>(
    method: Method<Request, v1.TableResponse>,
    request: Request,
    options?: CallOptions,
  ): Promise<v1.TableResponse> {
    if (request.pageSize !== undefined) {
      return this.#call(method, request, options);
    }
    const pageSize = LARGEST_PAGE;
    let whole = await this.#call(method, { ...request, pageSize }, options);
    while (whole.nextPageToken && whole.exact) {
      const next = { query: whole.query, pageSize, pageToken: whole.nextPageToken, packed: request.packed };
      const { rows, blocks, notes, nextPageToken, exact, inexactReason } = await this.run(next, options);
      whole = {
        ...whole,
        rows: whole.rows.concat(rows),
        blocks: whole.blocks.concat(blocks),
        notes: [...new Set([...whole.notes, ...notes])],
        nextPageToken,
        exact,
        inexactReason,
      };
    }
    return whole;
  }

  /** Makes one request, and repeats it while the server is unavailable. Every call only reads. */
  async #call<Request, Response>(
    method: Method<Request, Response>,
    request: Request,
    { timeoutMs = this.#timeoutMs, signal }: CallOptions = {},
  ): Promise<Response> {
    const deadline = Date.now() + milliseconds(timeoutMs);
    let giveUpAt: number | undefined;
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      try {
        return await this.#attempt(method, request, deadline, signal);
      } catch (error) {
        giveUpAt ??= Math.min(deadline, Date.now() + this.#retryMs);
        if (!(error instanceof UnavailableError) || Date.now() + pause >= giveUpAt) {
          throw error;
        }
      }
      // An abort only ends the pause early: the next attempt reports it.
      await sleep(pause, undefined, { signal }).catch(() => {});
    }
  }

  #attempt<Request, Response>(
    method: Method<Request, Response>,
    request: Request,
    deadline: number,
    signal?: AbortSignal,
  ): Promise<Response> {
    if (this.#closed) {
      throw new InvalidRequestError("The client is closed. Connect again.");
    }
    if (signal?.aborted) {
      throw new CancelledError("The call was aborted.");
    }
    const endpoint = this.#endpoint;
    if (Date.now() >= deadline) {
      throw new DeadlineExceededError("No time was left for the call. Allow more.");
    }
    return new Promise((resolve, reject) => {
      const cancel = () => call.cancel();
      const call = method.call(
        endpoint.stub,
        request,
        endpoint.metadata,
        { deadline },
        (failure, response) => {
          signal?.removeEventListener("abort", cancel);
          failure ? reject(explain(failure, endpoint)) : resolve(response);
        },
      );
      signal?.addEventListener("abort", cancel);
    });
  }
}

function milliseconds(duration: number): number {
  if (typeof duration !== "number" || !(duration >= 0)) {
    throw new InvalidRequestError(`A time must be a number of milliseconds, not ${duration}.`);
  }
  return duration;
}
