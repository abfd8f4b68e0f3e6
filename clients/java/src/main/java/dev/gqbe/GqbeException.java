package dev.gqbe;

import dev.gqbe.v1.Entity;
import dev.gqbe.v1.ErrorDetail;
import java.util.List;

/** The base of every error that the client throws. The reason is stable; the message is for people. */
@SuppressWarnings("serial")
public class GqbeException extends RuntimeException {
  private final ErrorDetail detail;

  private GqbeException(String message, ErrorDetail detail) {
    super(message);
    this.detail = detail;
  }

  static GqbeException of(String message, ErrorDetail detail) {
    return switch (detail.getReason()) {
      case "INVALID_REQUEST" -> new InvalidRequest(message, detail);
      case "AMBIGUOUS_NAME" -> new AmbiguousName(message, detail);
      case "UNKNOWN_NAME" -> new UnknownName(message, detail);
      case "UNKNOWN_WORD" -> new UnknownWord(message, detail);
      case "NOT_CONNECTED" -> new NotConnected(message, detail);
      case "UNAVAILABLE" -> new Unavailable(message, detail);
      case "OVERLOADED" -> new Overloaded(message, detail);
      case "DEADLINE_EXCEEDED" -> new DeadlineExceeded(message, detail);
      case "CANCELLED" -> new Cancelled(message, detail);
      case "UNAUTHENTICATED" -> new Unauthenticated(message, detail);
      case "BAD_SNAPSHOT" -> new BadSnapshot(message, detail);
      default -> new GqbeException(message, detail);
    };
  }

  static GqbeException of(String reason, String message) {
    return of(message, ErrorDetail.newBuilder().setReason(reason).build());
  }

  static GqbeException invalid(String message) {
    return of("INVALID_REQUEST", message);
  }

  /** As listed at {@link ErrorDetail#getReason}. A newer server may give others. */
  public String getReason() {
    return detail.getReason();
  }

  /** The name or word at fault. */
  public String getText() {
    return detail.getText();
  }

  /** The entities that the name fits, or nearly fits. */
  public List<Entity> getCandidates() {
    return detail.getCandidatesList();
  }

  /** What to write instead of the text. */
  public List<String> getSuggestions() {
    return detail.getSuggestionsList();
  }

  /** A field or an option is missing, malformed or past its limit. */
  public static final class InvalidRequest extends GqbeException {
    private InvalidRequest(String message, ErrorDetail detail) {
      super(message, detail);
    }
  }

  /** The text fits all the candidates; send the id of one. */
  public static final class AmbiguousName extends GqbeException {
    private AmbiguousName(String message, ErrorDetail detail) {
      super(message, detail);
    }
  }

  /** Nothing is called by the text; see the suggestions. */
  public static final class UnknownName extends GqbeException {
    private UnknownName(String message, ErrorDetail detail) {
      super(message, detail);
    }
  }

  /** The word is found nowhere; see the suggestions. */
  public static final class UnknownWord extends GqbeException {
    private UnknownWord(String message, ErrorDetail detail) {
      super(message, detail);
    }
  }

  /** In no example are the entities connected. */
  public static final class NotConnected extends GqbeException {
    private NotConnected(String message, ErrorDetail detail) {
      super(message, detail);
    }
  }

  /** The server, or one of its shards, stayed out of reach through the retries. */
  public static final class Unavailable extends GqbeException {
    private Unavailable(String message, ErrorDetail detail) {
      super(message, detail);
    }
  }

  /** The server's queue is full; try again later. */
  public static final class Overloaded extends GqbeException {
    private Overloaded(String message, ErrorDetail detail) {
      super(message, detail);
    }
  }

  /** The call's time ran out. */
  public static final class DeadlineExceeded extends GqbeException {
    private DeadlineExceeded(String message, ErrorDetail detail) {
      super(message, detail);
    }
  }

  /** The calling thread was interrupted. */
  public static final class Cancelled extends GqbeException {
    private Cancelled(String message, ErrorDetail detail) {
      super(message, detail);
    }
  }

  /** The token is missing or wrong. */
  public static final class Unauthenticated extends GqbeException {
    private Unauthenticated(String message, ErrorDetail detail) {
      super(message, detail);
    }
  }

  /** The server's index is damaged. */
  public static final class BadSnapshot extends GqbeException {
    private BadSnapshot(String message, ErrorDetail detail) {
      super(message, detail);
    }
  }
}
