import fc from "fast-check";
import { expect, test } from "vitest";
import { count, FLAG, seconds, secondsList } from "../../shared/rules/field-kinds.ts";

const WEEK = 604_800;
const length = seconds(1, WEEK);
const lengths = secondsList(3, WEEK);

test.each([
  ["90", 90],
  [" 90S ", 90],
  ["5m", 300],
  ["5 mins", 300],
  ["1.1h", 3960],
  ["1h30m", 5400],
  ["1 hour  30 minutes", 5400],
  ["2 Days", 172_800],
  ["1w", WEEK],
])("%j is %i seconds", (text, expected) => {
  expect(length.fromText(text, "f")).toBe(expected);
});

test.each(["", "soon", "-5", "5ms", "1 month", "1h30", "1.2.3", "1e3", "5s,5m"])(
  "%j is no length of time",
  (text) => {
    expect(() => length.fromText(text, "ttr-f")).toThrow(
      /^ttr-f must be seconds, or a length of time such as/,
    );
  },
);

test.each(["0", "0.5", "8d", "9".repeat(400)])("a length out of bounds is refused with them", (text) => {
  expect(() => length.fromText(text, "f")).toThrow("f must be whole seconds from 1 to 604800 (7d)");
});

test("a spreadsheet's thousand is not read as one second", () => {
  expect(() => length.fromText("1.000", "f")).toThrow("could be thousands or a fraction");
  expect(length.fromText("1.000s", "f")).toBe(1);
});

test("a list takes any spacing, and has a least and a most", () => {
  expect(lengths.fromText("0.5,5m , 2h,", "f")).toEqual([0.5, 300, 7200]);
  for (const text of ["", "1,2,3,4"]) expect(() => lengths.fromText(text, "f")).toThrow("must hold 1 to 3");
  expect(() => lengths.fromText("5s, x", "f")).toThrow('got "x"');
});

test("lengths of time come back from their own text", () => {
  const round = fc.tuple(fc.nat(7), fc.constantFrom(0.25, 1, 60, 3600, 86_400)).map(([n, unit]) => n * unit);
  const lists = fc.array(fc.oneof(fc.nat(WEEK), round), { minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(lists, (list) => void expect(lengths.fromText(lengths.toText(list), "f")).toEqual(list)),
    { seed: 1 },
  );
  expect(lengths.toText([0, 90, 300, 7200, 86_400])).toBe("0s, 90s, 5m, 2h, 1d");
});

test("a count is plain digits, and a flag a word for yes or no", () => {
  expect([" 7 ", "7.0"].map((text) => count(1, 9).fromText(text, "f"))).toEqual([7, 7]);
  for (const text of ["", "0", "10", "0x2", "2.5", "2.000"])
    expect(() => count(1, 9).fromText(text, "f")).toThrow("f must be a whole number from 1 to 9");
  expect(["TRUE", "yes", "0"].map((text) => FLAG.fromText(text, "f"))).toEqual([true, true, false]);
  expect(() => FLAG.fromText("maybe", "f")).toThrow("f must be true or false");
});
