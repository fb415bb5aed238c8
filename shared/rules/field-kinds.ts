import * as v from "valibot";
import { isoTime } from "./durations.ts";
import { quote, refuseField } from "./refusal.ts";
import { integerIn, oneOf, Text } from "./text-schemas.ts";

/** One kind of value that a trigger's field can have: in JSON, in text and in the store. */
export interface FieldKind<Value, Stored = Value> {
  /** The value in JSON. */
  schema: v.GenericSchema<unknown, Value>;
  /** What a header may hold. */
  headerSchema: v.GenericSchema<string, string>;
  /** Stands for the value in `--help`. A flag has none. */
  placeholder?: string;
  choices?: readonly string[];
  /** Its text has commas, so its header and its option may be repeated. */
  isList?: true;
  /** From a header, an option, a cell or a form. Refuses by `name`. */
  fromText(text: string, name: string): Value;
  toText(value: Value): string;
  /** Refuses what the schema cannot, and returns the value's clean spelling. */
  check?(value: Value, name: string, checkUrl: (url: string, name: string) => string): Value;
  /** These two are for a value that is not stored as it is given. */
  toStored?(value: Value, resolveTime: (text: string) => number): Stored;
  fromStored?(stored: Stored): Value;
}

/** A kind whose text is read by `read`, and then checked like its JSON. */
function kindOf<Value>(
  schema: v.GenericSchema<unknown, Value>,
  placeholder: string,
  read: (given: string, name: string) => unknown,
): FieldKind<Value> {
  function fromText(given: string, name: string): Value {
    const result = v.safeParse(schema, read(given, name));
    return result.success ? result.output : refuseField(name, result.issues[0].message);
  }
  return { schema, headerSchema: v.string(), placeholder, fromText, toText: String };
}

export function text<Value extends string>(
  schema: v.GenericSchema<string, Value>,
  placeholder: string,
): FieldKind<Value> {
  return { ...kindOf(schema, placeholder, (given) => given), headerSchema: schema };
}

export function choice<const Words extends readonly string[]>(choices: Words): FieldKind<Words[number]> {
  return { ...text(oneOf(choices), "choice"), choices };
}

export const TARGET_URL: FieldKind<string> = {
  ...text(Text, "url"),
  check: (url, name, checkUrl) => checkUrl(url, name),
};

/** Its `now` is the moment of the call, and its zone the trigger's. */
export const TIME: FieldKind<string, number> = {
  ...text(Text, "time"),
  toStored: (time, resolveTime) => resolveTime(time),
  fromStored: isoTime,
};

export const FLAG: FieldKind<boolean> = {
  schema: v.boolean(),
  headerSchema: oneOf(["true", "false"]),
  fromText(given, name) {
    if (!/^(true|yes|1|false|no|0)$/i.test(given.trim())) refuseField(name, "must be true or false");
    return /^(true|yes|1)$/i.test(given.trim());
  },
  toText: String,
};

export function count(min: number, max: number): FieldKind<number> {
  const read = (given: string): unknown => (/^\d+(\.00?)?$/.test(given.trim()) ? Number(given) : given);
  return kindOf(integerIn(min, max), "count", read);
}

const UNIT_SECONDS = { w: 604_800, d: 86_400, h: 3600, m: 60, s: 1 };
const AMOUNT =
  /(\d+(?:\.\d+)?) ?(?:(w)(?:eeks?)?|(d)(?:ays?)?|(h)(?:(?:ou)?rs?)?|(m)(?:in(?:ute)?s?)?|(s)(?:ec(?:ond)?s?)?) ?/gy;

/** From `90`, `90s`, `1.5h`, `1h30m` or `2 days`. */
export function secondsIn(given: string, name: string): number {
  const length = given
    .trim()
    .toLowerCase()
    .replace(/\s+/g, " ")
    .replace(/^[\d.]+$/, "$&s");
  const amounts = [...length.matchAll(AMOUNT)];
  if (amounts.length === 0 || amounts.map(([whole]) => whole).join("") !== length) {
    refuseField(
      name,
      `must be seconds, or a length of time such as 90s, 5m, 2h or 1d; got ${quote(given.trim())}`,
    );
  }
  if (/^[1-9]\d{0,2}\.\d{3}$/.test(given.trim()))
    refuseField(
      name,
      `could be thousands or a fraction: ${quote(given.trim())}. Leave out the point, or add the unit s`,
    );
  const total = amounts.reduce(
    (sum, [, amount, ...unit]) =>
      sum + Number(amount) * UNIT_SECONDS[unit.join("") as keyof typeof UNIT_SECONDS],
    0,
  );
  // In binary, 1.1h is a hair over 3,960 seconds.
  return Math.round(total * 1000) / 1000;
}

/** In the largest unit, up to days, that needs no fraction. */
function secondsAsText(length: number): string {
  const unit =
    (["d", "h", "m"] as const).find((each) => length > 0 && length % UNIT_SECONDS[each] === 0) ?? "s";
  return `${length / UNIT_SECONDS[unit]}${unit}`;
}

export function seconds(min: number, max: number): FieldKind<number> {
  const schema = integerIn(min, max, `must be whole seconds from ${min} to ${max} (${secondsAsText(max)})`);
  return { ...kindOf(schema, "duration", secondsIn), toText: secondsAsText };
}

export function secondsList(maxLength: number, max: number): FieldKind<number[]> {
  const bounds = `must be seconds from 0 to ${max} (${secondsAsText(max)})`;
  const length = `must hold 1 to ${maxLength} lengths of time`;
  const schema = v.pipe(
    v.array(v.pipe(v.number(bounds), v.minValue(0, bounds), v.maxValue(max, bounds))),
    v.minLength(1, length),
    v.maxLength(maxLength, length),
  );
  const read = (given: string, name: string): number[] =>
    given.split(",").flatMap((part) => (part.trim() === "" ? [] : secondsIn(part, name)));
  return {
    ...kindOf(schema, "durations", read),
    isList: true,
    toText: (lengths) => lengths.map(secondsAsText).join(", "),
  };
}
