import pLimit from "p-limit";
import * as v from "valibot";
import { forAdminKey } from "../../../shared/contract/endpoint.ts";
import { createHttpHandler, type HttpHandler } from "../../../shared/http/http-handler.ts";
import { startOfSecond } from "../../../shared/rules/durations.ts";
import { quote, refuse, refuseField } from "../../../shared/rules/refusal.ts";
import { resolveTime } from "../../../shared/rules/timing.ts";
import type { Services } from "../../../shared/runtime/services.ts";

export const CLOCK_PATH = "/local/clock";

const CLOCK_ENDPOINTS = {
  moveClock: forAdminKey("POST", CLOCK_PATH, {
    summary: "Move the test clock ahead",
    body: v.strictObject({
      advance: v.optional(v.string()),
      to: v.optional(v.string()),
      receiversNow: v.optional(v.string()),
    }),
    reply: v.strictObject({ now: v.string() }),
  }),
};

const STEP = /\d+\s*[a-z]+/gi;

function timeAfter(duration: string, now: number): number {
  const steps = duration.match(STEP) ?? [];
  if (steps.length === 0 || duration.replace(STEP, "").trim() !== "") {
    refuseField("advance", `must be a duration such as 90s, 24h or 1d 12h, not ${quote(duration)}`);
  }
  // Times are whole seconds, and the clock is not.
  const fraction = now - startOfSecond(now);
  return resolveTime(["now", ...steps].join(" | add "), undefined, now, "advance") + fraction;
}

function timeAskedFor({ advance, to }: { advance?: string; to?: string }, now: number): number {
  if (advance !== undefined && to === undefined) return timeAfter(advance, now);
  if (advance !== undefined || to === undefined) refuse("Give either advance, such as 24h, or to, a time");
  const time = resolveTime(to, undefined, now, "to");
  if (time < startOfSecond(now)) {
    refuseField("to", `is past, and the clock never goes back. It is now ${new Date(now).toISOString()}`);
  }
  return Math.max(time, now);
}

/** `POST /local/clock`. Calls that overlap take turns, so their durations add up. */
export function createClockHandler(
  services: Services,
  advanceTo: (time: number, receiversNow: number | undefined) => Promise<void>,
): HttpHandler {
  const { clock } = services;
  const inTurn = pLimit(1);
  return createHttpHandler(services, CLOCK_ENDPOINTS, {
    moveClock: ({ body }) =>
      inTurn(async () => {
        const now = clock.now();
        const receiversNow = body.receiversNow
          ? resolveTime(body.receiversNow, undefined, now, "receiversNow")
          : undefined;
        await advanceTo(timeAskedFor(body, now), receiversNow);
        return { now: new Date(clock.now()).toISOString() };
      }),
  });
}
