import type * as v from "valibot";
import type { ItemSchema } from "../../shared/contract/requests.ts";
import { MAX_BODY_BYTES } from "../../shared/contract/size-limits.ts";
import { refuseField } from "../../shared/rules/refusal.ts";
import type { TriggerInput } from "../../shared/rules/trigger-input.ts";
import { carriesBody } from "../../shared/rules/trigger-input.ts";
import type { TargetGuard } from "../../shared/sending/target-guard.ts";
import { headersOfItem } from "./forwarded-headers.ts";
import { inputOf } from "./trigger-input.ts";

type ParsedItem = v.InferOutput<typeof ItemSchema>;

/** Node skips whatever isn't base64, so the bytes must encode back to the text, in either alphabet. */
function decodeBase64(text: string, field: string): Buffer {
  const bytes = Buffer.from(text, "base64");
  const digits = text.replace(/\s/g, "").replace(/={1,2}$/, "");
  if (bytes.toString("base64url") !== digits.replaceAll("+", "-").replaceAll("/", "_")) {
    refuseField(field, "is not valid base64");
  }
  return bytes;
}

/** `itemName` is empty where the fields are the call's own. */
export function bodyOf(
  { body, bodyBase64, method }: Pick<ParsedItem, "body" | "bodyBase64" | "method">,
  itemName: string,
): Buffer {
  if (body && bodyBase64) refuseField(itemName || "body", "has both body and bodyBase64; send one");
  const field = (itemName && `${itemName}.`) + (bodyBase64 ? "bodyBase64" : "body");
  const bytes = bodyBase64 ? decodeBase64(bodyBase64, field) : Buffer.from(body ?? "");
  if (bytes.length > 0 && !carriesBody(method)) refuseField(field, `cannot be sent with ${method}`);
  if (bytes.length > MAX_BODY_BYTES) {
    refuseField(field, `is ${bytes.length} bytes; the limit is ${MAX_BODY_BYTES} (1 MiB)`);
  }
  return bytes;
}

/** The triggers that the items of `/bulk` or `/declare` describe. */
export function inputsOfItems(items: ParsedItem[], apiKey: string, guard: TargetGuard): TriggerInput[] {
  const firstUse = { customKey: new Map<string, string>(), triggerId: new Map<string, string>() };
  return items.map((item, index) => {
    const itemName = `items[${index}]`;
    if (item.customKey && item.triggerId) refuseField(itemName, "has both customKey and triggerId; send one");
    const field = item.triggerId ? "triggerId" : "customKey";
    const reference = item[field];
    if (reference) {
      const earlier = firstUse[field].get(reference);
      if (earlier) refuseField(`${itemName}.${field}`, `is the same as that of ${earlier}`);
      firstUse[field].set(reference, itemName);
    }
    const headers = headersOfItem(item.headers ?? {}, apiKey, `${itemName}.headers`);
    const request = { method: item.method, headers, body: bodyOf(item, itemName) };
    return inputOf(item, request, (name) => `${itemName}.${name}`, guard);
  });
}
