import type { TriggerChange, TriggerItem } from "./types.ts";

/** A character for each byte, as `btoa` takes them. `fromCharCode` takes only so many arguments. */
function toBinary(buffer: ArrayBuffer): string {
  const bytes = new Uint8Array(buffer);
  let binary = "";
  for (let start = 0; start < bytes.length; start += 8192) {
    binary += String.fromCharCode(...bytes.subarray(start, start + 8192));
  }
  return binary;
}

/** A form gets a random boundary, which would make the same form another request each time. */
async function withSteadyBoundary(binary: string, type: string): Promise<[binary: string, type: string]> {
  const random = type.replace(/^.*boundary=/, "");
  const parts = binary.split(random);
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(parts.join("")));
  const steady = `duecall-${btoa(toBinary(hash)).replace(/\W/g, "")}`;
  return [parts.join(steady), type.replace(random, steady)];
}

/** Checked and joined as `fetch` does it, but with each name in the caller's letter case. */
function headerRecord(given: TriggerItem["headers"], bodyType: string | null): Record<string, string> {
  const headers = new Headers(given);
  if (bodyType !== null && !headers.has("content-type")) headers.set("content-type", bodyType);
  const givenNames = Array.isArray(given) ? given.map(([name]) => String(name)) : Object.keys(given ?? {});
  const spelling = new Map(givenNames.map((name) => [name.toLowerCase(), name]));
  const record = new Map<string, string>();
  headers.forEach((_, name) => void record.set(spelling.get(name) ?? name, headers.get(name) ?? ""));
  return Object.fromEntries(record);
}

/** JSON writes a control character in six bytes, so a legal body full of them would overflow a call. */
export function travelsAsText(body: string): boolean {
  return JSON.stringify(body).length <= 2 * body.length + 2;
}

async function encodeBody(body: TriggerItem["body"]): Promise<{ fields: object; type: string | null }> {
  if (body === undefined || body === null) return { fields: {}, type: null };
  if (typeof body === "string" && travelsAsText(body)) return { fields: { body }, type: null };
  if (Array.isArray(body) || Object.getPrototypeOf(body) === Object.prototype) {
    throw new TypeError("body must be text, bytes, a form or a stream. For JSON, use JSON.stringify");
  }
  const encoded = new Response(body);
  let binary = toBinary(await encoded.arrayBuffer());
  let type = typeof body === "string" ? null : encoded.headers.get("content-type");
  if (type && body instanceof FormData) [binary, type] = await withSteadyBoundary(binary, type);
  return { fields: { bodyBase64: btoa(binary) }, type };
}

/** As JSON, an invalid Date would silently become null. */
export function checkDates(fields: object): void {
  for (const [field, time] of Object.entries(fields)) {
    if (time instanceof Date && Number.isNaN(time.getTime()))
      throw new TypeError(`${field} is an invalid Date`);
  }
}

/** An item as `/bulk` takes it. Unknown fields pass through, so that the API refuses a misspelling by name. */
export async function toJsonItem({ body, headers, ...rest }: TriggerItem): Promise<object> {
  const { fields, type } = await encodeBody(body);
  checkDates(rest);
  return { ...rest, method: rest.method?.toUpperCase(), headers: headerRecord(headers, type), ...fields };
}

export async function toJsonChange({ body, headers, ...rest }: TriggerChange): Promise<object> {
  const { fields, type } = await encodeBody(body);
  checkDates(rest);
  const needsType = type !== null && !Object.keys(headers ?? {}).some((name) => /^content-type$/i.test(name));
  return {
    ...rest,
    headers: needsType ? { ...headers, "Content-Type": type } : headers,
    ...(body === null && { body }),
    ...fields,
  };
}
