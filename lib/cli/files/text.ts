import { createReadStream } from "node:fs";
import { getSystemErrorMap } from "node:util";
import { badInput, Failure } from "../failure.ts";

export function unreadable(path: string, error: unknown): Failure {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return badInput(`Cannot read ${path}: ${getSystemErrorMap().get(errno)?.[1] ?? message}`);
}

export const STANDARD_INPUT = "-";

export function nameOfFile(path: string): string {
  return path === STANDARD_INPUT ? "Standard input" : path;
}

export interface Reading {
  /** For a file with no byte order mark. The default is UTF-8. */
  encoding?: string;
  /** What to do about a file in another encoding. */
  advice?: string;
}

const ENCODINGS_BY_MARK: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be", efbbbf: "utf-8" };

function markedEncoding(start: Buffer): string | undefined {
  return ENCODINGS_BY_MARK[start.toString("hex", 0, 2)] ?? ENCODINGS_BY_MARK[start.toString("hex", 0, 3)];
}

/** A file's text, in pieces and without its byte order mark. */
export async function* readText(
  path: string,
  { encoding = "utf-8", advice = "Save it as UTF-8." }: Reading = {},
): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  const misread = (): Failure =>
    badInput(`${nameOfFile(path)} is not ${decoder?.encoding.toUpperCase()} text. ${advice}`);
  try {
    for await (const bytes of path === STANDARD_INPUT ? process.stdin : createReadStream(path)) {
      const isStart = !decoder;
      decoder ??= new TextDecoder(markedEncoding(bytes) ?? encoding, { fatal: true });
      const text = decoder.decode(bytes, { stream: true });
      // UTF-16 with no mark decodes as anything else too, with a NUL beside each letter.
      if (isStart && text.slice(0, 2).includes("\0")) throw misread();
      yield text;
    }
    yield decoder?.decode() ?? "";
  } catch (error) {
    if (error instanceof Failure) throw error;
    const isMisread = (error as NodeJS.ErrnoException).code === "ERR_ENCODING_INVALID_ENCODED_DATA";
    throw isMisread ? misread() : unreadable(nameOfFile(path), error);
  }
}
