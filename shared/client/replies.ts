import { type ErrorTag, STATUS_BY_ERROR_TAG } from "../runtime/errors.ts";
import { isJsonObject, jsonIn } from "../runtime/json.ts";
import { DuecallError } from "./errors.ts";

function isErrorTag(tag: unknown): tag is ErrorTag {
  return typeof tag === "string" && Object.hasOwn(STATUS_BY_ERROR_TAG, tag);
}

/** The JSON of a successful reply. Any other reply is thrown as a `DuecallError`. */
export function readReply(status: number, text: string, baseUrl: string): unknown {
  if (status === 204) return undefined;
  const json = jsonIn(text);
  const body = isJsonObject(json) ? json : undefined;
  if (status === 200 && body) return body;
  if (isErrorTag(body?._tag)) {
    const field = typeof body.field === "string" ? body.field : undefined;
    throw new DuecallError(body._tag, String(body.message), { status, field });
  }

  const answered = `${baseUrl} answered ${status}${typeof body?.message === "string" ? ` (${body.message})` : ""}`;
  if (status === 429) throw new DuecallError("Throttled", answered, { status });
  if (status === 413) throw new DuecallError("PayloadTooLarge", answered, { status });
  if (status >= 500) throw new DuecallError("Unavailable", answered, { status });
  throw new DuecallError(
    "UnexpectedReply",
    `${answered}, but not as Duecall would. Is it the API's URL, with its stage?`,
    { status },
  );
}
