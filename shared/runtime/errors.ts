export const STATUS_BY_ERROR_TAG = {
  BadRequest: 400,
  Unauthorized: 401,
  QuotaExceeded: 402,
  Forbidden: 403,
  NotFound: 404,
  MethodNotAllowed: 405,
  Conflict: 409,
  Gone: 410,
  PreconditionFailed: 412,
  PayloadTooLarge: 413,
  UnsupportedMediaType: 415,
  Unavailable: 503,
} as const;

export type ErrorTag = keyof typeof STATUS_BY_ERROR_TAG;

/** A refusal meant for the caller. Any other error is ours, and reaches the caller as `Unavailable`. */
export class ApiError extends Error {
  override readonly name = "ApiError";
  readonly tag: ErrorTag;
  /** Set if the error is about one field, such as `ttr-url` or `items[3].url`. */
  readonly field: string | undefined;

  constructor(tag: ErrorTag, message: string, options?: ErrorOptions & { field?: string | undefined }) {
    super(message, options);
    this.tag = tag;
    this.field = options?.field;
  }
}

export function reusedIdempotencyKey(): ApiError {
  const field = "ttr-idempotency-key";
  return new ApiError("Conflict", `${field} was used for a different request within the last 24 hours`, {
    field,
  });
}

/** A call that is refused has changed nothing, and no repeat of it will come. */
export function isRefusal(error: unknown): error is ApiError {
  return error instanceof ApiError && error.tag !== "Unavailable";
}
