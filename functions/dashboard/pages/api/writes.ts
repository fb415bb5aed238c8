import { DuecallError } from "../../../../shared/client/errors.ts";
import { refuseField } from "../../../../shared/rules/refusal.ts";
import { isRefusal } from "./client.ts";
import { session } from "./session.ts";

/** After this long, the same press is meant as a new one. */
const REPEAT_WITHIN_MS = 10 * 60_000;

const unanswered = new Map<string, { token: string; at: number }>();
session.subscribe(() => unanswered.clear());

function randomToken(): string {
  return btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))));
}

/** Gives `call` 32 random bytes in Base64: the same ones for the same subject, until a try is answered. */
export async function once<Reply>(
  subject: unknown[],
  call: (token: string) => Promise<Reply>,
): Promise<Reply> {
  const name = JSON.stringify(subject);
  const earlier = unanswered.get(name);
  const token = earlier && Date.now() - earlier.at < REPEAT_WITHIN_MS ? earlier.token : randomToken();
  unanswered.set(name, { token, at: Date.now() });
  try {
    const reply = await call(token);
    unanswered.delete(name);
    return reply;
  } catch (error) {
    if (isRefusal(error)) unanswered.delete(name);
    throw error;
  }
}

/** The condition of a write to a policy or a pause: that it is as it was read, or that there still is none. */
export function unchangedSince(
  seen: { version: string } | undefined,
): { ifMatch: string } | { ifNoneMatch: "*" } {
  return seen ? { ifMatch: seen.version } : { ifNoneMatch: "*" };
}

/** False if what the write names has been changed or deleted since it was read. */
export async function tookEffect(write: Promise<unknown>): Promise<boolean> {
  try {
    await write;
    return true;
  } catch (error) {
    if (error instanceof DuecallError && ["PreconditionFailed", "NotFound"].includes(error.tag)) return false;
    throw error;
  }
}

/** The API would drop such a header without a word. */
export function refuseOwnApiKey(headers: object | undefined): void {
  const { apiKey = "" } = session.get();
  const [name] = Object.entries(headers ?? {}).find(([, value]) => String(value).includes(apiKey)) ?? [];
  if (name !== undefined)
    refuseField(
      "headers",
      `can't hold the key that you are signed in with, as ${name} does. It is never sent`,
    );
}
