import type { Transform } from "node:stream";
import { constants, createBrotliDecompress, createGunzip, createInflate, createInflateRaw } from "node:zlib";
import pLimit from "p-limit";
import type { HeaderList } from "../rules/trigger-input.ts";
import { decodeZstd } from "./decode-zstd.ts";

/** Stops soon after `mostBytes`. Of a stream that was cut short it gives what there is, and of other bytes undefined. */
type Decoder = (compressed: Buffer, mostBytes: number) => Promise<Buffer | undefined>;

function streaming(createDecoder: () => Transform): Decoder {
  return (compressed, mostBytes) =>
    new Promise((resolve) => {
      const decoder = createDecoder();
      const chunks: Buffer[] = [];
      let size = 0;
      decoder.on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        size += chunk.length;
        if (size > mostBytes) decoder.destroy();
      });
      decoder.on("error", () => resolve(size > 0 ? Buffer.concat(chunks) : undefined));
      decoder.on("end", () => decoder.destroy());
      decoder.on("close", () => resolve(Buffer.concat(chunks)));
      decoder.end(compressed);
    });
}

const ZLIB_OPTIONS = { finishFlush: constants.Z_SYNC_FLUSH };
const gunzip = streaming(() => createGunzip(ZLIB_OPTIONS));
const inflate = streaming(() => createInflate(ZLIB_OPTIONS));
const inflateRaw = streaming(() => createInflateRaw(ZLIB_OPTIONS));

const DECODERS = new Map<string, Decoder>([
  ["gzip", gunzip],
  ["x-gzip", gunzip],
  // Servers send it both with and without its zlib wrapper.
  ["deflate", async (...input) => (await inflate(...input)) ?? inflateRaw(...input)],
  ["br", streaming(() => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH }))],
  ["zstd", decodeZstd],
]);

const MOST_STACKED_CODINGS = 3;

/** A few bytes of Brotli can make its decoder fill a 16 MiB window. */
const limitDecoding = pLimit(2);

/** Undefined if the body is not coded, or in a way that can't be decoded. */
export function decoderFor(contentEncoding = ""): Decoder | undefined {
  const codings = (contentEncoding.toLowerCase().match(/[^\s,]+/g) ?? []).filter(
    (name) => name !== "identity",
  );
  const isDecodable = codings.length <= MOST_STACKED_CODINGS && codings.every((name) => DECODERS.has(name));
  if (codings.length === 0 || !isDecodable) return undefined;
  return (compressed, mostBytes) =>
    limitDecoding(async () => {
      let bytes: Buffer | undefined = compressed;
      for (const name of codings.toReversed()) bytes &&= await DECODERS.get(name)?.(bytes, mostBytes);
      return bytes;
    });
}

/** The caller's HTTP client adds `Accept-Encoding` by itself. Offers of what could not be recorded are left out. */
export function offeringDecodable(headers: HeaderList): HeaderList {
  return headers.map(([name, value]) => {
    if (name.toLowerCase() !== "accept-encoding") return [name, value];
    const offers = value.split(",").filter((offer) => {
      const coding = offer.replace(/;.*/, "").trim().toLowerCase();
      return ["", "identity"].includes(coding) || DECODERS.has(coding) || /q=0\.?0*\s*$/i.test(offer);
    });
    return [name, offers.length > 0 ? offers.join(",").trim() : "identity"];
  });
}
