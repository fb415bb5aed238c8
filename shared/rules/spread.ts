import { createHash } from "node:crypto";
import { SECOND_MS } from "./durations.ts";
import { expiryOfRun, type SingleTime } from "./timing.ts";

/** How long a spread delays a trigger: whole seconds, always the same for a custom key, or else for an id. */
export function spreadMsOf(
  spreadSeconds: number | undefined,
  { customKey, id }: { customKey?: string; id: string },
): number | undefined {
  if (!spreadSeconds) return undefined;
  const name = customKey ?? id;
  return (createHash("sha256").update(name).digest().readUIntBE(0, 6) % spreadSeconds) * SECOND_MS;
}

/** How long after its time each run of a recurring trigger comes. */
export function runDelayMsOf(
  { spreadSeconds, runDelaySeconds }: { spreadSeconds?: number; runDelaySeconds?: number },
  name: { customKey?: string; id: string },
): number | undefined {
  const spreadMs = spreadMsOf(spreadSeconds, name);
  return runDelaySeconds ? runDelaySeconds * SECOND_MS + (spreadMs ?? 0) : spreadMs;
}

/** Delays a single time, in place of any delay that it has. An expiry that counts from `now` moves with it. */
export function spreadTime(
  timing: SingleTime,
  spreadMs: number | undefined,
  expiry: string | undefined,
  now: number,
): SingleTime {
  if (spreadMs === timing.spreadMs) return timing;
  const at = timing.at - (timing.spreadMs ?? 0) + (spreadMs ?? 0);
  const expiresAt = expiry === undefined ? undefined : expiryOfRun(expiry, timing.timezone, at);
  return { ...timing, at, spreadMs, expiresAt, isPast: timing.isPast && at <= now };
}
