import { Duecall } from "../../../../shared/client/duecall.ts";
import { DuecallError } from "../../../../shared/client/errors.ts";
import type { ProjectReply } from "../../../../shared/contract/replies.ts";
import { KEY_REFUSED } from "../text/problems.ts";
import { API_URL } from "./addresses.ts";
import { dropKey, session } from "./session.ts";

/** Reads are repeated by React Query, and a write only when someone asks for it. */
export function clientFor(apiKey: string): Duecall {
  return new Duecall({
    url: API_URL,
    // A header can't hold every character that can be pasted, and a real key has none that this changes.
    apiKey: encodeURIComponent(apiKey),
    retries: 0,
    async fetch(url, init) {
      const response = await fetch(url, { ...init, cache: "no-store" });
      if (response.status === 401) dropKey(apiKey, KEY_REFUSED);
      return response;
    },
  });
}

/** The client of the key that is signed in. */
export function api(): Duecall {
  return clientFor(session.get().apiKey ?? "");
}

/** Whether the call itself was refused, by the API or by the client, so that repeating it would not help. */
export function isRefusal(error: unknown): boolean {
  if (error instanceof DuecallError) return error.isRefusal && error.tag !== "Throttled";
  return error instanceof TypeError;
}

/** A key that may not even read its project has no use for any page. */
export async function readProject(apiKey: string, signal?: AbortSignal): Promise<ProjectReply> {
  try {
    return await clientFor(apiKey).project({ signal });
  } catch (cause) {
    if (!(cause instanceof DuecallError) || cause.tag !== "Forbidden") throw cause;
    const kind = apiKey.startsWith("ttr_portal_") ? "portal" : "schedule-only";
    const notice = `A ${kind} key can't use the dashboard. Use a read-only, standard or admin key.`;
    dropKey(apiKey, notice);
    throw new Error(notice, { cause });
  }
}
