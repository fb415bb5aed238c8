import { badNewsIn } from "../model/alert.ts";
import { owing } from "../model/follow-ups.ts";
import type { DeliveryRecord, TriggerRecord } from "../model/trigger.ts";
import { CONFIG_FRESH_MS } from "../rules/timings/gates.ts";
import { randomToken } from "../runtime/random.ts";
import { perInstance, type Services } from "../runtime/services.ts";
import { putBadNews } from "../store/bad-news.ts";
import { readConfigHead } from "../store/configs.ts";

const lastAsked = perInstance(() => new Map<string, { at: number; answer: Promise<boolean> }>());

/** Endings that come together share a read, if it began after the given time. In doubt it is true, since a needless row only expires. */
function hasAlerts(services: Services, projectId: string, after: number): Promise<boolean> {
  const asked = lastAsked(services);
  const now = services.clock.now();
  const last = asked.get(projectId);
  if (last && last.at > Math.max(after, now - CONFIG_FRESH_MS)) return last.answer;
  const answer = readConfigHead(services, projectId).then(
    ({ alerts }) => alerts !== undefined,
    () => true,
  );
  asked.set(projectId, { at: now, answer });
  return answer;
}

/** For a trigger that is about to be saved: if it has ended badly in a project with alerts, it owes the news. */
export async function withNewsNoted<T extends DeliveryRecord>(services: Services, trigger: T): Promise<T> {
  const news = badNewsIn(trigger);
  // A bulk of skipped triggers is created just now, and must still share one read.
  const after = news?.kind === "skipped" ? 0 : trigger.createdAt;
  if (!news || !(await hasAlerts(services, trigger.projectId, after))) return trigger;
  const ending = { ...news, at: services.clock.now(), stamp: randomToken(services.random) };
  return { ...trigger, ...owing(trigger, { kind: "bad-news", ending }) };
}

/** For a trigger that a call has created or edited. */
export async function withSkipNoted<T extends TriggerRecord>(services: Services, trigger: T): Promise<T> {
  if (trigger.kind === "recurring" || !trigger.isSkippedUnasked) return trigger;
  const { followUps } = await withNewsNoted(services, trigger);
  return { ...trigger, followUps, isSkippedUnasked: undefined };
}

/** For the next alert. Safe to repeat: the hold of this tag that began at `since` is told once. */
export async function noteHeldTag(
  services: Services,
  projectId: string,
  { tag, since }: { tag: string; since: number },
): Promise<void> {
  if (await hasAlerts(services, projectId, since))
    await putBadNews(services, projectId, { kind: "hold", at: since, tag });
}
