import { isDeepStrictEqual } from "node:util";
import { spreadMsOf } from "../../../shared/rules/spread.ts";
import { resolveStoredTiming, type Timing } from "../../../shared/rules/timing.ts";
import { SHOWN_SETTING_LIST } from "../../../shared/rules/trigger-fields.ts";
import {
  checkedFields,
  editedSettings,
  type GivenFields,
  settingsOf,
  shownSettings,
} from "../../../shared/rules/trigger-settings.ts";
import { mapConcurrently } from "../../../shared/runtime/concurrency.ts";
import { maskUrl } from "../../../shared/sending/target-url.ts";
import type { DeclaredItem, Duecall, StoredRequest, Trigger } from "../../client/index.ts";
import { timingInputOf } from "../files/item.ts";

const READS_AT_ONCE = 8;

export interface FieldChange {
  field: string;
  /** Safe to print: it holds no header's value, no body and no URL unmasked. */
  how: string;
}

const fromTo = (before: unknown, after: unknown): string =>
  `${JSON.stringify(before)} -> ${JSON.stringify(after)}`;
const isoOrNull = (time: number | undefined): string | null =>
  time === undefined ? null : new Date(time).toISOString();

function settingPairs(trigger: Trigger, item: DeclaredItem, timing: Timing): [string, [unknown, unknown]][] {
  const bearer = { ...timing, customKey: item.customKey };
  const stored = settingsOf(
    trigger,
    { ...trigger, customKey: item.customKey, timezone: undefined },
    Date.now(),
    String,
  );
  const given = settingsOf(checkedFields(item as GivenFields, String, String), bearer, Date.now(), String);
  const after = shownSettings(editedSettings(stored, given), bearer);
  return SHOWN_SETTING_LIST.map(([name]) => [name, [trigger[name], after[name]]]);
}

function shownChanges(trigger: Trigger, item: DeclaredItem, method: string): FieldChange[] {
  const { timing } = resolveStoredTiming(timingInputOf(item), Date.now(), String);
  const isCron = timing.kind === "recurring";
  const pairs: Record<string, [before: unknown, after: unknown]> = {
    method: [trigger.method, method],
    scheduledAt: [
      trigger.schedule ?? trigger.scheduledAt,
      isCron
        ? timing.schedule
        : isoOrNull(
            timing.at + (spreadMsOf(item.spreadSeconds ?? undefined, { ...item, id: trigger.id }) ?? 0),
          ),
    ],
    timezone: [trigger.timezone, timing.timezone ?? null],
    expiresAt: [
      trigger.cronExpiresAt ?? trigger.expiresAt,
      isCron ? (item.expiresAt ?? null) : isoOrNull(timing.expiresAt),
    ],
    overlap: [trigger.overlap ?? "allow", item.overlap ?? "allow"],
    tags: [trigger.tags, item.tags ?? []],
    weights: [trigger.weights, { ...item.weights }],
    ...Object.fromEntries(settingPairs(trigger, item, timing)),
  };
  return Object.entries(pairs)
    .filter(([, [before, after]]) => !isDeepStrictEqual(before, after))
    .map(([field, [before, after]]) => ({ field, how: fromTo(before, after) }));
}

function urlChange(field: string, before: string | null, after: string | null): FieldChange[] {
  if (before === after) return [];
  const [from, to] = [before, after].map((url) => url && maskUrl(url));
  return [{ field, how: from === to ? "changed in a masked part" : fromTo(from, to) }];
}

function requestChanges(request: StoredRequest, item: DeclaredItem): FieldChange[] {
  const [before, after] = [new Headers(request.headers), new Headers(item.headers)];
  const headers = [...new Set([...before.keys(), ...after.keys()])]
    .filter((name) => before.get(name) !== after.get(name))
    .map((name) => ({
      field: `headers.${name}`,
      how: !before.has(name) ? "added" : after.has(name) ? "changed" : "removed",
    }));
  const body = item.bodyBase64
    ? Buffer.from(item.bodyBase64, "base64")
    : Buffer.from(String(item.body ?? ""));
  return [
    ...urlChange("url", request.url, String(item.url)),
    ...headers,
    ...(body.toString("base64") === request.bodyBase64 ? [] : [{ field: "body", how: "changed" }]),
    ...urlChange("callbackUrl", request.callbackUrl, item.callbackUrl || null),
  ];
}

async function changesOf(duecall: Duecall, item: DeclaredItem, isAdmin: boolean): Promise<FieldChange[]> {
  // The newest with the key is the one that it names.
  for await (const trigger of duecall.triggers.list({ customKey: item.customKey })) {
    if (trigger.kind === "instance") continue;
    const shown = shownChanges(trigger, item, item.method ?? "POST");
    if (isAdmin) return [...shown, ...requestChanges(await duecall.triggers.request(trigger.id), item)];
    return shown.length > 0 ? shown : [{ field: "request", how: "may differ; an admin key shows how" }];
  }
  return [];
}

/** How each of the updated keys differs from its live trigger. */
export async function triggerChanges(
  duecall: Duecall,
  items: DeclaredItem[],
  updatedKeys: string[],
  isAdmin: boolean,
): Promise<Map<string, FieldChange[]>> {
  const updated = items.filter(({ customKey }) => updatedKeys.includes(customKey));
  return new Map(
    await mapConcurrently(
      updated,
      READS_AT_ONCE,
      async (item) => [item.customKey, await changesOf(duecall, item, isAdmin)] as const,
    ),
  );
}
