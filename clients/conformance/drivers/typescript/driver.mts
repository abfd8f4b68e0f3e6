// Makes the calls on standard input with the TypeScript client. The protocol is in ../../README.md.
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { credentials } from "@grpc/grpc-js";
import {
  type Client,
  type ConnectOptions,
  cellValue,
  connect,
  type ExportFormat,
  GqbeError,
  type TableResponse,
} from "gqbe-client";
import { QueryGraph, QueryRequest, QueryServiceClient } from "gqbe-client/v1";

const clients = new Map<string, Client>();
let bareStub: QueryServiceClient | undefined;

function clientFor(settings: ConnectOptions & { address: string }): Client {
  const key = JSON.stringify(settings);
  const client = clients.get(key) ?? connect(settings.address, settings);
  clients.set(key, client);
  return client;
}

async function perform(line: string): Promise<unknown> {
  const { connect, call, request, timeoutMs, cancelAfterMs, repeat, then } = JSON.parse(line);
  const client = clientFor(connect);
  const options = { timeoutMs, signal: cancelAfterMs && AbortSignal.timeout(cancelAfterMs) };
  switch (call) {
    case "connect":
      return {};
    case "ask":
      return client.ask(request.words, options);
    case "table": {
      const table = await client.table(request, options);
      return then ? followUp(client, table, then) : table;
    }
    case "run":
      return client.run({ ...request, query: request.query && QueryGraph.create(request.query) }, options);
    case "schema":
      return client.schema(options);
    case "query": {
      const result = await client.query(request, options);
      if (then === "run") {
        return runAgain(client, result.query);
      }
      return then ? { text: await client.export(result, then) } : result;
    }
    case "fill":
      return client.fill(request, options);
    case "search":
      return client.search(request, options);
    case "lookup":
      return { entities: await client.lookup(request, options) };
    case "show":
      return client.show(request, options);
    case "info":
      return client.info(options);
    case "export":
      return { text: await client.export(request, request.format, options) };
    case "timeClient":
      return time(() => client.query(request), repeat);
    case "timeStub": {
      bareStub ??= new QueryServiceClient(connect.address, credentials.createInsecure());
      const examples = request.examples.map((cells: string[]) => ({ cells }));
      const message = QueryRequest.create({ examples, k: request.k });
      const query = promisify<QueryRequest, unknown>(bareStub.query).bind(bareStub);
      return time(() => query(message), repeat);
    }
  }
}

async function followUp(client: Client, table: TableResponse, then: string): Promise<unknown> {
  const values = table.rows.map(({ cells }) => cells.map(cellValue));
  switch (then) {
    case "values":
      return values.map((row) =>
        row.map((value) => (value instanceof Date ? { moment: value.toISOString().slice(0, 19) } : value)),
      );
    case "again":
      return client.table({
        examples: [values[0].map((value) => value ?? "")],
        confirmed: table.rows.slice(1),
      });
    case "run":
      return runAgain(client, table.query);
  }
  return { text: await client.export(table, then as ExportFormat) };
}

async function runAgain(client: Client, query?: QueryGraph): Promise<unknown> {
  const ran = await client.run({ query });
  return { rows: ran.rows, text: await client.export(ran, "EXPORT_FORMAT_SQL") };
}

async function time(query: () => Promise<unknown>, count: number): Promise<number[]> {
  const seconds = [];
  while (seconds.length < count) {
    const start = performance.now();
    await query();
    seconds.push((performance.now() - start) / 1000);
  }
  return seconds;
}

for await (const line of createInterface({ input: process.stdin })) {
  try {
    console.log(JSON.stringify({ response: await perform(line) }));
  } catch (error) {
    if (!(error instanceof GqbeError)) {
      throw error;
    }
    const type = (error.constructor as typeof GqbeError).reason;
    console.log(JSON.stringify({ error: { ...error, type, message: error.message } }));
  }
}
