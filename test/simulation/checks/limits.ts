/** Promise 3: every request, as the target saw it, fits the limits of a policy that could bind it. */

import { CLOCK_SKEW_MS } from "../../../shared/rules/timings/gates.ts";
import { sum } from "../../../shared/runtime/collections.ts";
import { SECOND } from "../../support/world.ts";
import type { Evidence } from "../evidence.ts";
import { limitsIn } from "../policies.ts";

const POLICY_BINDS_MS = SECOND;

/** An attempt that is slow to connect, or whose calls fail, leaves long after the policies were read for it. */
const LONGEST_HOLD_UP_MS = 40 * SECOND;

export function* checkLimits({ plan, sends, eras, storm, spreadMs, time }: Evidence) {
  const excessSkewMs = Math.max(0, spreadMs - CLOCK_SKEW_MS);
  const wasTroubled = (send, until) =>
    storm.wasTroubled(send.instance, send.writtenAt - LONGEST_HOLD_UP_MS, until);
  const connectsSlowly = plan.hazards.includes("badConnections") || plan.overloads.includes("cpu");
  const erasOf = (send) => {
    const mayBeHeldUp = connectsSlowly || wasTroubled(send, send.writtenAt);
    const decidedFrom = send.writtenAt - POLICY_BINDS_MS - (mayBeHeldUp ? LONGEST_HOLD_UP_MS : 0);
    // Policies that ended before the clients began can bind nothing.
    return eras.filter(
      ({ from, until }) => from <= send.writtenAt && until >= Math.max(decidedFrom, storm.beganAt),
    );
  };

  for (const tag of plan.tags) {
    const weightOf = ({ definition }) => definition.weights?.[tag] ?? 1;
    const tagged = sends.filter(({ definition }) => definition.tags.includes(tag));
    // With no limits, a start is recorded on the side, so a fault in its executor can lose or delay that record.
    const countable = new Set(
      tagged.filter(
        (send) =>
          erasOf(send).every((era) => limitsIn(era, tag)) || !wasTroubled(send, send.endedAt + SECOND),
      ),
    );

    for (const [index, send] of tagged.entries()) {
      const earlier = tagged.slice(0, index).filter((other) => countable.has(other));
      const excessUnder = (era) => {
        const { windows = [], maxConcurrent = Infinity } = limitsIn(era, tag) ?? {};
        const open = 1 + earlier.filter(({ endedAt }) => endedAt > send.at).length;
        if (open > maxConcurrent) return `${open} in flight, with a cap of ${maxConcurrent}`;
        for (const { lengthMs, limit } of windows) {
          const within = earlier.filter(({ at }) => send.at - at < lengthMs - excessSkewMs);
          // One that is too heavy for a window that has shrunk may go alone.
          const count = Math.min(weightOf(send), Math.max(1, limit)) + sum(within.map(weightOf));
          if (count > limit) return `${count} within ${lengthMs} ms, with a limit of ${limit}`;
        }
        return undefined;
      };
      const excesses = erasOf(send).map(excessUnder);
      if (excesses.every(Boolean))
        yield `limit exceeded: ${tag} had ${excesses.at(-1)}, by ${send.triggerId} at ${time(send.at)}`;
    }
  }
}
