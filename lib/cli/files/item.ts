import { inputsOfItems } from "../../../functions/schedule/item-inputs.ts";
import { withinItem } from "../../../shared/client/item-errors.ts";
import { ItemSchema } from "../../../shared/contract/requests.ts";
import { parseFields } from "../../../shared/http/parse-fields.ts";
import { refuse } from "../../../shared/rules/refusal.ts";
import { parseTags } from "../../../shared/rules/tags.ts";
import { resolveStoredTiming } from "../../../shared/rules/timing.ts";
import { byField, FIELD_LIST } from "../../../shared/rules/trigger-fields.ts";
import type { TimingInput } from "../../../shared/rules/trigger-input.ts";
import { settingsOfInput } from "../../../shared/rules/trigger-settings.ts";
import { ApiError } from "../../../shared/runtime/errors.ts";
import { isJsonObject } from "../../../shared/runtime/json.ts";
import type { TriggerItem } from "../../client/index.ts";

/** Which addresses may be targets is the deployment's setting, so only it can tell. */
export const ANY_TARGET = { allows: () => true };
/** No header holds this, so every header is checked. */
export const NO_API_KEY = "\0";

function exactNumbers(_name: string, value: unknown): unknown {
  if (typeof value === "number" && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) {
    refuse("body holds a number too large to keep exactly; write the body as a string");
  }
  return value;
}

/** As in `90s` or `[5s, 5m, 30]`. */
export function hasLengthAsText(value: unknown): boolean {
  const parts = [value].flat();
  return parts.some((part) => typeof part === "string") && parts.every((part) => typeof part !== "object");
}

/** A file may also give any field as the text of its header, and a JSON body as itself. */
function inApiForm(fields: Record<string, unknown>): Record<string, unknown> {
  const { body, headers } = fields;
  const read: object = byField(FIELD_LIST, (field, name) => {
    const value = fields[name];
    const isText = typeof value === "string" || (name.endsWith("Seconds") && hasLengthAsText(value));
    return isText ? field.fromText(String(value), name) : undefined;
  });
  const item = { ...fields, ...read };
  if (typeof body !== "object" || body === null) return item;
  const given = headers ?? {};
  const needsType = isJsonObject(given) && !Object.keys(given).some((name) => /^content-type$/i.test(name));
  return {
    ...item,
    body: JSON.stringify(body, exactNumbers),
    headers: needsType ? { ...given, "Content-Type": "application/json" } : given,
  };
}

/** A trigger from a file, refused by the API's own checks before anything is sent. */
export function checkedItem(fields: unknown, { mayBeStored = false } = {}): TriggerItem {
  if (!isJsonObject(fields)) refuse("a trigger must be an object with url and scheduledAt");
  const item = parseFields(ItemSchema, inApiForm(fields), "field");
  try {
    for (const input of inputsOfItems([item], NO_API_KEY, ANY_TARGET)) {
      const { timing, refusal } = resolveStoredTiming(input, Date.now(), String);
      if (refusal && !mayBeStored) throw refusal;
      settingsOfInput(input, timing, Date.now());
    }
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const { message, field } = withinItem(error);
    refuse(message, field);
  }
  if (item.tags) item.tags = parseTags(item.tags, "tags");
  const given = Object.entries(item).filter(([, value]) => value !== null && value !== undefined);
  return { ...Object.fromEntries(given), url: item.url, scheduledAt: item.scheduledAt };
}

/** A checked item's times are all text. */
export function timingInputOf({
  scheduledAt,
  timezone,
  expiresAt,
  runMissed,
  startsAt,
}: TriggerItem): TimingInput {
  return {
    scheduledAt: String(scheduledAt),
    timezone,
    expiresAt: expiresAt?.toString(),
    runMissed,
    startsAt: startsAt?.toString(),
  };
}
