import { DuecallError, type DuecallErrorTag } from "../../shared/client/errors.ts";
import { ApiError } from "../../shared/runtime/errors.ts";

export const EXIT_CODES = {
  failed: 1,
  badInput: 2,
  notAllowed: 3,
  notFound: 4,
  wrongState: 5,
  quotaExceeded: 6,
  unavailable: 7,
  interrupted: 130,
} as const;

export type FailureKind = keyof typeof EXIT_CODES;

const KIND_BY_TAG: Record<DuecallErrorTag, FailureKind> = {
  BadRequest: "badInput",
  PayloadTooLarge: "badInput",
  UnsupportedMediaType: "badInput",
  MethodNotAllowed: "badInput",
  Unauthorized: "notAllowed",
  Forbidden: "notAllowed",
  NotFound: "notFound",
  Conflict: "wrongState",
  PreconditionFailed: "wrongState",
  Gone: "wrongState",
  QuotaExceeded: "quotaExceeded",
  Unavailable: "unavailable",
  Network: "unavailable",
  Throttled: "unavailable",
  UnexpectedReply: "unavailable",
};

/** Ends a command with a message for the user. `details` are printed under it, one a line. */
export class Failure extends Error {
  readonly kind: FailureKind;
  readonly details: readonly string[];

  constructor(kind: FailureKind, message: string, details: readonly string[] = []) {
    super(message);
    this.kind = kind;
    this.details = details;
  }
}

export function badInput(message: string, details?: readonly string[]): Failure {
  return new Failure("badInput", message, details);
}

export function toFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (error instanceof DuecallError || error instanceof ApiError) {
    return new Failure(KIND_BY_TAG[error.tag], error.message);
  }
  return new Failure("failed", error instanceof Error ? error.message || error.name : String(error));
}
