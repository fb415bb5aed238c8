import { isNode, LineCounter, parseDocument } from "yaml";
import { MAX_BATCH_BYTES } from "../../../shared/contract/size-limits.ts";
import { badInput, toFailure } from "../failure.ts";
import { likelyCause } from "../files/likely-cause.ts";
import type { Problems } from "../files/problems.ts";
import { nameOfFile, readText } from "../files/text.ts";
import { valuesOf } from "./document-values.ts";

const MAX_FILE_CHARACTERS = 2 * MAX_BATCH_BYTES;

export interface Document {
  value: unknown;
  lineOf(...path: (string | number)[]): number;
}

/** JSON is YAML too, so one parser reads both and knows the line of each value. */
export async function readDocument(path: string, problems: Problems): Promise<Document> {
  let text = "";
  for await (const piece of readText(path)) {
    text += piece;
    if (text.length > MAX_FILE_CHARACTERS) {
      throw badInput(
        `${nameOfFile(path)} is too large: a scope holds at most 4 MiB. For one-off loads use \`duecall import\`.`,
      );
    }
  }
  // The parser knows every line break but a lone CR.
  text = text.replace(/\r(?!\n)/g, "\n");
  const lineCounter = new LineCounter();
  // An anchor's value is met once for each use.
  const reported = new Set<string>();
  const addProblem = (offset: number, message: string): void => {
    if (!reported.has(offset + message)) problems.add(lineCounter.linePos(offset).line, message);
    reported.add(offset + message);
  };
  // Pretty errors quote the file's lines, which may hold secrets.
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false });
  for (const { code, message, pos } of [...document.errors, ...document.warnings].slice(0, 1)) {
    const line = text.split("\n")[lineCounter.linePos(pos[0]).line - 1] ?? "";
    const problem =
      code === "MULTIPLE_DOCS" ? "A file holds one YAML document" : (likelyCause(line) ?? message);
    const hint = text.charAt(pos[0] - 1) === "$" ? ". Inside { } or [ ], put quotes around a variable" : "";
    addProblem(pos[0], `not valid YAML or JSON: ${problem}${hint}`);
  }
  problems.throwIfAny();

  const lineOf = (...keys: (string | number)[]): number => {
    const node = document.getIn(keys, true);
    return lineCounter.linePos((isNode(node) && node.range?.[0]) || 0).line;
  };
  let value: unknown;
  try {
    value = valuesOf(document, addProblem);
  } catch (error) {
    throw badInput(`${nameOfFile(path)} is not valid YAML: ${toFailure(error).message}`);
  }
  problems.throwIfAny();
  return { value, lineOf };
}
