import type { CallAudit } from "../audit/call-audit.ts";
import type { Preconditions } from "../contract/preconditions.ts";
import { ApiError } from "../runtime/errors.ts";

/** What a call brings to a change of a policy or a pause. */
export interface ConditionalCall {
  headers: Preconditions;
  audit: CallAudit;
}

/** Refuses a change that was meant for another state of a policy or pause than `current`. */
export function checkPreconditions(
  { "if-match": versions, "if-none-match": none }: Preconditions,
  current: { version: string } | undefined,
  what: "policy" | "pause",
): void {
  const fail = (field: string, message: string): never => {
    throw new ApiError("PreconditionFailed", message, { field });
  };
  if (none && current) fail("if-none-match", `There is already such a ${what}`);
  if (versions === undefined) return;
  if (!current) fail("if-match", `The ${what} is gone`);
  else if (versions !== "*" && !versions.split(",").includes(current.version))
    fail("if-match", `The ${what} has changed since that version`);
}
