/**
 * Each partial edit adds a header of its own, which every later attempt must have. That the rest is kept is shown
 * by the other checks, which judge a request by the whole edit that defined it.
 */

import { AHEAD_MS } from "../../../shared/rules/timings/gates.ts";
import { claimedFor, type Evidence } from "../evidence.ts";

export function* checkPatches({ operations, triggers, triggerById, history, spreadMs, time }: Evidence) {
  for (const patch of operations) {
    if (!patch.header || patch.outcome !== "accepted") continue;
    const since = operations.filter(
      ({ outcome, endedAt }) => outcome !== "refused" && endedAt >= patch.startedAt,
    );
    const mayBeReplaced = ({ id }) =>
      since.some(
        ({ kind, definitions = [], triggerId }) =>
          !kind.startsWith("patch") &&
          definitions.some(
            (each) =>
              triggerId === id ||
              history.get(id).some(({ record }) => each.customKey === (record.customKey ?? null)),
          ),
      );
    // Any edit of a recurring trigger defines its pending instance anew.
    const mayBeRedefined = (cron) =>
      mayBeReplaced(cron) ||
      since.some(
        ({ kind, triggerId }) => kind === "patchMany" || (kind === "patch" && triggerId === cron.id),
      );
    const bindsFrom = patch.endedAt + spreadMs + AHEAD_MS;

    for (const trigger of triggers) {
      const cron = triggerById.get(trigger.recurringId);
      const isBound =
        trigger.id === patch.triggerId
          ? !(cron && mayBeRedefined(cron))
          : cron?.id === patch.triggerId && trigger.runAt > bindsFrom && !mayBeReplaced(cron);
      if (!isBound || mayBeReplaced(trigger)) continue;
      for (const { execution, headers, writtenAt } of trigger.sends) {
        if (execution && claimedFor(execution) > bindsFrom && !headers[patch.header])
          yield `edit lost: ${trigger.id} left at ${time(writtenAt)} without ${patch.header}, added at ${time(patch.endedAt)}`;
      }
    }
  }
}
