import { RECORDED_BODY_BYTES, type TargetResponse, WHOLE_BODY_BYTES } from "../model/response.ts";
import type { ResponseHead } from "../rules/answers.ts";
import { decoderFor } from "./content-codings.ts";

export const RECORDED_HEADER_BYTES = 16 * 1024;
export const MAX_READ_BYTES = 10 * 1024 * 1024;
/** Holds the recorded part even if the target flushed its compressor after every byte, and a whole block of zstd. */
const KEPT_COMPRESSED_BYTES = 129 * 1024;

/** Keeps of a response only what its execution records. */
export class ResponseRecorder {
  readonly head: ResponseHead;
  readonly #decode: ReturnType<typeof decoderFor>;
  readonly #kept: Buffer[] = [];
  readonly #wantedBytes: number;
  #size = 0;

  /** `rawHeaders` holds names and values in turn. */
  constructor(status: number, rawHeaders: string[], readsWholeBody = false) {
    this.#wantedBytes = readsWholeBody ? WHOLE_BODY_BYTES + 1 : RECORDED_BODY_BYTES;
    const headers = joinHeaders(rawHeaders);
    this.head = { status, headers: headersThatFit(headers) };
    this.#decode = decoderFor(headers.get("content-encoding"));
  }

  /** False once no more should be read. */
  add(chunk: Buffer): boolean {
    const room = this.#wantedBytes + (this.#decode ? KEPT_COMPRESSED_BYTES : 0) - this.#size;
    // A copy, since a slice would keep the whole packet that it came in.
    if (room > 0) this.#kept.push(Buffer.from(chunk.subarray(0, room)));
    this.#size = Math.min(this.#size + chunk.length, MAX_READ_BYTES);
    return this.#size < MAX_READ_BYTES;
  }

  async finish(): Promise<{ response: TargetResponse; wholeBody?: Buffer }> {
    const received = Buffer.concat(this.#kept.splice(0));
    const decoded = received.length > 0 ? await this.#decode?.(received, this.#wantedBytes) : undefined;
    // What can't be decoded is recorded as it came: it is often plain text under a wrong label.
    const body = decoded ?? received;
    const response = {
      ...this.head,
      body: body.toString("utf8", 0, RECORDED_BODY_BYTES),
      size: this.#size,
      ...(decoded && {
        isCutAfterDecoding: decoded.length > RECORDED_BODY_BYTES || this.#size > received.length,
      }),
    };
    return this.#wantedBytes > WHOLE_BODY_BYTES
      ? { response, wholeBody: body.subarray(0, this.#wantedBytes) }
      : { response };
  }
}

function joinHeaders(rawHeaders: string[]): Map<string, string> {
  const headers = new Map<string, string>();
  for (let index = 0; index < rawHeaders.length; index += 2) {
    const name = rawHeaders[index]?.toLowerCase() ?? "";
    const value = rawHeaders[index + 1] ?? "";
    headers.set(name, headers.has(name) ? `${headers.get(name)}, ${value}` : value);
  }
  headers.delete("set-cookie");
  return headers;
}

/** The largest headers are left out first, so that they do not crowd out `Retry-After`. */
function headersThatFit(headers: Map<string, string>): Record<string, string> {
  const sizeOf = ([name, value]: [string, string]): number => name.length + Buffer.byteLength(value);
  const entries = [...headers];
  let excess = entries.reduce((total, entry) => total + sizeOf(entry), -RECORDED_HEADER_BYTES);
  if (excess <= 0) return Object.fromEntries(entries);
  const fitting = new Map(headers);
  for (const entry of entries.sort((a, b) => sizeOf(b) - sizeOf(a))) {
    if (excess <= 0) break;
    fitting.delete(entry[0]);
    excess -= sizeOf(entry);
  }
  return Object.fromEntries(fitting);
}
