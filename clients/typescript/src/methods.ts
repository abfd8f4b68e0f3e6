/** The service's streams, each in the shape of a plain call. */

import type { ClientReadableStream, Metadata, ServiceError } from "@grpc/grpc-js";
import type * as v1 from "./gqbe/v1/query.js";

type Done<Response> = (failure: ServiceError | null, response: Response) => void;

/** The shape of the stub's plain calls. */
export type Method<Request, Response> = (
  this: v1.QueryServiceClient,
  request: Request,
  metadata: Metadata,
  options: { deadline?: number },
  done: Done<Response>,
) => { cancel(): void };

export const queryInParts: Method<v1.QueryRequest, v1.QueryResponse> = function (
  request,
  metadata,
  options,
  done,
) {
  return gather(this.streamQuery({ request }, metadata, options), joinAnswers, done);
};

export const tableInParts: Method<v1.TableRequest, v1.TableResponse> = function (
  request,
  metadata,
  options,
  done,
) {
  return gather(this.streamTable(request, metadata, options), joinRows, done);
};

export const runInParts: Method<v1.RunRequest, v1.TableResponse> = function (
  request,
  metadata,
  options,
  done,
) {
  return gather(this.streamRun(request, metadata, options), joinRows, done);
};

function gather<Part, Response>(
  stream: ClientReadableStream<Part>,
  join: (parts: Part[]) => Response,
  done: Done<Response>,
): ClientReadableStream<Part> {
  const parts: Part[] = [];
  const finish = (failure: ServiceError | null) => done(failure, join(parts));
  return stream
    .on("data", (part) => parts.push(part))
    .on("error", finish)
    .on("end", () => finish(null));
}

function joinAnswers(responses: v1.StreamQueryResponse[]): v1.QueryResponse {
  const parts = responses.flatMap(({ part }) => part ?? []);
  return { ...parts[0], answers: parts.flatMap((part) => part.answers) };
}

function joinRows(parts: v1.TableResponse[]): v1.TableResponse {
  const blocks = parts.flatMap((part) => part.blocks);
  return { ...parts[0], rows: parts.flatMap((part) => part.rows), blocks };
}
