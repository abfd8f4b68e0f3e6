/** What a failed gRPC call means. */

import { type ServiceError, status } from "@grpc/grpc-js";
import type { Endpoint } from "./endpoint.js";
import * as errors from "./errors.js";
import { ErrorDetail, ErrorStatus } from "./gqbe/v1/query.js";

export function explain(failure: ServiceError, endpoint: Endpoint): errors.GqbeError {
  const [trailer] = failure.metadata.get("grpc-status-details-bin");
  const sent = trailer instanceof Buffer ? ErrorStatus.decode(trailer) : undefined;
  const packed = sent?.details.find(({ typeUrl }) => typeUrl.endsWith("/gqbe.v1.ErrorDetail"));
  if (!sent || !packed) {
    return explainTransport(failure, endpoint);
  }
  const detail = ErrorDetail.decode(packed.value);
  const kind = Object.values(errors).find(({ reason }) => reason === detail.reason) ?? errors.GqbeError;
  return new kind(sent.message, detail);
}

/** Words an error that came from gRPC itself, or from a proxy. */
function explainTransport({ code, details }: ServiceError, { address, usesTls }: Endpoint): errors.GqbeError {
  switch (code) {
    case status.UNAVAILABLE: {
      const tls = usesTls ? "trusts this client and is trusted by it" : "does not need TLS";
      const advice = `Check that the server is running and ${tls}.`;
      return new errors.UnavailableError(`Cannot reach ${address}. ${advice} (${details})`);
    }
    case status.DEADLINE_EXCEEDED:
      return new errors.DeadlineExceededError(
        `${address} did not answer in time. Allow more, or ask for less.`,
      );
    case status.UNIMPLEMENTED:
      return new errors.GqbeError(
        `${address} does not answer this call. Check that it is a gqbe query server.`,
      );
    case status.RESOURCE_EXHAUSTED:
      return details.includes("larger than max")
        ? new errors.InvalidRequestError(`The request is too large. Send less in one call. (${details})`)
        : new errors.OverloadedError(details);
    case status.INTERNAL:
      return details.includes("serialization failure")
        ? new errors.InvalidRequestError(`A field of the request has the wrong type. (${details})`)
        : new errors.GqbeError(details);
    case status.INVALID_ARGUMENT:
      return new errors.InvalidRequestError(details);
    case status.CANCELLED:
      return new errors.CancelledError(details);
    case status.UNAUTHENTICATED:
      return new errors.UnauthenticatedError(details);
    default:
      return new errors.GqbeError(details || status[code]);
  }
}
