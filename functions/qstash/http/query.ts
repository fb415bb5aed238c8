import type { IncomingRequest } from "../../../shared/http/incoming-request.ts";
import { refuseUnknown } from "../../../shared/http/refusals.ts";
import { refuseField } from "../../../shared/rules/refusal.ts";
import { wholeNumber } from "./values.ts";

export const TOKEN_PARAMETER = "qstash_token";

/** A call's query parameters, each with any number of values. */
export class Query {
  readonly entries: [name: string, values: string[]][];

  constructor({ query }: IncomingRequest) {
    this.entries = Object.entries(query).flatMap(([name, values = []]) =>
      name === TOKEN_PARAMETER ? [] : [[name, values]],
    );
  }

  /** A misspelt or blank filter must not come to mean every message. */
  allowOnly(known: string[]): void {
    for (const [name, values] of this.entries) {
      if (!known.includes(name)) refuseUnknown("query parameter", name, known);
      if (name !== "cursor" && values.includes("")) refuseField(name, "must not be empty");
    }
  }

  all(name: string): string[] | undefined {
    return this.entries.find(([given]) => given === name)?.[1];
  }

  one(name: string): string | undefined {
    const [value, repeat] = this.all(name) ?? [];
    if (repeat !== undefined) refuseField(name, "was sent more than once");
    return value || undefined;
  }

  number(name: string, least: number, most = Number.MAX_SAFE_INTEGER): number | undefined {
    const text = this.one(name);
    return text === undefined ? undefined : wholeNumber(text, name, least, most);
  }
}
