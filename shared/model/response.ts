import type { Blob } from "./stored.ts";

/** How long after its timeout an attempt may still be reading the response's body. */
export const BODY_GRACE_SECONDS = 30;

export const RECORDED_BODY_BYTES = 10_240;
export const WHOLE_BODY_BYTES = 1024 * 1024;

export interface TargetResponse {
  status: number;
  /** Lower-case names, without `set-cookie`, at most 16 KiB in all. */
  headers: Record<string, string>;
  /** The first 10,240 decoded bytes, as UTF-8. */
  body: string;
  /** Bytes received. */
  size: number;
  /** Only for a body that was decoded, whose size does not show whether all of it is in `body`. */
  isCutAfterDecoding?: boolean;
  /** With `keepResponse`, unless `body` has it all. */
  whole?: { blob: Blob; isCut?: true };
}

export function isTruncated(response: TargetResponse): boolean {
  return response.isCutAfterDecoding ?? response.size > RECORDED_BODY_BYTES;
}
