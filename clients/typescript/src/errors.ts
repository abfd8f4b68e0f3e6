import type { Entity, ErrorDetail } from "./gqbe/v1/query.js";

/** The base of every error that the client throws. `reason` is stable; the message is for people. */
export class GqbeError extends Error {
  static readonly reason: string = "INTERNAL";

  /** As listed at ErrorDetail in the proto. A newer server may give others. */
  readonly reason: string;
  /** The name or word at fault. */
  readonly text: string;
  /** The entities that the name fits, or nearly fits. */
  readonly candidates: readonly Entity[];
  /** What to write instead of `text`. */
  readonly suggestions: readonly string[];

  constructor(message: string, detail: Partial<ErrorDetail> = {}) {
    super(message);
    this.name = new.target.name;
    this.reason = detail.reason || new.target.reason;
    this.text = detail.text ?? "";
    this.candidates = detail.candidates ?? [];
    this.suggestions = detail.suggestions ?? [];
  }
}

/** A field or an option is missing, malformed or past its limit. */
export class InvalidRequestError extends GqbeError {
  static override readonly reason = "INVALID_REQUEST";
}

/** `text` fits all `candidates`; send the id of one. */
export class AmbiguousNameError extends GqbeError {
  static override readonly reason = "AMBIGUOUS_NAME";
}

/** Nothing is called `text`; see `suggestions`. */
export class UnknownNameError extends GqbeError {
  static override readonly reason = "UNKNOWN_NAME";
}

/** The word `text` is found nowhere; see `suggestions`. */
export class UnknownWordError extends GqbeError {
  static override readonly reason = "UNKNOWN_WORD";
}

/** In no example are the entities connected. */
export class NotConnectedError extends GqbeError {
  static override readonly reason = "NOT_CONNECTED";
}

/** The server, or one of its shards, stayed out of reach through the retries. */
export class UnavailableError extends GqbeError {
  static override readonly reason = "UNAVAILABLE";
}

/** The server's queue is full; try again later. */
export class OverloadedError extends GqbeError {
  static override readonly reason = "OVERLOADED";
}

/** The call's time ran out. */
export class DeadlineExceededError extends GqbeError {
  static override readonly reason = "DEADLINE_EXCEEDED";
}

/** The call's signal was aborted. */
export class CancelledError extends GqbeError {
  static override readonly reason = "CANCELLED";
}

/** The token is missing or wrong. */
export class UnauthenticatedError extends GqbeError {
  static override readonly reason = "UNAUTHENTICATED";
}

/** The server's index is damaged. */
export class SnapshotError extends GqbeError {
  static override readonly reason = "BAD_SNAPSHOT";
}
