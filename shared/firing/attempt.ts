import type { Permit } from "../limits/permit.ts";
import type { DeliveryRecord, PendingRecord } from "../model/trigger.ts";
import type { Config } from "../projects/config.ts";
import type { AttemptSettings } from "../rules/attempt-settings.ts";
import { LATE_START_SECONDS } from "../rules/timings/attempts.ts";
import { SEND_WITHIN_MS } from "../rules/timings/gates.ts";
import type { Invocation } from "./invocation.ts";

/** A claimed attempt, with all that sending it needs. */
export interface Attempt {
  /** The trigger before and after its claim. */
  pending: PendingRecord;
  running: DeliveryRecord;
  body: Buffer;
  settings: AttemptSettings;
  config: Config;
  notBefore: number;
  permits: Permit[];
}

/** A slow table can use up the time for connecting, or for the timeout. Better to begin again than to fail for it. */
export function isTooLateToSend(
  invocation: Invocation,
  { settings, permits }: Pick<Attempt, "settings" | "permits">,
  startAt: number,
): boolean {
  const fitsInvocation = !invocation.laneFor(settings.timeoutSeconds - LATE_START_SECONDS);
  return !fitsInvocation || permits.some(({ sendBy }) => sendBy - startAt < SEND_WITHIN_MS / 2);
}
