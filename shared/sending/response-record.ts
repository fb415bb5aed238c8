import type { Transform } from "node:stream";
import { constants, createBrotliDecompress, createGunzip, createInflate, createInflateRaw } from "node:zlib";
import pLimit from "p-limit";
import { RECORDED_BODY_BYTES, type TargetResponse } from "../model/response.ts";
import type { ResponseHead } from "../rules/answers.ts";

export const RECORDED_HEADER_BYTES = 16 * 1024;
export const MAX_READ_BYTES = 10 * 1024 * 1024;
/** Holds the recorded part even if the target flushed its compressor after every byte. */
const KEPT_COMPRESSED_BYTES = 128 * 1024;

// With these, a stream that was cut short gives what it has instead of an error.
const ZLIB_OPTIONS = { finishFlush: constants.Z_SYNC_FLUSH };
const BROTLI_OPTIONS = { finishFlush: constants.BROTLI_OPERATION_FLUSH };

const gunzip = (): Transform => createGunzip(ZLIB_OPTIONS);
/** Servers send `deflate` both with and without its zlib wrapper. */
const DECODERS = new Map<string, (() => Transform)[]>([
  ["gzip", [gunzip]],
  ["x-gzip", [gunzip]],
  ["deflate", [() => createInflate(ZLIB_OPTIONS), () => createInflateRaw(ZLIB_OPTIONS)]],
  ["br", [() => createBrotliDecompress(BROTLI_OPTIONS)]],
]);

/** A few bytes of Brotli can make its decoder fill a 16 MiB window. */
const limitDecoding = pLimit(2);

/** Keeps of a response only what its execution records. */
export class ResponseRecorder {
  readonly head: ResponseHead;
  readonly #decoders: (() => Transform)[];
  readonly #kept: Buffer[] = [];
  #size = 0;

  /** `rawHeaders` holds names and values in turn. */
  constructor(status: number, rawHeaders: string[]) {
    const headers = joinHeaders(rawHeaders);
    this.head = { status, headers: headersThatFit(headers) };
    this.#decoders = DECODERS.get(headers.get("content-encoding")?.toLowerCase() ?? "") ?? [];
  }

  /** False once no more should be read. */
  add(chunk: Buffer): boolean {
    const room = (this.#decoders.length > 0 ? KEPT_COMPRESSED_BYTES : RECORDED_BODY_BYTES) - this.#size;
    // A copy, since a slice would keep the whole packet that it came in.
    if (room > 0) this.#kept.push(Buffer.from(chunk.subarray(0, room)));
    this.#size = Math.min(this.#size + chunk.length, MAX_READ_BYTES);
    return this.#size < MAX_READ_BYTES;
  }

  async finish(): Promise<TargetResponse> {
    const received = Buffer.concat(this.#kept);
    const decoded = await this.#decoded(received);
    // What can't be decoded is recorded as it came: it is often plain text under a wrong label.
    const body = decoded ?? received;
    return {
      ...this.head,
      body: body.toString("utf8", 0, RECORDED_BODY_BYTES),
      size: this.#size,
      ...(decoded && {
        isCutAfterDecoding: decoded.length > RECORDED_BODY_BYTES || this.#size > received.length,
      }),
    };
  }

  async #decoded(received: Buffer): Promise<Buffer | undefined> {
    for (const createDecoder of received.length > 0 ? this.#decoders : []) {
      const decoded = await limitDecoding(() => decodeStart(createDecoder(), received));
      if (decoded) return decoded;
    }
    return undefined;
  }
}

function decodeStart(decoder: Transform, compressed: Buffer): Promise<Buffer | undefined> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let size = 0;
    decoder.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > RECORDED_BODY_BYTES) decoder.destroy();
    });
    decoder.on("error", () => resolve(size > 0 ? Buffer.concat(chunks) : undefined));
    decoder.on("end", () => decoder.destroy());
    decoder.on("close", () => resolve(Buffer.concat(chunks)));
    decoder.end(compressed);
  });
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
