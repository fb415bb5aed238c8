import { isUtf8 } from "node:buffer";
import { validateHeaderName, validateHeaderValue } from "node:http";
import { MAX_FORWARDED_HEADER_BYTES } from "../../../shared/contract/size-limits.ts";
import { shortened } from "../../../shared/http/refusals.ts";
import { NEVER_FORWARDED } from "../../../shared/rules/own-headers.ts";
import { refuse, refuseField } from "../../../shared/rules/refusal.ts";
import type { HeaderList } from "../../../shared/rules/trigger-input.ts";
import { flag } from "../http/values.ts";

const PREFIX = "upstash-";
const UNSUPPORTED = /^upstash-(workflow-|region$|(failure-)?callback-(workflow-|flow-control-))/i;
const NOT_THE_CALLERS = /^(x-forwarded-|x-amzn-trace-id$|content-encoding$|content-type$|upstash-)/i;
/** QStash adds no trace of its own, so a forwarded one goes through. */
const TRACE_HEADERS = ["traceparent", "b3"];

function sendable([name, value]: HeaderList[number]): HeaderList {
  const lowerCaseName = name.toLowerCase();
  // Programs pass on all the headers of a request that they got.
  if (NEVER_FORWARDED.has(lowerCaseName) && !TRACE_HEADERS.includes(lowerCaseName)) return [];
  try {
    validateHeaderName(name);
    validateHeaderValue(name, value);
  } catch {
    refuse(`The header ${shortened(name)} has a name or a value that cannot be sent`);
  }
  return [[name, value]];
}

/** The `Upstash-` headers of one message, or those of them that begin with a callback's name. */
export class Options {
  readonly #headers: HeaderList;
  readonly #prefix: string;

  constructor(headers: HeaderList, prefix = "Upstash-") {
    this.#headers = headers;
    this.#prefix = prefix;
  }

  static checked(headers: HeaderList): Options {
    const own = headers.filter(([name]) => name.toLowerCase().startsWith(PREFIX));
    const unsupported = own.find(([name]) => UNSUPPORTED.test(name));
    if (unsupported) refuseField(shortened(unsupported[0]), "is not supported");
    const options = new Options(headers);
    const isAllKept = flag(options.get("Header-Forward"), "Upstash-Header-Forward");
    const kept = headers.filter(([name]) => isAllKept || /^(upstash-|content-type$)/i.test(name));
    if (kept.flat().join("").length > MAX_FORWARDED_HEADER_BYTES)
      refuse(`A message's headers can take at most ${MAX_FORWARDED_HEADER_BYTES} bytes`);
    return options;
  }

  nameOf(option: string): string {
    return this.#prefix + option;
  }

  under(option: string): Options {
    return new Options(this.#headers, `${this.nameOf(option)}-`);
  }

  /** Repeats are joined, as HTTP has it. A blank one counts as absent. */
  get(option: string): string | undefined {
    const name = this.nameOf(option).toLowerCase();
    const values = this.#headers.filter(([given]) => given.toLowerCase() === name).map(([, value]) => value);
    const bytes = Buffer.from(values.join(","), "latin1");
    // JavaScript's fetch sends é as one byte, and other clients as two.
    return bytes.toString(isUtf8(bytes) ? "utf8" : "latin1").trim() || undefined;
  }

  read<T>(option: string, parse: (text: string, name: string) => T): T | undefined {
    const text = this.get(option);
    return text === undefined ? undefined : parse(text, this.nameOf(option));
  }

  refuseAny(options: string[], reason: string): void {
    const given = options.find((option) => this.get(option) !== undefined);
    if (given) refuseField(this.nameOf(given), reason);
  }

  /** Those with `Forward-` in their names, without it. */
  forwarded(): HeaderList {
    const prefix = this.nameOf("Forward-").toLowerCase();
    return this.#headers.flatMap(([name, value]) =>
      name.toLowerCase().startsWith(prefix) ? sendable([name.slice(prefix.length), value]) : [],
    );
  }

  /** What goes on without a prefix. The caller's own key never does. */
  unprefixed(apiKey: string): HeaderList {
    const isAllKept = this.read("Header-Forward", flag);
    const isKept = ([name, value]: HeaderList[number]): boolean =>
      name.toLowerCase() === "content-type" ||
      (isAllKept === true && !NOT_THE_CALLERS.test(name) && !value.includes(apiKey));
    return this.#headers.filter(isKept).flatMap(sendable);
  }
}
