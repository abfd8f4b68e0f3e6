package dev.gqbe;

import com.google.protobuf.Any;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.gqbe.v1.ErrorDetail;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;

/** What a failed gRPC call means. */
final class Failures {
  private Failures() {}

  static GqbeException explain(StatusRuntimeException failure, Endpoint endpoint) {
    var sent = StatusProto.fromStatusAndTrailers(failure.getStatus(), failure.getTrailers());
    for (Any packed : sent.getDetailsList()) {
      if (packed.is(ErrorDetail.class)) {
        try {
          return GqbeException.of(sent.getMessage(), packed.unpack(ErrorDetail.class));
        } catch (InvalidProtocolBufferException damaged) {
          failure.addSuppressed(damaged);
        }
      }
    }
    GqbeException error = explainTransport(failure.getStatus(), endpoint);
    error.initCause(failure);
    return error;
  }

  /** Words an error that came from gRPC itself, or from a proxy. */
  private static GqbeException explainTransport(Status status, Endpoint endpoint) {
    String details = status.getDescription() == null ? status.getCode().name() : status.getDescription();
    String address = endpoint.address();
    return switch (status.getCode()) {
      case UNAVAILABLE -> {
        String tls = endpoint.usesTls() ? "trusts this client and is trusted by it" : "does not need TLS";
        String advice = "Check that the server is running and " + tls + ".";
        yield GqbeException.of("UNAVAILABLE", "Cannot reach %s. %s (%s)".formatted(address, advice, details));
      }
      case DEADLINE_EXCEEDED ->
          GqbeException.of(
              "DEADLINE_EXCEEDED", address + " did not answer in time. Allow more, or ask for less.");
      case UNIMPLEMENTED ->
          GqbeException.of(
              "INTERNAL", address + " does not answer this call. Check that it is a gqbe query server.");
      case RESOURCE_EXHAUSTED ->
          details.contains("larger than max")
              ? GqbeException.invalid("The request is too large. Send less in one call. (" + details + ")")
              : GqbeException.of("OVERLOADED", details);
      case INVALID_ARGUMENT -> GqbeException.invalid(details);
      case CANCELLED, UNAUTHENTICATED -> GqbeException.of(status.getCode().name(), details);
      default -> GqbeException.of("INTERNAL", details);
    };
  }
}
