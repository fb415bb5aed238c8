const FRAME_START = Buffer.from([0x28, 0xb5, 0x2f, 0xfd]);

/** RFC 9659 allows no more in HTTP. */
const LARGEST_WINDOW_BYTES = 8 * 2 ** 20;

/** The decoder moves its whole window after each block, however small, and meanwhile nothing else runs. */
const MOST_MOVED_BYTES = 2 ** 32;
const MOST_BLOCKS = 20_000;

/** RFC 8878, section 3.1.1.1. */
function windowOf(frame: Buffer): number {
  const [flags = 0, descriptor = 0] = frame.subarray(FRAME_START.length);
  const isSingleSegment = (flags & 0x20) !== 0;
  if (!isSingleSegment) return 2 ** (10 + (descriptor >> 3)) * (1 + (descriptor & 7) / 8);
  const sizeAt = FRAME_START.length + 1 + ([0, 1, 2, 4][flags & 3] ?? 0);
  return frame.subarray(sizeAt, sizeAt + 2 ** (flags >> 6)).reduceRight((size, byte) => size * 256 + byte, 0);
}

function largestWindowIn(bytes: Buffer): number {
  let largest = 0;
  for (let at = bytes.indexOf(FRAME_START); at >= 0; at = bytes.indexOf(FRAME_START, at + 1))
    largest = Math.max(largest, windowOf(bytes.subarray(at, at + 18)));
  return largest;
}

/** Node has no zstd of its own before version 22. */
export async function decodeZstd(compressed: Buffer, mostBytes: number): Promise<Buffer | undefined> {
  const window = largestWindowIn(compressed);
  if (window > LARGEST_WINDOW_BYTES) return undefined;
  const { Decompress } = await import("fzstd");
  const mostBlocks = Math.min(MOST_BLOCKS, MOST_MOVED_BYTES / window);
  const blocks: Uint8Array[] = [];
  let size = 0;
  try {
    new Decompress((block) => {
      size += block.length;
      if (blocks.push(block) > mostBlocks || size > mostBytes) throw new Error("Enough is decoded");
    }).push(compressed, true);
  } catch {
    if (size === 0) return undefined;
  }
  return Buffer.concat(blocks);
}
