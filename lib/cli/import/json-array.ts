import { refuse } from "../../../shared/rules/refusal.ts";
import { likelyCause } from "../files/likely-cause.ts";
import { type FileRow, MAX_ROW_CHARACTERS, UnreadableRow } from "./row.ts";

function parseElement(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message quotes the text, which may hold a secret.
    const cause = text
      .split(/[\r\n]/)
      .map(likelyCause)
      .find(Boolean);
    refuse(
      `not valid JSON; ${cause ?? "look for a missing or extra comma or quote in or after this object"}`,
    );
  }
}

/** Only finds where each element ends, so that an array of any length is parsed one element at a time. */
export async function* jsonArrayRows(pieces: AsyncIterable<string>): AsyncGenerator<FileRow> {
  let [line, startLine, depth] = [1, 1, 0];
  let [element, previous] = ["", ""];
  let state: "outside" | "string" | "escape" | "ended" = "outside";
  for await (const piece of pieces) {
    for (const character of piece) {
      if (character === "\r" || (character === "\n" && previous !== "\r")) line++;
      previous = character;
      if (element === "" && character.trim() === "") continue;
      if (state === "ended") throw new UnreadableRow(line, "text follows the end of the array");
      if (element === "") startLine = line;

      if (state === "escape") state = "string";
      else if (state === "string")
        state = character === "\\" ? "escape" : character === '"' ? "outside" : "string";
      else if (character === '"') state = "string";
      else if ("[{".includes(character) && ++depth === 1) continue;
      else if (("]}".includes(character) && --depth === 0) || (character === "," && depth === 1)) {
        const whole = element;
        if (whole !== "") yield { line: startLine, fields: () => parseElement(whole) };
        element = "";
        if (depth === 0) state = "ended";
        continue;
      }
      element += character;
    }
    if (element.length > MAX_ROW_CHARACTERS)
      throw new UnreadableRow(startLine, "too long: a body is at most 1 MiB");
  }
  if (state !== "ended") {
    throw new UnreadableRow(
      startLine,
      "the array never ends: the file is cut short, or a quote or bracket is missing",
    );
  }
}
