/** An erased trigger starts no attempt, leaves nothing in the table, and was one that somebody asked to erase. */

import { AHEAD_MS } from "../../../shared/rules/timings/gates.ts";
import { tracesOf } from "../../support/table-traces.ts";
import { claimedFor, type Evidence } from "../evidence.ts";

export function* checkErasures({ world, operations, erased, triggers, sends, spreadMs, time }: Evidence) {
  const asked = operations.filter(({ kind, outcome }) => kind.startsWith("erase") && outcome !== "refused");
  for (const [id, { kind, run, definition }] of erased) {
    const concerns = ({ triggerId, tag }) =>
      [id, run?.recurringId].includes(triggerId ?? "") || definition.tags.includes(tag);
    // An instance can have lost the tag by which its recurring trigger was erased.
    if (kind && !asked.some(concerns) && !erased.has(run?.recurringId)) yield `erased unasked: ${id}`;
  }
  for (const key of erased.size > 0 ? tracesOf(world, [...erased.keys()]) : [])
    yield `not erased: the table still has ${key}`;
  for (const { id, recurringId } of triggers)
    if (erased.has(recurringId)) yield `not erased: ${id}, an instance of ${recurringId}`;

  for (const { kind, outcome, triggerId, endedAt } of asked) {
    if (kind !== "erase" || outcome !== "accepted") continue;
    if (!erased.has(triggerId)) yield `not erased: ${triggerId}, though the call succeeded`;
    for (const [id, { run, execution }] of erased) {
      if (id !== triggerId && run?.recurringId !== triggerId) continue;
      const late = sends.filter((send) => send.triggerId === id && send.writtenAt > endedAt);
      const wasRunning =
        execution !== undefined &&
        claimedFor(execution) <= endedAt + spreadMs + (id === triggerId ? AHEAD_MS : 0);
      if (late.length > (wasRunning ? 1 : 0))
        yield `sent after an erasure: ${id}, erased at ${time(endedAt)}, left at ${time(late.at(-1).writtenAt)}`;
    }
  }
}
