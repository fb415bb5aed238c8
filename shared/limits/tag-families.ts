import type { Config } from "../projects/config.ts";
import { DAY_MS } from "../rules/durations.ts";
import type { Services } from "../runtime/services.ts";
import { type ConfigHead, readConfigHead, saveConfigHead } from "../store/configs.ts";
import { STARTS_KEPT_MS } from "../store/gates.ts";
import { persevere } from "../store/races.ts";
import { SETTLED_MS } from "./ungated.ts";

/**
 * A project's configuration names the families of tags that were lately used without limits. That spares the gates
 * of all other tags a query for usage rows, which a pattern would need for each new customer.
 */

/** Few enough families that all of them fit in the configuration's head. */
const familyOf = (tag: string): string => tag.match(/^[a-z]{1,2}/i)?.[0].toLowerCase() ?? "";

const dayOf = (time: number): number => Math.floor(time / DAY_MS);

function isNotedFor({ unlimitedUse }: ConfigHead, tag: string, time: number): boolean {
  return unlimitedUse === undefined || (unlimitedUse[familyOf(tag)] ?? -Infinity) >= dayOf(time);
}

export function mayHaveUsage({ head, readAt }: Config, tag: string): boolean {
  return readAt < head.changedAt + SETTLED_MS || isNotedFor(head, tag, readAt - STARTS_KEPT_MS);
}

/** Yesterday's note outlasts the longest window too, so a tag in daily use never waits for today's. */
export function mustBeNotedFirst(head: ConfigHead, tag: string, now: number): boolean {
  return !isNotedFor(head, tag, now - DAY_MS);
}

/** One write a day for each family. */
export function noteUnlimitedUse(services: Services, known: ConfigHead, tags: string[]): Promise<void> {
  return persevere(services, async (isRepeat) => {
    const head = isRepeat ? await readConfigHead(services, known.projectId) : known;
    const now = services.clock.now();
    const noted = tags.filter((tag) => !isNotedFor(head, tag, now)).map((tag) => [familyOf(tag), dayOf(now)]);
    if (noted.length === 0) return;
    const kept = Object.entries(head.unlimitedUse ?? {}).filter(
      ([, day]) => day >= dayOf(now - STARTS_KEPT_MS),
    );
    await saveConfigHead(services, { ...head, unlimitedUse: Object.fromEntries([...kept, ...noted]) });
  });
}
