import { type Document, Scalar, visit } from "yaml";
import { isJsonObject } from "../../../shared/runtime/json.ts";
import { withVariables } from "./variables.ts";

type Path = (string | number)[];
type OnProblem = (offset: number, message: string) => void;

const NUMBER_OR_FLAG = /^(?:-?\d+(?:\.\d+)?|true|false)$/;
const TEXT_FIELDS: Path = [
  "tag",
  "tags",
  "customKey",
  "title",
  "headers",
  "body",
  "bodyBase64",
  "scheduledAt",
];

/** The default allows an anchor only 100 uses, and a file may share one among 1,000 triggers. */
const MOST_ALIASES = 10_000;
const MOST_DEPTH = 200;

/** YAML would read `01234` as 1234. In these places, digits are text. */
function takesText([section, , field = ""]: Path): boolean {
  return (section !== "policies" && section !== "triggers") || TEXT_FIELDS.includes(field);
}

function scalarAt(path: Path, { value, source = "", range }: Scalar, onProblem: OnProblem): unknown {
  const report = (message: string): void => onProblem(range?.[0] ?? 0, message);
  if (typeof value === "string") {
    const text = withVariables(value, process.env, report);
    const isTyped = text !== value && !takesText(path) && NUMBER_OR_FLAG.test(text.trim());
    return isTyped ? JSON.parse(text.trim().replace(/^(-?)0+(?=\d)/, "$1")) : text;
  }
  if (value === null || !takesText(path)) return value;
  const isInJsonBody = path[2] === "body" && path.length > 3;
  if (!isInJsonBody || typeof value === "object") return source;
  if (typeof value === "number" && JSON.stringify(value) !== source) {
    report(
      `${path.slice(2).join(".")} would not be sent as it is typed. Put quotes around it to send it as text, or write the number in its shortest form`,
    );
  }
  return value;
}

/**
 * The document's data, with its variables filled in. That follows parsing, so that no value can change the file's
 * structure, and follows aliases, since what a value means depends on where it is used.
 */
export function valuesOf(document: Document, onProblem: OnProblem): unknown {
  visit(document, {
    Scalar(role, node) {
      if (role !== "key") node.value = Object.assign(new Scalar(node.value), node);
      else if (typeof node.value === "number") node.value = node.source;
    },
  });
  function resolved(value: unknown, path: Path): unknown {
    if (path.length > MOST_DEPTH) throw new Error("it is nested too deeply, or an alias holds itself");
    if (value instanceof Scalar) return scalarAt(path, value, onProblem);
    if (Array.isArray(value)) return value.map((entry, index) => resolved(entry, [...path, index]));
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value)
        .filter(([name]) => path.length > 0 || !name.startsWith("x-"))
        .map(([name, entry]) => {
          const offset = (entry instanceof Scalar && entry.range?.[0]) || 0;
          const filledName = withVariables(name, process.env, (message) => onProblem(offset, message));
          return [filledName, resolved(entry, [...path, name])];
        }),
    );
  }
  return resolved(document.toJS({ maxAliasCount: MOST_ALIASES }), []);
}
