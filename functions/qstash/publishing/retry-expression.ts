import { quote, refuseField } from "../../../shared/rules/refusal.ts";

/** Arithmetic over `retried`. It is parsed into functions of this file, and never run as code. */

/** Also bounds how deep the parser goes. */
const MOST_CHARACTERS = 256;

type Value = (retried: number) => number;
type Operator = (a: number, b: number) => number;

const SUMS = new Map<string, Operator>([
  ["+", (a, b) => a + b],
  ["-", (a, b) => a - b],
]);
const PRODUCTS = new Map<string, Operator>([
  ["*", (a, b) => a * b],
  ["/", (a, b) => a / b],
  ["%", (a, b) => a % b],
]);
const FUNCTIONS = new Map<string, [apply: (...values: number[]) => number, least: number, most: number]>([
  ["pow", [Math.pow, 2, 2]],
  ["sqrt", [Math.sqrt, 1, 1]],
  ["abs", [Math.abs, 1, 1]],
  ["exp", [Math.exp, 1, 1]],
  ["floor", [Math.floor, 1, 1]],
  ["ceil", [Math.ceil, 1, 1]],
  ["round", [Math.round, 1, 1]],
  ["min", [Math.min, 1, Infinity]],
  ["max", [Math.max, 1, Infinity]],
]);

const TOKEN = /(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|[a-z]+|\S/gi;

export function parseRetryExpression(text: string, name: string): Value {
  if (text.length > MOST_CHARACTERS) refuseField(name, `must be at most ${MOST_CHARACTERS} characters`);
  const tokens: string[] = text.match(TOKEN) ?? [];
  const unexpected = (token: string | undefined): never =>
    refuseField(
      name,
      `is not a valid expression: ${token ? `unexpected ${quote(token)}` : "it ends too soon"}`,
    );
  const takes = (token: string): boolean => tokens[0] === token && tokens.shift() !== undefined;
  const expect = (token: string): boolean => takes(token) || unexpected(tokens[0]);

  function chain(operators: Map<string, Operator>, operand: () => Value): Value {
    let value = operand();
    for (let apply = operators.get(tokens[0] ?? ""); apply; apply = operators.get(tokens[0] ?? "")) {
      tokens.shift();
      const [operator, left, right] = [apply, value, operand()];
      value = (retried) => operator(left(retried), right(retried));
    }
    return value;
  }
  const sum = (): Value => chain(SUMS, () => chain(PRODUCTS, factor));

  function call(word: string): Value {
    const [apply, least, most] = FUNCTIONS.get(word) ?? unexpected(word);
    expect("(");
    const values = [sum()];
    while (takes(",")) values.push(sum());
    expect(")");
    if (values.length < least || values.length > most)
      refuseField(
        name,
        `is not a valid expression: ${word} takes ${least === 1 ? "one value" : "two values"}`,
      );
    return (retried) => apply(...values.map((value) => value(retried)));
  }

  function factor(): Value {
    const token = tokens.shift() ?? unexpected(undefined);
    if (token === "retried") return (retried) => retried;
    if (/^\.?\d/.test(token)) return () => Number(token);
    if (token === "+") return factor();
    if (token === "-") {
      const value = factor();
      return (retried) => -value(retried);
    }
    if (token !== "(") return call(token);
    const inner = sum();
    expect(")");
    return inner;
  }

  const value = sum();
  return tokens.length > 0 ? unexpected(tokens[0]) : value;
}
