import { gatesFor, lineFor } from "../limits/tag-limits.ts";
import { isPlainCallback } from "../model/callback.ts";
import { rankOf } from "../model/line.ts";
import { compareRanks } from "../model/rank.ts";
import { BODY_GRACE_SECONDS } from "../model/response.ts";
import type { PendingRecord } from "../model/trigger.ts";
import type { Config } from "../projects/config.ts";
import { attemptSettings } from "../rules/attempt-settings.ts";
import { CALLBACK_SETTINGS } from "../triggers/callbacks.ts";
import type { DueTrigger } from "./executor.ts";

export function dueTriggerOf(config: Config, trigger: PendingRecord): DueTrigger {
  const { tags } = trigger.definition;
  const settings = isPlainCallback(trigger)
    ? CALLBACK_SETTINGS
    : attemptSettings(config.index, tags, trigger.definition);
  const longestFlightMs = (settings.timeoutSeconds + BODY_GRACE_SECONDS) * 1000;
  // A callback goes on through a pause.
  const gates = trigger.kind === "callback" ? [] : gatesFor(config, tags);
  return { trigger, settings, longestFlightMs, gates, line: lineFor(config, gates, tags) };
}

/** In the order in which they may pass gates. */
export function dueTriggersOf(config: Config, triggers: PendingRecord[]): DueTrigger[] {
  return triggers
    .map((trigger) => ({ trigger, rank: rankOf(trigger) }))
    .sort((a, b) => compareRanks(a.rank, b.rank))
    .map(({ trigger }) => dueTriggerOf(config, trigger));
}
